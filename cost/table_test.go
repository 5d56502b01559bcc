package cost_test

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/internal/repotest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
)

func TestEveryDefaultModelHasAPrice(t *testing.T) {
	for _, vendor := range registry.Vendors() {
		for _, name := range []string{vendor.Default, vendor.Small, vendor.Large, vendor.Free} {
			if _, listed := cost.Find(provider.Model{Provider: vendor.Name, Name: name}); !listed && name != "" && vendor.Name != "ollama" {
				t.Errorf("%s/%s has no price", vendor.Name, name)
			}
		}
	}
}

func TestEveryModelInTheManualHasAPrice(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repotest.Root(), "docs", "*.md"))
	is.New(t).NoErr(err)
	names := []string{"README.md", "config.example.yaml"}
	for _, page := range pages {
		names = append(names, "docs/"+filepath.Base(page))
	}
	model := regexp.MustCompile(`\b(?:(?:groq|together|openrouter|bedrock|vertex)/[a-z][\w./@-]*\d[\w.-]*|(?:gpt|claude|gemini|grok|deepseek|mistral)-[\w.-]+)`)
	found := 0
	for _, page := range names {
		for _, name := range model.FindAllString(repotest.Read(t, page), -1) {
			vendor, name, err := registry.Parse(strings.TrimRight(name, "."))
			if err != nil {
				continue // an open model, which has no one price
			}
			found++
			if _, priced := cost.Prices(nil).Find(provider.Model{Provider: vendor.Name, Name: name}); !priced {
				t.Errorf("%s names %s/%s, which has no price", page, vendor.Name, name)
			}
		}
	}
	is.New(t).True(found > 5)
}

func TestTheCloudsChargeTheMakersPrice(t *testing.T) {
	for model, want := range map[provider.Model]float64{
		{Provider: "azure", Name: "gpt-4o"}:                                            2.5,
		{Provider: "vertex", Name: "claude-haiku-4-5@20251001"}:                        1,
		{Provider: "bedrock", Name: "global.anthropic.claude-haiku-4-5-20251001-v1:0"}: 1,
		{Provider: "bedrock", Name: "anthropic.claude-haiku-4-5"}:                      1.1,
	} {
		price, _ := cost.Prices(nil).Find(model)
		is.New(t).Equal(price.Of(provider.Usage{Input: 1e6}), provider.USD(want))
	}
}

func TestOnlyALongCallPaysTheLongPrice(t *testing.T) {
	is := is.New(t)
	session := agent.NewSession()
	for _, input := range []int{200_000, 200_000, 300_000} {
		reply := provider.Response{Model: provider.Model{Provider: "openai", Name: "gpt-6.1-sol"}, Usage: provider.Usage{Input: input, Output: 1000}}
		p := providertest.New(func(context.Context, *provider.Request) (*provider.Response, error) { return &reply, nil })
		_, err := agent.Generate(session.Context(t.Context()), p, &provider.Request{Messages: []provider.Message{provider.UserText("Hi.")}})
		is.NoErr(err)
	}
	is.Equal(cost.Prices(nil).Total(session.Spend()).Cost, provider.USD(2*(0.4+0.01)+1.2+0.015))
	is.Equal(cost.Prices{"gpt-6.1-sol": {Input: 1}}.Total(session.Spend()).Cost, provider.USD(0.7))
}
