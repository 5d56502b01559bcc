package cost_test

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/internal/repotest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
)

// checkCurrent fails a month before a model ends, so that there is time to release. The remedy is to name its successor.
func checkCurrent(t *testing.T, where string, model provider.Model) {
	t.Helper()
	if _, priced := cost.Prices(nil).Find(model); !priced {
		t.Errorf("%s names %s, which has no price", where, model)
	}
	soon := time.Now().AddDate(0, 1, 0).Format(time.DateOnly)
	if listing, _ := cost.Find(model); listing.Ends != "" && listing.Ends <= soon {
		t.Errorf("%s names %s, which is retired on %s", where, model, listing.Ends)
	}
}

func TestEveryDefaultModelHasAPriceAndHasNotEnded(t *testing.T) {
	for _, vendor := range registry.Vendors() {
		for _, name := range []string{vendor.Default, vendor.Small, vendor.Large, vendor.Free} {
			if name != "" {
				checkCurrent(t, "the registry", provider.Model{Provider: vendor.Name, Name: name})
			}
		}
	}
}

func TestEveryDocumentedModelHasAPriceAndHasNotEnded(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"README.md", "config.example.yaml", "docs/*.md", "doc.go", "*/doc.go", "*/*/doc.go", "examples/*/main.go"} {
		matches, err := fs.Glob(os.DirFS(repotest.Root()), pattern)
		is.New(t).NoErr(err)
		pages = append(pages, matches...)
	}
	model := regexp.MustCompile(`\b(?:(?:groq|together|openrouter|bedrock|vertex)/[a-z][\w./@-]*\d[\w.-]*|(?:gpt|claude|gemini|grok|deepseek|mistral)-[\w.-]+)`)
	found := 0
	for _, page := range pages {
		for _, name := range model.FindAllString(repotest.Read(t, page), -1) {
			vendor, name, err := registry.Parse(strings.TrimRight(name, "."))
			if err != nil || strings.HasSuffix(name, ".md") {
				continue // an open model, which has no one price, or a page
			}
			found++
			checkCurrent(t, page, provider.Model{Provider: vendor.Name, Name: name})
		}
	}
	is.New(t).True(found > 5)
}

func TestACallKeepsThePriceOfItsDay(t *testing.T) {
	row := agent.Spend{Model: provider.Model{Provider: "gemini", Name: "gemini-3.8-flash"}, Usage: provider.Usage{Input: 1e6}}
	for day, want := range map[string]float64{"2026-12-31": 0.75, "2027-01-01": 1.5, "": 1.5} {
		row.Day = day
		is.New(t).Equal(cost.Prices(nil).Total([]agent.Spend{row}).Cost, provider.USD(want))
	}
}

func TestTotalsSayWhereTheMoneyWent(t *testing.T) {
	is := is.New(t)
	claude := provider.Model{Provider: "anthropic", Name: "claude-sonnet-4-6"}
	totals := cost.Prices(nil).Total([]agent.Spend{
		{Model: claude, Usage: provider.Usage{Input: 6e6, CacheRead: 2e6, CacheWrite: 3e6, LongCacheWrite: 1e6, Output: 1e6}},
		{Model: provider.Model{Name: "routed"}, Usage: provider.Usage{Input: 5, Cost: provider.USD(1), Billed: true}},
	})
	usd := provider.USD
	is.Equal(totals.ByKind, cost.Split{Input: usd(3), CacheRead: usd(0.6), CacheWrite: usd(2*3.75 + 6), Output: usd(15), Reported: usd(1)})
	is.Equal(totals.ByModel, map[string]cost.Bill{claude.String(): {Cost: usd(32.1)}, "routed": {Cost: usd(1)}})
	is.Equal(totals.Cost, usd(33.1))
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
