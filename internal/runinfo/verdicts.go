package runinfo

import (
	"context"
	"sync"
)

// A Hearing is one round of asking the guardrails about a call. Package guard fills it in, and the agent reads it.
type Hearing struct {
	// Settled holds the questions that were answered before the call ran. They are not asked again about its changes.
	Settled []string

	mu sync.Mutex
	// Asked holds the questions of this round.
	Asked []string
	// Rules names the guardrails that asked them.
	Rules []string
	// Restrict holds what the guardrails want added to the context in which the call runs.
	Restrict []func(context.Context) context.Context
}

// Update changes the hearing under its lock, as a guardrail may ask others on goroutines of its own. A nil one ignores it.
func (h *Hearing) Update(change func()) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

type hearingKey struct{}

// WithHearing binds hearing to the context.
func WithHearing(ctx context.Context, hearing *Hearing) context.Context {
	return context.WithValue(ctx, hearingKey{}, hearing)
}

// HearingFrom returns the hearing bound to ctx, or nil.
func HearingFrom(ctx context.Context) *Hearing {
	hearing, _ := ctx.Value(hearingKey{}).(*Hearing)
	return hearing
}

type deciderKey struct{}

// WithDecider returns a context in which an approver writes to who the name of the person who decided.
func WithDecider(ctx context.Context, who *string) context.Context {
	return context.WithValue(ctx, deciderKey{}, who)
}

// DeciderFrom returns where that name goes, or nil.
func DeciderFrom(ctx context.Context) *string {
	who, _ := ctx.Value(deciderKey{}).(*string)
	return who
}
