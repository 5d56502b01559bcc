// Package lifetime holds the resources that tools keep between calls. tool.Keep and tool.WithLifetime are its public side.
package lifetime

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Resource is closed when its lifetime ends.
type Resource interface{ Close() }

// ErrNone means that a context has no lifetime, or that it has ended.
var ErrNone = errors.New("tool.Keep needs a run, or a context from tool.WithLifetime")

type lifetime struct {
	mu    sync.Mutex
	ended bool
	slots map[any]*slot
	// kept is in the order in which the resources finished opening, so that each is closed before those that it uses.
	kept []Resource
}

// A slot has a lock of its own, so that opening one resource may keep another.
type slot struct {
	mu       sync.Mutex
	resource Resource
}

type contextKey struct{}

func from(ctx context.Context) *lifetime {
	l, _ := ctx.Value(contextKey{}).(*lifetime)
	return l
}

// New starts a lifetime, even if ctx has one.
func New(ctx context.Context) (_ context.Context, end func()) {
	l := &lifetime{}
	return context.WithValue(ctx, contextKey{}, l), l.end
}

// Lasts reports whether ctx has a lifetime that has not ended.
func Lasts(ctx context.Context) bool {
	l := from(ctx)
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.ended
}

func (l *lifetime) end() {
	l.mu.Lock()
	kept := l.kept
	l.ended, l.slots, l.kept = true, nil, nil
	l.mu.Unlock()
	for _, resource := range slices.Backward(kept) {
		resource.Close()
	}
}

// Keep returns the resource under a comparable key, which open makes on first use.
func Keep(ctx context.Context, key any, open func() (Resource, error)) (Resource, error) {
	l := from(ctx)
	s := l.slot(key)
	if s == nil {
		return nil, ErrNone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resource != nil {
		return s.resource, nil
	}
	resource, err := open()
	if err != nil {
		return nil, err
	}
	if !l.add(resource) {
		resource.Close()
		return nil, ErrNone
	}
	s.resource = resource
	return resource, nil
}

// slot returns nil if there is no lifetime to keep anything in.
func (l *lifetime) slot(key any) *slot {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return nil
	}
	if l.slots == nil {
		l.slots = map[any]*slot{}
	}
	if l.slots[key] == nil {
		l.slots[key] = &slot{}
	}
	return l.slots[key]
}

// add reports false if the lifetime ended while the resource was being opened.
func (l *lifetime) add(resource Resource) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.kept = append(l.kept, resource)
	}
	return !l.ended
}

// All returns the kept resources that are a T, the oldest first.
func All[T any](ctx context.Context) (all []T) {
	l := from(ctx)
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, resource := range l.kept {
		if match, ok := resource.(T); ok {
			all = append(all, match)
		}
	}
	return all
}
