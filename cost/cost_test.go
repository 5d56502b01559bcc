package cost_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
)

func asked() *agent.Session {
	s := agent.NewSession()
	s.Say("go")
	return s
}

func TestRepliesCostWhatTheProvidersRulesGive(t *testing.T) {
	for _, c := range []struct {
		model, reply string
		want         float64
	}{
		{ // 1,000 fresh at $3, 20,000 read at $0.30, 4,000 written at $3.75, 500 out at $15
			"claude-sonnet-4-6", `{"type":"message","role":"assistant","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn",
			"usage":{"input_tokens":1000,"cache_read_input_tokens":20000,"cache_creation_input_tokens":4000,"output_tokens":500}}`, 0.0315,
		},
		{ // 6,000 fresh at $0.30, 4,000 cached at $0.03, 200 out and 1,800 thought at $2.50
			"gemini-2.5-flash", `{"candidates":[{"content":{"role":"model","parts":[{"text":"ok"}]},"finishReason":"STOP"}],
			"usageMetadata":{"promptTokenCount":10000,"cachedContentTokenCount":4000,"candidatesTokenCount":200,"thoughtsTokenCount":1800,"totalTokenCount":12000}}`, 0.00692,
		},
		{
			"openrouter/someone/unlisted", `{"choices":[{"index":0,"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],
			"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"cost":0.004213}}`, 0.004213,
		},
	} {
		t.Run(c.model, func(t *testing.T) {
			is := is.New(t)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, c.reply)
			}))
			defer server.Close()
			p, err := registry.New(c.model, provider.WithBaseURL(server.URL), provider.WithAPIKey("k"), provider.WithStreaming(false))
			is.NoErr(err)
			s := asked()
			is.NoErr(agent.Step(p).Run(t.Context(), s))
			is.Equal(cost.Prices{}.Total(s.Spend()).Bill, cost.Bill{Cost: provider.USD(c.want)})
		})
	}
}

func TestFind(t *testing.T) {
	own := cost.Prices{"GPT-4o": {Input: 7}, "groq/mine": {Input: 8}}
	for model, want := range map[string]float64{
		"openai/gpt-4o-mini-2024-07-18": 0.15, "openai/gpt-4o-2024-08-06": 7, "anthropic/claude-haiku-4-5": 1, "proxy/claude-sonnet-4-6": 3,
		"groq/mine": 8, "ollama/llama3": 0, "openrouter/a/b:free": 0,
		"openai/gpt-4o-mini-tts": -1, "together/deepseek-v4-pro": -1, "openai/zz-1": -1,
	} {
		t.Run(model, func(t *testing.T) {
			is := is.New(t)
			host, name, _ := strings.Cut(model, "/")
			price, ok := own.Find(provider.Model{Provider: host, Name: name})
			is.Equal(ok, want >= 0)
			is.Equal(price.Input, max(want, 0))
		})
	}
}

func TestTheTableIsSane(t *testing.T) {
	is := is.New(t)
	is.True(len(cost.Listings()) > 100)
	for _, l := range cost.Listings() {
		is.True(l.Model.Window > 0 && *l.Price.CacheRead <= l.Price.Input && *l.Price.CacheWrite >= l.Price.Input)
	}
}

func TestParsePrices(t *testing.T) {
	is := is.New(t)
	prices, err := cost.ParsePrices([]byte("\ufeff{\r\n" + `"m": {"input_per_million": 2, "output_per_million": 4, "cached_input_per_million": 0}}`))
	is.NoErr(err)
	is.Equal(prices["m"].Of(provider.Usage{Input: 3e6, CacheRead: 1e6, CacheWrite: 1e6, Output: 1e6}), provider.USD(8))
	for _, bad := range []string{`[]`, `{"m":{"input_per_million":2}}`, `{"m":{"input":2,"output":4}}`, `{"m":{"input_per_million":"two","output_per_million":4}}`, `{"m":null}`} {
		_, err := cost.ParsePrices([]byte(bad))
		is.True(err != nil)
	}
}

func TestAMillionSmallAmountsAddUpExactly(t *testing.T) {
	rows := slices.Repeat([]agent.Spend{{Model: provider.Model{Name: "m"}, Usage: provider.Usage{Input: 1}}}, 1_000_000)
	is.New(t).Equal(cost.Prices{"m": {Input: 0.1}}.Total(rows).Cost.USD(), 0.1)
}

var aCentAToken = cost.WithPrices(cost.Prices{"scripted": {Input: 10_000, Output: 10_000}})

// greedy uses all the output that it is allowed.
func greedy(ctx context.Context, r *provider.Request) (*provider.Response, error) {
	response, err := pt.Together(pt.Say("words"), pt.Spend(provider.Usage{Input: r.EstimateTokens(), Output: r.MaxTokens}))(ctx, r)
	response.Message.Partial = true
	return response, err
}

func TestABudgetCapsOutputAndSurvivesAResume(t *testing.T) {
	is := is.New(t)
	p := pt.New(greedy)
	warnings := 0
	ctx := hook.With(t.Context(), hook.On(hook.BudgetWarning, func(context.Context, *hook.Event) error { warnings++; return nil }))
	a := agent.Chain(agent.Step(p), cost.Budget(1, aCentAToken, cost.WithWarning(0.5)), agent.Loop(5))
	s := asked()
	is.True(errors.Is(a.Run(ctx, s), agent.ErrBudget))
	is.Equal(p.Requests()[0].MaxTokens, 92) // a dollar, less eight tokens of input
	s.Say("more")
	is.True(errors.Is(a.Run(ctx, s), agent.ErrBudget))
	is.Equal(len(p.Requests()), 1)
	is.Equal(warnings, 1)
}

func TestABudgetNeedsAPrice(t *testing.T) {
	is := is.New(t)
	p := pt.New(pt.Say("never"))
	is.True(errors.Is(agent.Chain(agent.Step(provider.Func(p.Generate)), cost.Budget(1)).Run(t.Context(), asked()), cost.ErrNoPrice))
	is.Equal(len(p.Requests()), 0)
}

func TestSessionsAtOnceCannotPassAPoolTogether(t *testing.T) {
	is := is.New(t)
	pool := cost.NewPool(10, aCentAToken)
	a := agent.Step(pt.New(slices.Repeat([]pt.Reply{greedy}, 50)...), agent.WithMaxTokens(100))
	var group sync.WaitGroup
	errs := make([]error, 50)
	for i := range errs {
		group.Go(func() { errs[i] = a.Run(hook.With(t.Context(), pool), asked()) })
	}
	group.Wait()
	is.Equal(pool.Spent(), provider.USD(10))
	is.Equal(len(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, agent.ErrBudget) })), 10)
}

func TestAVetoedCallGivesBackWhatItSetAside(t *testing.T) {
	is := is.New(t)
	ctx := hook.With(t.Context(), cost.NewPool(1, aCentAToken))
	a := agent.Step(pt.New(pt.Say("done")))
	veto := hook.On(hook.PreLLMCall, func(context.Context, *hook.Event) error { return errors.New("no") })
	is.True(errors.Is(a.Run(hook.With(ctx, veto), asked()), agent.ErrBlocked))
	is.NoErr(a.Run(ctx, asked()))
}

func ExamplePrices_Total() {
	spend := []agent.Spend{{ // from Session.Spend
		Source: provider.SourceAgent,
		Model:  provider.Model{Provider: "openai", Name: "gpt-4o"},
		Usage:  provider.Usage{Input: 12_000, CacheRead: 8_000, Output: 500},
	}}
	fmt.Println(cost.Prices{}.Total(spend).Cost)
	// Output: $0.0250
}

// priced is a scripted model under another name.
type priced struct {
	provider.Func
	name string
}

func (p priced) Describe(context.Context, *provider.Request) provider.Model {
	return provider.Model{Name: p.name}
}

func TestRetriesAndFailoversStayWithinTheBudget(t *testing.T) {
	prices := cost.Prices{"cheap": {Input: 1, Output: 1}, "dear": {Input: 10_000, Output: 10_000}}
	down := priced{pt.Fail(&provider.Error{Fault: provider.ErrUnavailable}), "cheap"}
	cut := priced{func(_ context.Context, r *provider.Request) (*provider.Response, error) {
		return nil, &provider.Error{Fault: provider.ErrUnavailable, Usage: provider.Usage{Input: r.EstimateTokens(), Output: r.MaxTokens}}
	}, "dear"}
	for _, p := range []provider.Provider{provider.Failover(down, priced{greedy, "dear"}), provider.Retry(cut, 5, provider.WithBackoff(1, 1))} {
		is, s := is.New(t), asked()
		is.True(errors.Is(agent.Chain(agent.Step(p), cost.Budget(1, cost.WithPrices(prices))).Run(t.Context(), s), agent.ErrBudget))
		is.Equal(prices.Total(s.Spend()).Cost, provider.USD(1))

		pool := cost.NewPool(1, cost.WithPrices(prices))
		is.True(agent.Step(p).Run(hook.With(t.Context(), pool), asked()) != nil)
		is.Equal(pool.Spent(), provider.USD(1))
	}
}

func TestAnAmpleBudgetCapsNothing(t *testing.T) {
	is, p := is.New(t), pt.New(pt.Say("done"))
	is.NoErr(agent.Chain(agent.Step(p), cost.Budget(10_000, aCentAToken)).Run(t.Context(), asked()))
	is.Equal(p.Requests()[0].MaxTokens, 0)
}
