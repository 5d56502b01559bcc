package cost

import (
	"context"
	"sync"

	"github.com/architect-sdk/architect/provider"
)

// holds is the money set aside for the calls under way, so that calls at the same time cannot pass a limit together.
// The zero value is ready to use.
type holds struct {
	mu       sync.Mutex
	amounts  map[*provider.Request]provider.Money
	total    provider.Money
	released chan struct{} // closed when a hold ends; nil while nobody waits
}

// A claim asks for money for one call.
type claim struct {
	quote
	request *provider.Request
	limit   provider.Money
	// spent is asked at each try. A call's cost must be in it before the call's hold ends.
	spent func() (provider.Money, error)
}

// reserve sets aside the most that a call can cost, and caps its reply to that.
// If other calls hold what it needs, it waits for them, as they will most likely spend less.
func (h *holds) reserve(ctx context.Context, c claim) error {
	for {
		wait, err := h.try(c)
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

func (h *holds) try(c claim) (wait <-chan struct{}, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, held := h.amounts[c.request]; held { // the same limit is in the context twice
		return nil, nil
	}
	spent, err := c.spent()
	if err != nil {
		return nil, err
	}
	if !c.fits(c.limit - spent) {
		return nil, c.refusal(spent, c.limit)
	}
	left := c.limit - spent - h.total
	if c.most() > left && len(h.amounts) > 0 {
		if h.released == nil {
			h.released = make(chan struct{})
		}
		return h.released, nil
	}
	amount := c.uncapped()
	if amount > left {
		c.cap(c.request, left)
		amount = min(c.most(), left)
	}
	if h.amounts == nil {
		h.amounts = map[*provider.Request]provider.Money{}
	}
	h.amounts[c.request] = amount
	h.total += amount
	return nil, nil
}

func (h *holds) release(request *provider.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.total -= h.amounts[request]
	delete(h.amounts, request)
	if h.released != nil {
		close(h.released)
		h.released = nil
	}
}
