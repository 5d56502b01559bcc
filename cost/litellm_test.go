package cost_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
)

const liteTable = `{
	"sample_spec": {"litellm_provider": "one of many", "max_input_tokens": "a number", "mode": "one of many", "input_cost_per_token": 0, "output_cost_per_token": 0},
	"notes": ["no object"],
	"gpt-9": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 2e-06, "output_cost_per_token": 1e-05,
		"cache_read_input_token_cost": 1e-07, "input_cost_per_token_above_272k_tokens": 4e-06, "output_cost_per_token_above_272k_tokens": 1.5e-05},
	"gpt-latest": {"alias_of": "gpt-9"},
	"together_ai/maker/Open-1": {"litellm_provider": "together_ai", "mode": "chat", "input_cost_per_token": 3e-07, "output_cost_per_token": 9e-07},
	"tiers": {"mode": "chat", "tiered_pricing": [{"input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06}, {"input_cost_per_token": 5e-06, "output_cost_per_token": 6e-06}]},
	"gemini/gemini-3.8-flash": {"litellm_provider": "gemini", "mode": "chat", "input_cost_per_token": 7.5e-07, "output_cost_per_token": 3.75e-06},
	"painter": {"litellm_provider": "openai", "mode": "image_generation", "input_cost_per_token": 1e-06, "output_cost_per_token": 0},
	"unpriced": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": null, "output_cost_per_token": 1e-06}
}`

func TestLiteLLMsTableIsTakenAsItIs(t *testing.T) {
	is := is.New(t)
	prices, err := cost.ParsePrices([]byte("\uFEFF" + strings.ReplaceAll(liteTable, "\n", "\r\n")))
	is.NoErr(err)
	for name, want := range map[string]float64{
		"openai/gpt-9": 2, "azure/gpt-latest": 2, "together/maker/open-1": 0.3, "openai/tiers": 5,
		"gemini/gemini-3.8-flash": 1.5, // its price in the table is known to have ended
		"openai/painter":          0, "openai/unpriced": 0, "openai/sample_spec": 0,
	} {
		vendor, model, _ := strings.Cut(name, "/")
		price, known := prices.Find(provider.Model{Provider: vendor, Name: model})
		is.Equal([]any{name, price.Input, known}, []any{name, want, want > 0})
	}
	long := agent.Spend{Model: provider.Model{Name: "gpt-9"}, Usage: provider.Usage{Input: 300_000}, Above: 272_000}
	is.Equal(prices.Total([]agent.Spend{long}).Cost, provider.USD(1.2))

	_, err = cost.ParsePrices([]byte(`{"m": {"litellm_provider": "openai"}}`))
	is.True(strings.Contains(err.Error(), "no model has input_cost_per_token"))
}

func FuzzLiteLLMsTable(f *testing.F) {
	f.Add(liteTable)
	f.Fuzz(func(t *testing.T, table string) {
		prices, _ := cost.ParsePrices([]byte(table))
		for name, price := range prices {
			if price.Input < 0 || price.Output < 0 {
				t.Errorf("%s pays its user: %+v", name, price)
			}
		}
	})
}
