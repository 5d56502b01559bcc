package cost

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/pricing"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider"
)

// A Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input_per_million"`
	Output float64 `json:"output_per_million"`
	// CacheRead and CacheWrite are the Input price if nil.
	CacheRead  *float64 `json:"cached_input_per_million,omitempty"`
	CacheWrite *float64 `json:"cache_write_per_million,omitempty"`

	// long takes the place of this price for an input of more than longAbove tokens. Only LiteLLM's table sets it.
	long      *Price
	longAbove int
}

// Of returns what the usage costs at this price. A cache entry with the longer lifetime costs twice the input price to write.
func (p Price) Of(usage provider.Usage) provider.Money { return p.split(usage).sum() }

func (p Price) split(usage provider.Usage) (s Split) {
	whole := models.Price{Input: p.Input, Output: p.Output, CacheRead: *cmp.Or(p.CacheRead, &p.Input), CacheWrite: *cmp.Or(p.CacheWrite, &p.Input)}
	s.Input, s.CacheRead, s.CacheWrite, s.Output = pricing.Split(whole, usage)
	return s
}

func (p Price) longWrite() provider.Money { return models.LongWriteFactor * perToken(p.Input) }

func (p Price) orInput(perMillion *float64) provider.Money {
	if perMillion == nil {
		return perToken(p.Input)
	}
	return perToken(*perMillion)
}

func perToken(perMillion float64) provider.Money { return pricing.PerToken(perMillion) }

// Prices are your own prices, by NAME or PROVIDER/NAME. They come before the built-in table, so nil is that table alone.
type Prices map[string]Price

// ParsePrices reads a JSON object of [Price] values by model name, or LiteLLM's model_prices_and_context_window.json.
func ParsePrices(data []byte) (Prices, error) {
	decoded, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var rows map[string]json.RawMessage
	if err := json.Unmarshal([]byte(decoded), &rows); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(decoded[:syntax.Offset], "\n"), err)
		}
		return nil, fmt.Errorf("not a JSON object of prices by model: %w", err)
	}
	if isLiteLLM(rows) {
		return fromLiteLLM(rows)
	}
	prices := Prices{}
	for name, row := range rows {
		row, err := unquoteAmounts(row)
		if err != nil {
			return nil, fmt.Errorf("the price of %s: %w", name, err)
		}
		price := Price{Input: -1, Output: -1} // so that a missing price is not taken for a free one
		decoder := json.NewDecoder(strings.NewReader(string(row)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&price); err != nil {
			return nil, fmt.Errorf("the price of %s: %w", name, err)
		}
		if min(price.Input, price.Output) < 0 || min(price.orInput(price.CacheRead), price.orInput(price.CacheWrite)) < 0 {
			return nil, fmt.Errorf("the price of %s needs input_per_million and output_per_million, and none below 0", name)
		}
		prices[strings.TrimSpace(name)] = price
	}
	return prices, nil
}

// unquoteAmounts turns each number in quotes into a plain one.
func unquoteAmounts(row json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(row, &fields) != nil {
		return nil, errors.New("it must be an object with input_per_million and output_per_million")
	}
	for field, value := range fields {
		if !strings.HasSuffix(field, "_per_million") || string(value) == "null" {
			continue
		}
		var amount json.Number
		if json.Unmarshal(value, &amount) != nil {
			return nil, fmt.Errorf("%s is %s: write a number such as 2.5", field, value)
		}
		fields[field] = json.RawMessage(amount)
	}
	return json.Marshal(fields)
}

// Find returns a model's price, if it is known. Ollama's models and OpenRouter's :free ones cost nothing.
// For a model that charges more for a long input, this is the lower price: see [Listing].
func (p Prices) Find(model provider.Model) (Price, bool) { return p.find(agent.Spend{Model: model}) }

// find returns the price for a row's model, day and length of input.
func (p Prices) find(row agent.Spend) (Price, bool) {
	model := row.Model
	if price, ok := p.own(model); ok {
		if price.long != nil && row.Above >= price.longAbove {
			return *price.long, true
		}
		return price, true
	}
	listed, ok := pricing.Listed(model, cmp.Or(row.Day, models.Today()), row.Long)
	if listed == (models.Price{}) {
		return Price{}, ok
	}
	return priceOf(listed), ok
}

func (p Prices) own(model provider.Model) (Price, bool) {
	if len(p) == 0 {
		return Price{}, false
	}
	for _, want := range []string{model.String(), model.Name, models.Undated(model.String()), models.Undated(model.Name)} {
		if price, ok := p[want]; ok {
			return price, true
		}
		for name, price := range p {
			if len(name) == len(want) && strings.EqualFold(name, want) {
				return price, true
			}
		}
	}
	return Price{}, false
}

// ErrNoPrice means that a model's price is not known, so its cost cannot be added up or kept within a budget.
var ErrNoPrice = errors.New("no price is known")

// of returns what one call cost.
func (p Prices) of(model provider.Model, usage provider.Usage) (provider.Money, error) {
	if usage.Billed {
		return usage.Cost, nil
	}
	price, err := p.forCall(model, usage.Input)
	return price.Of(usage), err
}

// forCall returns the price of a call with this many input tokens.
func (p Prices) forCall(model provider.Model, input int) (Price, error) {
	price, ok := p.find(agent.Spend{Model: model, Long: models.IsLong(model.Provider, model.Name, input), Above: models.SizeBelow(input)})
	if !ok {
		return Price{}, fmt.Errorf("%w for the model %q: give it one with cost.WithPrices", ErrNoPrice, model)
	}
	return price, nil
}
