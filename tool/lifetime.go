package tool

import (
	"context"

	"github.com/architect-sdk/architect/internal/lifetime"
)

// A Resource is something that a tool keeps from one call to the next, such as a temporary folder or a process.
// It may also be a [Worker], or an [Announcer].
type Resource interface {
	Close()
}

// A Worker is a [Resource] that can change files after the call that started the work has returned. While it is busy,
// the agent records what changes in the workspace between calls, and the guardrails judge that.
type Worker interface {
	// Busy reports whether work is going on in the workspace of ctx.
	Busy(ctx context.Context) bool
	// Stop ends that work, and returns when it has ended.
	Stop(ctx context.Context)
}

// An Announcer is a [Resource] with news for the model, such as the end of a job. It is asked before each step.
type Announcer interface {
	// News returns what the session in ctx has not been told yet, or "".
	News(ctx context.Context) string
}

// ErrNoLifetime means that [Keep] was called outside a run, and outside [WithLifetime].
var ErrNoLifetime = lifetime.ErrNone

// WithLifetime lets tools [Keep] resources until end is called. Each run does this for itself, unless ctx has a
// lifetime already. So to keep a server and /tmp for a whole conversation, put one around all its runs:
//
//	ctx, end := tool.WithLifetime(ctx)
//	defer end()
//
// Do not share a lifetime between users.
func WithLifetime(ctx context.Context) (_ context.Context, end func()) {
	if lifetime.Lasts(ctx) {
		return ctx, func() {}
	}
	return lifetime.New(ctx)
}

// Keep returns the resource that is kept under key, which open makes on first use. It is closed when the lifetime ends.
// As for a context's value, key must be comparable and of a type of your own. Open may keep other resources.
func Keep[K comparable, R Resource](ctx context.Context, key K, open func() (R, error)) (R, error) {
	kept, err := lifetime.Keep(ctx, keptKey[K, R]{key}, func() (lifetime.Resource, error) { return open() })
	resource, _ := kept.(R)
	return resource, err
}

// A keptKey tells apart resources of different types that have the same key.
type keptKey[K comparable, R Resource] struct{ key K }
