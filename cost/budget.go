package cost

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/pricing"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// An Option configures a [Budget] or a [Pool].
type Option func(*settings)

type settings struct {
	limit, warnAt provider.Money
	prices        Prices
	account       Account
}

func newSettings(usd float64, options []Option) settings {
	s := settings{limit: provider.USD(usd)}
	for _, option := range options {
		option(&s)
	}
	return s
}

// WithPrices adds prices of your own.
func WithPrices(prices Prices) Option { return func(s *settings) { s.prices = prices } }

// WithWarning fires [hook.BudgetWarning] once, when spending reaches usd.
func WithWarning(usd float64) Option { return func(s *settings) { s.warnAt = provider.USD(usd) } }

// Budget keeps a session within usd dollars, over all its runs, and with its summaries, judges and sub-agents.
// No call starts whose input alone, by its estimated size, would pass it, and output is capped to what is left.
// The run then stops with [agent.ErrBudget], or with [ErrNoPrice] before any call to a model that has no price.
// Calls at the same time each set aside the most that they can cost, so near the limit they take turns.
// A budget of 0 is none.
func Budget(usd float64, options ...Option) agent.Middleware {
	b := &budget{newSettings(usd, options)}
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			if b.prices != nil {
				ctx = pricing.With(ctx, b.prices.of)
			}
			err := next.Run(hook.With(ctx, b), s)
			if capped, _ := tool.Get(ctx, cappedKey); capped && errors.Is(err, agent.ErrMaxTokens) {
				return fmt.Errorf("%w: what was left of %s did not pay for the whole answer", agent.ErrBudget, b.limit)
			}
			return err
		})
	}
}

var (
	warnedKey = tool.Key[bool]{Name: state.Unforked("cost.warned"), Scope: tool.Shared}
	cappedKey = tool.Key[bool]{Name: "cost.capped", Scope: tool.PerRun}
	holdsKey  = tool.Key[map[*budget]*holds]{Name: "cost.holds", Scope: tool.SharedRun}
)

type budget struct{ settings }

func (b *budget) Handle(ctx context.Context, event *hook.Event) error {
	switch {
	case event.Kind == hook.PreLLMCall && b.limit != 0:
		return b.reserve(ctx, event)
	case event.Kind == hook.PostLLMCall && b.limit != 0:
		b.holds(ctx).release(event.Request)
	case event.Kind == hook.Spend && b.warnAt > 0:
		spent, first := b.spent(ctx).Cost, false
		if spent < b.warnAt {
			return nil
		}
		err := tool.Update(ctx, warnedKey, func(warned *bool) { first, *warned = !*warned, true })
		if first {
			b.warn(ctx, spent)
		}
		return err
	}
	return nil
}

func (b *budget) reserve(ctx context.Context, event *hook.Event) error {
	q, err := b.quote(event)
	if err != nil {
		return err
	}
	spent := func() (provider.Money, error) {
		bill := b.spent(ctx)
		if bill.Incomplete {
			return 0, fmt.Errorf("%w for a model that this session has used", ErrNoPrice)
		}
		return bill.Cost, nil
	}
	if err := b.holds(ctx).reserve(ctx, claim{quote: q, request: event.Request, limit: b.limit, spent: spent}); err != nil {
		return err
	}
	allowed := event.Request.MaxTokens
	return tool.Update(ctx, cappedKey, func(capped *bool) { *capped = allowed > 0 && allowed < q.outputs })
}

// holds returns what the run and its sub-agents have set aside of this budget.
func (b *budget) holds(ctx context.Context) (found *holds) {
	_ = tool.Update(ctx, holdsKey, func(all *map[*budget]*holds) { // a value that is never stored cannot be damaged
		if *all == nil {
			*all = map[*budget]*holds{}
		}
		if (*all)[b] == nil {
			(*all)[b] = &holds{}
		}
		found = (*all)[b]
	})
	return found
}

func (b *budget) spent(ctx context.Context) Bill {
	if s := agent.Current(ctx); s != nil {
		return b.prices.Total(s.Spend()).Bill
	}
	return Bill{}
}

func (s settings) warn(ctx context.Context, spent provider.Money) {
	hook.Emit(ctx, &hook.Event{Kind: hook.BudgetWarning, Text: fmt.Sprintf("%s spent, which reaches the warning level of %s", spent, s.warnAt)})
}

const (
	longestReply = 128_000 // tokens: with money for that many, a reply needs no cap
	// A cap must be one that the model allows. These are lengths that models accept, and that replies rarely reach.
	unlistedOutputs = 8192
	mostOutputs     = 32768
	fewestOutputs   = 16 // OpenAI refuses a lower cap
)

// A quote is what a call may cost.
type quote struct {
	input     provider.Money
	perOutput provider.Money
	outputs   int // the longest reply that is wanted
	longest   int // the longest that the model could give with no cap
}

func (s settings) quote(event *hook.Event) (quote, error) {
	price, err := s.prices.forCall(event.Model, event.Tokens)
	if err != nil {
		return quote{}, fmt.Errorf("a budget cannot be kept: %w", err)
	}
	rules := models.RulesOf(event.Model.Name)
	perInput := max(perToken(price.Input), price.orInput(price.CacheWrite))
	if rules.Cache.IsLong(event.Request.CacheLifetime) {
		perInput = max(perInput, price.longWrite())
	}
	q := quote{
		input:     provider.Money(event.Tokens) * perInput,
		perOutput: perToken(price.Output),
		outputs:   event.Request.MaxTokens,
		longest:   event.Request.MaxTokens,
	}
	if q.outputs == 0 {
		listing, _ := Find(event.Model)
		q.outputs, q.longest = min(cmp.Or(listing.MaxOutput, unlistedOutputs), mostOutputs), max(listing.MaxOutput, longestReply)
		q.outputs = max(q.outputs, rules.UsualOutput) // Claude's thinking counts against it
	}
	return q, nil
}

func (q quote) fits(left provider.Money) bool {
	return q.input+q.perOutput*provider.Money(min(fewestOutputs, q.outputs)) <= left
}

func (q quote) most() provider.Money { return q.input + q.perOutput*provider.Money(q.outputs) }

func (q quote) uncapped() provider.Money { return q.input + q.perOutput*provider.Money(q.longest) }

// cap limits the reply to what left pays for.
func (q quote) cap(request *provider.Request, left provider.Money) {
	if q.perOutput > 0 {
		request.MaxTokens = int(min(provider.Money(q.outputs), (left-q.input)/q.perOutput))
	}
}

func (q quote) refusal(spent, limit provider.Money) error {
	return fmt.Errorf("%w: %s of %s is spent, and the next call's input may cost %s", agent.ErrBudget, spent, limit, q.input)
}
