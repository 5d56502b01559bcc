package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	bytesPerToken = 4
	unknownLimit  = 80_000
	largestLimit  = 200_000 // past this, providers charge more and models attend less
	modelsLimit   = -1
	usualKeep     = -1
	recentSteps   = 10 // that made calls
)

// An Option configures [Summarize] and [Now].
type Option func(*compactor)

// WithLimit sets the most tokens that a request may have. With 0, only a provider's overflow error compacts.
// The default is the model's window less room for the reply, at most 200,000, or 80,000 if the window is not known.
func WithLimit(tokens int) Option { return func(c *compactor) { c.limit = max(0, tokens) } }

// WithKeep sets how many recent steps stay word for word at a summary, as far as they fit. By default those are the
// last ten that made calls. Old bulk is never left out of those ten, or of more if steps is larger.
func WithKeep(steps int) Option { return func(c *compactor) { c.keep = max(0, steps) } }

// WithEvery also summarises after every so many steps. Each summary costs a call and empties the provider's cache,
// so by default only size and price count.
func WithEvery(steps int) Option { return func(c *compactor) { c.every = steps } }

// WithSummarizer has another model, such as a cheaper one, write the summaries.
func WithSummarizer(p provider.Provider) Option { return func(c *compactor) { c.summarizer = p } }

// WithEarly says whether to compact before the window fills, when that lowers the bill. It is on by default.
func WithEarly(on bool) Option { return func(c *compactor) { c.early = on } }

// WithPrices adds prices of your own, by which to judge when compacting pays.
func WithPrices(prices cost.Prices) Option { return func(c *compactor) { c.prices = prices } }

// WithPrompt replaces the instructions for writing a summary, as to say what must be kept in your field.
func WithPrompt(instructions string) Option { return func(c *compactor) { c.prompt = instructions } }

type compactor struct {
	prompt             string
	model              provider.Provider
	summarizer         provider.Provider // nil for the model itself
	limit, keep, every int
	early              bool
	prices             cost.Prices
}

func newCompactor(p provider.Provider, options []Option) *compactor {
	c := &compactor{model: p, limit: modelsLimit, keep: usualKeep, early: true}
	for _, option := range options {
		option(c)
	}
	return c
}

// Summarize goes inside the loop, and keeps requests to p cheap and within a limit.
//
// It first leaves out old bulk, as [agent.Session.LeaveOut] does: in batches, whenever the model's cache prices make that
// pay, and at three quarters of the limit. If that is not enough, or much else has piled up, older steps are replaced
// by a summary, or dropped if no useful summary comes. The user's current request always stays word for word.
// So do their earlier messages while they fit, and those are never dropped without a summary.
// Between compactions each request extends the last, so that the provider's cache hits.
//
// If p reports an overflow, the limit is lowered and the step tried again. A history that cannot fit gives
// [agent.ErrContextFull].
func Summarize(p provider.Provider, options ...Option) agent.Middleware {
	c := newCompactor(p, options)
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error { return c.step(ctx, s, next) })
	}
}

// Now summarises all but the last four steps, or those of [WithKeep], at once, between runs. It does nothing if there are no others.
func Now(ctx context.Context, p provider.Provider, s *agent.Session, options ...Option) error {
	c := newCompactor(p, append([]Option{WithKeep(4)}, options...))
	return agent.Chain(agent.Func(func(ctx context.Context, s *agent.Session) error {
		if len(s.OpenCalls()) > 0 { // before a summary is paid for
			return errors.New("cannot compact while a call has no result: go on with the session first")
		}
		limit, err := c.limitFor(ctx, s)
		if err != nil {
			return err
		}
		limit = cmp.Or(limit, largestLimit)
		if plan := c.plan(s, limit); plan.freed > 2*framing {
			return c.compact(ctx, s, plan, limit)
		}
		return nil
	})).Run(ctx, s)
}

func (c *compactor) step(ctx context.Context, s *agent.Session, next agent.Agent) error {
	for {
		if len(s.OpenCalls()) > 0 {
			return next.Run(ctx, s) // this step calls no model
		}
		if err := c.fit(ctx, s); err != nil {
			return err
		}
		overflow := next.Run(c.watchFirstRequest(ctx, s), s)
		if errors.Is(overflow, errFirstTooLarge) {
			continue
		}
		if !errors.Is(overflow, provider.ErrOverflow) {
			return overflow
		}
		// Each pass of this loop makes the request a tenth smaller or fails, so it ends.
		limit := max(1, believedTokens(s)*9/10)
		if c.plan(s, limit).freed == 0 {
			return fmt.Errorf("%w: %s", agent.ErrContextFull, overflow.Error())
		}
		if err := tool.Update(ctx, limitKey, func(l *limits) { l.learned = limit }); err != nil {
			return err
		}
	}
}

var errFirstTooLarge = errors.New("the first request is over the limit")

// watchFirstRequest stops a run's first request if it is too large, as only the step knows the size of the system
// prompt and the tools. From then on the session does.
func (c *compactor) watchFirstRequest(ctx context.Context, s *agent.Session) context.Context {
	limit := 0
	_ = tool.Update(ctx, limitKey, func(l *limits) { // fit has just used this value
		if !l.watched {
			limit, l.watched = l.current, true
		}
	})
	if limit == 0 {
		return ctx
	}
	id := s.ID()
	return hook.With(ctx, hook.On(hook.PreLLMCall, func(_ context.Context, event *hook.Event) error {
		if event.Session == id && event.Tokens > limit {
			return errFirstTooLarge
		}
		return nil
	}))
}

func (c *compactor) fit(ctx context.Context, s *agent.Session) error {
	limit, err := c.limitFor(ctx, s)
	if err != nil {
		return err
	}
	tokens := s.Tokens()
	due := c.every > 0 && stepsSinceSummary(s.Messages()) >= c.every
	switch {
	case due:
	case limit == 0:
		return nil
	case tokens <= limit*3/4:
		return c.economize(ctx, s, limit)
	case c.makeRoom(ctx, s, limit):
		return nil
	}
	limit = cmp.Or(limit, largestLimit)
	plan := c.plan(s, limit)
	// Summarising a sliver would cost a call at every step. Its size is in the provider's count, as the limit is.
	sliver := plan.freed <= 2*framing || tokens*(plan.freed*bytesPerToken)/max(1, s.Bytes()) < limit/10
	if plan.freed > 0 && (due || !sliver || believedTokens(s) > limit) {
		if err := c.compact(ctx, s, plan, limit); err != nil {
			return err
		}
	}
	if tokens = believedTokens(s); tokens > limit {
		return fmt.Errorf("%w: the request needs about %d tokens, and the limit is %d", agent.ErrContextFull, tokens, limit)
	}
	return nil
}

// believedTokens is the next request's size, but at most a token a byte. Some providers count an image at its price and
// not its size, and some proxies count a whole session. No compaction lowers such a count, so it would end the session for good.
func believedTokens(s *agent.Session) int {
	return min(s.Tokens(), s.Bytes())
}

// limits is what a run knows of its model's window.
type limits struct {
	probe                   provider.Request // to ask which model the next request goes to
	model                   provider.Model
	usual, learned, current int
	watched                 bool
}

var limitKey = tool.Key[limits]{Name: "compact.limit", Scope: tool.PerRun}

func (c *compactor) limitFor(ctx context.Context, s *agent.Session) (limit int, err error) {
	changed := false
	err = tool.Update(ctx, limitKey, func(l *limits) {
		l.probe.Messages = s.View()
		model := provider.Describe(ctx, c.model, &l.probe)
		if l.usual == 0 || l.model != model {
			*l = limits{model: model, usual: usualLimit(model)}
		}
		limit = c.limit
		if limit == modelsLimit || model.Window > 0 && limit > l.usual {
			limit = l.usual // a server with a set window cuts a longer prompt without a word
		}
		limit = cmp.Or(l.learned, limit)
		changed, l.current = l.current != limit, limit
	})
	if err == nil && changed {
		// Several results of one step must fit together, beside the history.
		tool.SetRoom(ctx, tool.Room{Most: limit * bytesPerToken / 6})
	}
	return limit, err
}

func usualLimit(model provider.Model) int {
	listing, _ := cost.Find(model)
	window := cmp.Or(model.Window, listing.Model.Window)
	if window == 0 {
		return unknownLimit
	}
	reply := min(cmp.Or(listing.MaxOutput, window), window/4, 32_768)
	return min(window-reply, largestLimit)
}

func stepsSinceSummary(history []provider.Message) (steps int) {
	for _, message := range slices.Backward(history) {
		if message.Origin == summaryOrigin {
			break
		}
		if message.Role == provider.Assistant {
			steps++
		}
	}
	return steps
}

func (c *compactor) compact(ctx context.Context, s *agent.Session, plan plan, limit int) error {
	summary, err := c.summarize(ctx, s, plan, limit)
	if err != nil {
		return err
	}
	if summary != "" {
		return replace(ctx, s, plan, summary, "summarised")
	}
	notice, err := plan.withoutSummary(reminders(ctx, s, plan.room/2))
	if err != nil {
		return err
	}
	return replace(ctx, s, plan, notice, "dropped, as no usable summary came")
}

func replace(ctx context.Context, s *agent.Session, plan plan, summary, outcome string) error {
	before := s.Tokens()
	if err := s.Compact(summary, plan.keep); err != nil {
		return err
	}
	hook.Emit(ctx, &hook.Event{Kind: hook.ContextCompress, Tokens: s.Tokens(),
		Text: fmt.Sprintf("%d messages %s: about %d tokens are now %d", len(plan.older), outcome, before, s.Tokens())})
	return nil
}
