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

	mu       sync.Mutex
	spent    provider.Money
	reserved provider.Money
	holds    map[*provider.Request]provider.Money
	released chan struct{} // closed and replaced when a hold ends
}

// NewPool returns a pool of usd dollars. Unlike a [Budget] of 0, a pool of 0 is empty.
func NewPool(usd float64, options ...Option) *Pool {
	return &Pool{settings: newSettings(usd, options), holds: map[*provider.Request]provider.Money{}, released: make(chan struct{})}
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
		p.release(event.Request)
	default:
	}
	return nil
}

func (p *Pool) reserve(ctx context.Context, event *hook.Event) error {
	q, err := p.quote(event)
	if err != nil {
		return err
	}
	for {
		wait, err := p.tryReserve(q, event.Request)
		if wait == nil {
			return err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Pool) tryReserve(q quote, request *provider.Request) (wait <-chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := p.limit - p.spent - p.reserved
	_, held := p.holds[request] // the pool is in the context twice
	switch {
	case held:
		return nil, nil
	case !q.fits(p.limit - p.spent):
		return nil, q.refusal(p.spent, p.limit)
	case q.most() > left && len(p.holds) > 0:
		return p.released, nil
	}
	q.cap(request, left)
	p.holds[request] = min(q.most(), left)
	p.reserved += p.holds[request]
	return nil, nil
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

func (p *Pool) release(request *provider.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved -= p.holds[request]
	delete(p.holds, request)
	close(p.released)
	p.released = make(chan struct{})
}
