package cost

import (
	"context"
	"sync"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
)

// A Pool is one budget for many sessions, such as a tenant's. It is a [hook.Hook]: give it to an agent,
// or to single runs with [hook.With].
//
// Each call sets aside the most that it can cost, so runs at the same time cannot pass the limit together.
// Near the limit they take turns. A Pool counts in memory: to outlast the process, store [Pool.Spent].
type Pool struct {
	settings

	holds holds

	mu    sync.Mutex
	spent provider.Money
}

// NewPool returns a pool of usd dollars. Unlike a [Budget] of 0, a pool of 0 is empty.
func NewPool(usd float64, options ...Option) *Pool {
	return &Pool{settings: newSettings(usd, options)}
}

// Spent returns what the pool's sessions have spent.
func (p *Pool) Spent() provider.Money {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent
}

// Handle implements [hook.Hook].
func (p *Pool) Handle(ctx context.Context, event *hook.Event) error {
	switch event.Kind {
	case hook.PreLLMCall:
		return p.reserve(ctx, event)
	case hook.Spend:
		return p.charge(ctx, event)
	case hook.PostLLMCall:
		p.holds.release(event.Request)
	default:
	}
	return nil
}

func (p *Pool) reserve(ctx context.Context, event *hook.Event) error {
	q, err := p.quote(event)
	if err != nil {
		return err
	}
	spent := func() (provider.Money, error) { return p.Spent(), nil }
	return p.holds.reserve(ctx, claim{quote: q, request: event.Request, limit: p.limit, spent: spent, capAlways: true})
}

func (p *Pool) charge(ctx context.Context, event *hook.Event) error {
	amount, err := p.prices.of(event.Model, *event.Usage)
	p.mu.Lock()
	p.spent += amount
	spent := p.spent
	p.mu.Unlock()
	if p.warnAt > 0 && spent >= p.warnAt && spent-amount < p.warnAt {
		p.warn(ctx, spent)
	}
	return err
}
