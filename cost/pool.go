package cost

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
)

const (
	// A call sets aside one of this many shares of the free money, but no less than a reply of usualOutputs tokens costs.
	poolShares   = 8
	usualOutputs = 4096
	// pollInterval is how often a waiting call looks for money that another process has given back.
	pollInterval = 250 * time.Millisecond
)

// A Pool is one budget for many sessions, such as a tenant's. It is a [hook.Hook]: give it to an agent,
// or to single runs with [hook.With]. It counts in memory, unless it is given [WithAccount].
//
// Each call sets money aside and has its reply capped to that, so runs at the same time cannot pass the limit together.
// Few replies come near the longest that a model can give. So when money is short, a call takes only a share of it,
// and others need not wait. If its reply is cut off, the next call of that session waits for the full amount.
type Pool struct {
	settings

	mu       sync.Mutex
	spent    provider.Money // as last seen in the account
	owed     provider.Money // what the account could not be told yet
	holds    map[*provider.Request]string
	released chan struct{} // closed and replaced when a hold ends
}

// NewPool returns a pool of usd dollars. Unlike a [Budget] of 0, a pool of 0 is empty.
func NewPool(usd float64, options ...Option) *Pool {
	p := &Pool{settings: newSettings(usd, options), holds: map[*provider.Request]string{}, released: make(chan struct{})}
	if p.account == nil {
		p.account = &memoryAccount{holds: map[string]provider.Money{}}
	}
	return p
}

// Spent returns what the pool's sessions have spent. Of a shared account, it is what this pool saw at its last call.
func (p *Pool) Spent() provider.Money {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent + p.owed
}

// Handle implements [hook.Hook].
func (p *Pool) Handle(ctx context.Context, event *hook.Event) error {
	switch event.Kind {
	case hook.PreLLMCall:
		return p.reserve(ctx, event)
	case hook.Spend:
		amount, err := p.prices.of(event.Model, *event.Usage)
		return cmp.Or(p.charge(ctx, amount), err)
	case hook.PostLLMCall:
		return p.release(ctx, event.Request)
	default:
		return nil
	}
}

func (p *Pool) reserve(ctx context.Context, event *hook.Event) error {
	q, err := p.quote(event)
	if err != nil {
		return err
	}
	for {
		p.mu.Lock()
		_, held := p.holds[event.Request]
		released := p.released
		p.mu.Unlock()
		if held { // the same pool is in the context twice
			return nil
		}
		if wait, err := p.try(ctx, q, event.Request); !wait {
			return err
		}
		select {
		case <-released:
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Pool) try(ctx context.Context, q quote, request *provider.Request) (wait bool, err error) {
	if err := p.charge(ctx, 0); err != nil { // no call starts while an earlier one is not counted
		return false, err
	}
	id := rand.Text()
	var seen Balance
	var amount provider.Money
	err = p.account.Hold(ctx, id, func(b Balance) provider.Money {
		seen = b
		amount, wait = q.share(request, p.limit-b.Spent-b.Held, b.Held > 0)
		return amount
	})
	if err != nil {
		return false, fmt.Errorf("the budget's account: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent = max(p.spent, seen.Spent)
	if !q.fits(p.limit - seen.Spent) {
		return false, q.refusal(seen.Spent, p.limit)
	}
	if !wait {
		p.holds[request] = id
		q.cap(request, amount)
	}
	return wait, nil
}

// share returns how much of the free money a call sets aside, or that it should wait for the calls under way.
func (q quote) share(request *provider.Request, free provider.Money, othersHold bool) (amount provider.Money, wait bool) {
	least := q.most()
	if mayBeShortened(request) {
		least = min(least, q.input+q.perOutput*usualOutputs)
	}
	if least > free && othersHold {
		return 0, true
	}
	if !q.fits(free) {
		return 0, false
	}
	return min(max(least, free/poolShares), q.most(), free), false
}

// mayBeShortened reports an agent's turn that does not follow a cut one. An agent repeats a call that was cut off.
func mayBeShortened(request *provider.Request) bool {
	if request.Source != provider.SourceAgent && request.Source != provider.SourceSubagent {
		return false
	}
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == provider.Assistant {
			return !message.Partial
		}
	}
	return true
}

// charge tells the account of an amount, and of any that it missed during an outage.
func (p *Pool) charge(ctx context.Context, amount provider.Money) error {
	p.mu.Lock()
	amount, p.owed = amount+p.owed, 0
	p.mu.Unlock()
	if amount == 0 {
		return nil
	}
	spent, err := p.account.Charge(context.WithoutCancel(ctx), amount) // a cancelled call is billed too
	p.mu.Lock()
	if p.spent = max(p.spent, spent); err != nil {
		p.owed += amount
	}
	p.mu.Unlock()
	if err != nil {
		return fmt.Errorf("the budget's account: %w", err)
	}
	if p.warnAt > 0 && spent >= p.warnAt && spent-amount < p.warnAt {
		p.warn(ctx, spent)
	}
	return nil
}

func (p *Pool) release(ctx context.Context, request *provider.Request) error {
	p.mu.Lock()
	id, held := p.holds[request]
	delete(p.holds, request)
	p.mu.Unlock()
	if !held {
		return nil
	}
	err := p.account.Release(context.WithoutCancel(ctx), id)
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.released)
	p.released = make(chan struct{})
	return err
}
