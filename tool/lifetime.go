package tool

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Resource is something that a tool keeps from one call to the next, such as a temporary folder or a process.
// It may also be a [Worker].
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

// ErrNoLifetime means that [Keep] was called outside a run, and outside [WithLifetime].
var ErrNoLifetime = errors.New("tool.Keep needs a run, or a context from tool.WithLifetime")

type lifetime struct {
	mu    sync.Mutex
	ended bool
	keys  []any
	kept  []Resource
}

type lifetimeKey struct{}

// WithLifetime lets tools [Keep] resources until end is called. Each run does this for itself, unless ctx has a
// lifetime already. So to keep a server and /tmp for a whole conversation, put one around all its runs:
//
//	ctx, end := tool.WithLifetime(ctx)
//	defer end()
//
// Do not share a lifetime between users.
func WithLifetime(ctx context.Context) (_ context.Context, end func()) {
	if outer, ok := ctx.Value(lifetimeKey{}).(*lifetime); ok && !outer.hasEnded() {
		return ctx, func() {}
	}
	return WithOwnLifetime(ctx)
}

// WithOwnLifetime is like [WithLifetime], but always starts a new lifetime, even if ctx has one. A run uses it when it
// works in another folder than its parent.
func WithOwnLifetime(ctx context.Context) (_ context.Context, end func()) {
	l := &lifetime{}
	return context.WithValue(ctx, lifetimeKey{}, l), l.end
}

func (l *lifetime) hasEnded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended
}

func (l *lifetime) end() {
	l.mu.Lock()
	kept := l.kept
	l.ended, l.keys, l.kept = true, nil, nil
	l.mu.Unlock()
	for _, resource := range slices.Backward(kept) {
		resource.Close()
	}
}

// Keep returns the resource that is kept under key, which open makes on first use. It is closed when the lifetime ends.
// As for a context's value, key must be comparable and of a type of your own.
func Keep[K comparable, R Resource](ctx context.Context, key K, open func() (R, error)) (resource R, err error) {
	l, ok := ctx.Value(lifetimeKey{}).(*lifetime)
	if !ok {
		return resource, ErrNoLifetime
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return resource, ErrNoLifetime
	}
	for i, known := range l.keys {
		if kept, ok := l.kept[i].(R); ok && known == any(key) {
			return kept, nil
		}
	}
	if resource, err = open(); err == nil {
		l.keys, l.kept = append(l.keys, key), append(l.kept, resource)
	}
	return resource, err
}

// BusyWorkers returns the kept resources that are a busy [Worker].
func BusyWorkers(ctx context.Context) (busy []Worker) {
	l, ok := ctx.Value(lifetimeKey{}).(*lifetime)
	if !ok {
		return nil
	}
	l.mu.Lock()
	kept := l.kept
	l.mu.Unlock()
	for _, resource := range kept {
		if worker, ok := resource.(Worker); ok && worker.Busy(ctx) {
			busy = append(busy, worker)
		}
	}
	return busy
}
