package cost

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/models"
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
}

// Of returns what the usage costs at this price.
func (p Price) Of(usage provider.Usage) provider.Money {
	fresh := max(0, usage.Input-usage.CacheRead-usage.CacheWrite)
	return provider.Money(fresh)*perToken(p.Input) +
		provider.Money(usage.CacheRead)*p.orInput(p.CacheRead) +
		provider.Money(usage.CacheWrite)*p.orInput(p.CacheWrite) +
		provider.Money(usage.Output)*perToken(p.Output)
}

func (p Price) orInput(perMillion *float64) provider.Money {
	if perMillion == nil {
		return perToken(p.Input)
	}
	return perToken(*perMillion)
}

func perToken(perMillion float64) provider.Money { return provider.USD(perMillion / 1e6) }

// Prices are your own prices, by NAME or PROVIDER/NAME. They come before the built-in table, so nil is that table alone.
type Prices map[string]Price

// ParsePrices reads a JSON object of [Price] values by model name.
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
func (p Prices) Find(model provider.Model) (Price, bool) { return p.find(model, false) }

func (p Prices) find(model provider.Model, long bool) (Price, bool) {
	if len(p) > 0 {
		for _, want := range []string{model.String(), model.Name, models.Undated(model.String()), models.Undated(model.Name)} {
			for name, price := range p {
				if strings.EqualFold(name, want) {
					return price, true
				}
			}
		}
	}
	if listing, ok := Find(model); ok && long && listing.LongAbove > 0 {
		return listing.LongPrice, true
	} else if ok {
		return listing.Price, true
	}
	return Price{}, model.Provider == "ollama" || model.Provider == "openrouter" && strings.HasSuffix(model.Name, ":free")
}

// ErrNoPrice means that a model's price is not known, so its cost cannot be added up or kept within a budget.
var ErrNoPrice = errors.New("no price is known")

// of returns what one call cost.
func (p Prices) of(model provider.Model, usage provider.Usage) (provider.Money, error) {
	return p.ofRow(agent.Spend{Model: model, Usage: usage, Long: models.IsLong(model.Provider, model.Name, usage.Input)})
}

func (p Prices) ofRow(row agent.Spend) (provider.Money, error) {
	if row.Usage.Billed {
		return row.Usage.Cost, nil
	}
	price, err := p.need(row.Model, row.Long)
	return price.Of(row.Usage), err
}

// forCall returns the price of a call with this many input tokens.
func (p Prices) forCall(model provider.Model, input int) (Price, error) {
	return p.need(model, models.IsLong(model.Provider, model.Name, input))
}

func (p Prices) need(model provider.Model, long bool) (Price, error) {
	price, ok := p.find(model, long)
	if !ok {
		return Price{}, fmt.Errorf("%w for the model %q: give it one with cost.WithPrices", ErrNoPrice, model)
	}
	return price, nil
}

// Totals is what a session consumed and cost.
type Totals struct {
	Usage provider.Usage
	Bill
	BySource map[provider.Source]Bill
}

// A Bill is an amount of money.
type Bill struct {
	Cost provider.Money
	// Incomplete says that Cost leaves out a model whose price is not known.
	Incomplete bool
}

// Total adds up [agent.Session.Spend]. It takes the provider's own figure where there is one.
func (p Prices) Total(spend []agent.Spend) Totals {
	totals := Totals{BySource: map[provider.Source]Bill{}}
	for _, row := range spend {
		amount, err := p.ofRow(row)
		add := func(b Bill) Bill { return Bill{b.Cost + amount, b.Incomplete || err != nil} }
		totals.Usage = totals.Usage.Add(row.Usage)
		totals.Bill, totals.BySource[row.Source] = add(totals.Bill), add(totals.BySource[row.Source])
	}
	totals.Usage.Cost, totals.Usage.Billed = totals.Cost, false
	return totals
}
