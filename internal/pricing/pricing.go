// Package pricing turns tokens into money. It lies below the agent, which puts each call's cost in its event.
// Package cost is its public side.
package pricing

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
)

// Listed returns a model's built-in price on a day. Long says that the input is one for which it may charge more.
func Listed(model provider.Model, day models.Day, long bool) (models.Price, bool) {
	row, ok := models.FindOn(day, model.Provider, model.Name)
	switch {
	case ok && long && row.LongAbove > 0:
		return row.LongPrice, true
	case ok:
		return row.Price, true
	case model.Provider == "test" && model.Name == "scripted": // providertest's, so that a test can have a budget
		return models.Price{Input: 1, Output: 1, CacheRead: 1, CacheWrite: 1}, true
	}
	return models.Price{}, model.Provider == "ollama" || model.Provider == "openrouter" && strings.HasSuffix(model.Name, ":free")
}

// PerToken converts dollars for a million tokens.
func PerToken(perMillion float64) provider.Money { return provider.USD(perMillion / 1e6) }

// Split returns what each kind of token in usage costs.
func Split(price models.Price, usage provider.Usage) (input, cacheRead, cacheWrite, output provider.Money) {
	times := func(tokens int, perMillion float64) provider.Money {
		return provider.Money(tokens) * PerToken(perMillion)
	}
	fresh := max(0, usage.Input-usage.CacheRead-usage.CacheWrite)
	cacheWrite = times(usage.CacheWrite-usage.LongCacheWrite, price.CacheWrite) + models.LongWriteFactor*times(usage.LongCacheWrite, price.Input)
	return times(fresh, price.Input), times(usage.CacheRead, price.CacheRead), cacheWrite, times(usage.Output, price.Output)
}

// A Func returns what one call cost. It fails for a model with no price.
type Func func(provider.Model, provider.Usage) (provider.Money, error)

type key struct{}

// With puts a program's own prices before the built-in ones, and before those that ctx has.
func With(ctx context.Context, price Func) context.Context {
	outer, _ := ctx.Value(key{}).([]Func)
	return context.WithValue(ctx, key{}, append([]Func{price}, outer...))
}

// Dollars returns what a call cost, or nil if that is not known.
func Dollars(ctx context.Context, model provider.Model, usage provider.Usage) *float64 {
	if usage.Billed {
		return new(usage.Cost.USD())
	}
	own, _ := ctx.Value(key{}).([]Func)
	for _, price := range own {
		if amount, err := price(model, usage); err == nil {
			return new(amount.USD())
		}
	}
	price, ok := Listed(model, models.Today(), models.IsLong(model.Provider, model.Name, usage.Input))
	if !ok {
		return nil
	}
	input, cacheRead, cacheWrite, output := Split(price, usage)
	return new((input + cacheRead + cacheWrite + output).USD())
}
