package cost

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
)

func isLiteLLM(rows map[string]json.RawMessage) bool {
	for _, row := range rows {
		if bytes.Contains(row, []byte(`"litellm_provider"`)) || bytes.Contains(row, []byte(`"input_cost_per_token"`)) {
			return true
		}
	}
	return false
}

// A liteRow is one entry of LiteLLM's table. Most of its many fields are not about the price of text.
type liteRow map[string]json.RawMessage

// liteProviders gives our names for those of LiteLLM's providers that it spells otherwise.
var liteProviders = map[string]string{"together_ai": "together", "vertex_ai": "vertex", "bedrock_mantle": "bedrock"}

// fromLiteLLM takes the rows that have a price for input and output tokens. The table holds much else, such as
// image models and a sample, so a row that does not fit is passed over.
func fromLiteLLM(table map[string]json.RawMessage) (Prices, error) {
	prices, priced := Prices{}, false
	for name := range table {
		row := liteRowOf(table, name)
		if alias := row.text("alias_of"); alias != "" {
			row = liteRowOf(table, alias)
		}
		price, ok := row.price()
		if mode := row.text("mode"); !ok || mode != "" && mode != "chat" && mode != "responses" {
			continue
		}
		priced = true
		host, model, hasHost := strings.Cut(name, "/")
		if ours := liteProviders[host]; hasHost && ours != "" && table[ours+"/"+model] == nil {
			host, name = ours, ours+"/"+model
		}
		if !hasHost {
			host, model = "", name
		}
		if !isOutdated(host, model, price) {
			prices[name] = price
		}
	}
	if !priced {
		return nil, errors.New("it looks like LiteLLM's table, but no model has input_cost_per_token and output_cost_per_token")
	}
	return prices, nil
}

// isOutdated reports whether the built-in table knows that a price has been replaced. LiteLLM's table has no dates,
// so it keeps an introductory price after that has ended.
func isOutdated(host, model string, price Price) bool {
	today, _ := models.Find(host, model)
	if today.From == "" {
		return false
	}
	first, _ := models.FindOn("", host, model)
	return perToken(first.Price.Input) == perToken(price.Input) && perToken(first.Price.Output) == perToken(price.Output)
}

func liteRowOf(table map[string]json.RawMessage, name string) (row liteRow) {
	_ = json.Unmarshal(table[name], &row) // what is no object has no price
	return row
}

func (r liteRow) text(field string) (value string) {
	_ = json.Unmarshal(r[field], &value) // most rows lack most fields
	return value
}

// perMillion returns nil unless the field is a price for one token.
func (r liteRow) perMillion(field string) *float64 {
	var perToken *float64
	if json.Unmarshal(r[field], &perToken) != nil || perToken == nil || *perToken < 0 {
		return nil
	}
	return new(provider.USD(*perToken * 1e6).USD()) // without the noise of the multiplication
}

// priceAt reads the fields whose names end in suffix.
func (r liteRow) priceAt(suffix string) (Price, bool) {
	input, output := r.perMillion("input_cost_per_token"+suffix), r.perMillion("output_cost_per_token"+suffix)
	if input == nil || output == nil {
		return Price{}, false
	}
	return Price{
		Input: *input, Output: *output,
		CacheRead: r.perMillion("cache_read_input_token_cost" + suffix), CacheWrite: r.perMillion("cache_creation_input_token_cost" + suffix),
	}, true
}

func (r liteRow) price() (Price, bool) {
	price, ok := r.priceAt("")
	if !ok {
		return r.dearestTier()
	}
	for size := models.SizeBelow(1 << 30); size > 0; size = models.SizeBelow(size) {
		if long, ok := r.priceAt(fmt.Sprintf("_above_%dk_tokens", size/1000)); ok {
			price.long, price.longAbove = &long, size
		}
	}
	return price, true
}

// dearestTier stands for a price that rises in several steps, so that a budget holds.
func (r liteRow) dearestTier() (Price, bool) {
	var tiers []liteRow
	if json.Unmarshal(r["tiered_pricing"], &tiers) != nil || len(tiers) == 0 {
		return Price{}, false
	}
	return tiers[len(tiers)-1].priceAt("")
}
