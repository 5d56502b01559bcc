package host

import (
	"context"
	"sync"
)

// This file holds what a controller tells a host at the far end of a stream through the context.

// A Glance is a moment in which the files may be taken not to change, unless the controller changes them. During one,
// a host may answer a [Look] from what it has seen, and so save a round trip.
type Glance struct {
	// Seen is for hosts, each of which is its own key.
	Seen sync.Map
	// FollowsWork says that the moment began when the last transaction ended. A host may have sent, with that End, the
	// [Instructions] of the folders above the changed files, and above those of [WithReads].
	FollowsWork bool

	mu       sync.Mutex
	expected []Look
	over     bool
}

type glanceKey struct{}

// WithGlance begins a glance, which lasts until End.
func WithGlance(ctx context.Context) (context.Context, *Glance) {
	g := &Glance{}
	return g.Context(ctx), g
}

// Context binds the glance to ctx. A nil Glance does nothing, in this and its other methods.
func (g *Glance) Context(ctx context.Context) context.Context {
	if g == nil {
		return ctx
	}
	return context.WithValue(ctx, glanceKey{}, g)
}

// WithoutGlance returns a context in which each look is a new one.
func WithoutGlance(ctx context.Context) context.Context {
	return context.WithValue(ctx, glanceKey{}, (*Glance)(nil))
}

// GlanceIn returns the glance that lasts in ctx, or nil.
func GlanceIn(ctx context.Context) *Glance {
	g, _ := ctx.Value(glanceKey{}).(*Glance)
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.over {
		return nil
	}
	return g
}

// End ends the glance.
func (g *Glance) End() {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.over = true
	}
}

// Expect says what may soon be asked, so that it can go along with the next question.
func (g *Glance) Expect(query Look) {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.expected = append(g.expected, query)
	}
}

// Expected takes those queries.
func (g *Glance) Expected() []Look {
	g.mu.Lock()
	defer g.mu.Unlock()
	expected := g.expected
	g.expected = nil
	return expected
}

type readsKey struct{}

// WithReads names the files that the work under ctx reads.
func WithReads(ctx context.Context, names []string) context.Context {
	if len(names) == 0 {
		return ctx
	}
	return context.WithValue(ctx, readsKey{}, names)
}

// ReadsIn returns those.
func ReadsIn(ctx context.Context) []string {
	names, _ := ctx.Value(readsKey{}).([]string)
	return names
}

type restoreKey struct{ Host }

// WithRestore has a host whose workspace can be lost call restore before each operation under ctx. Restore must be
// quick if the workspace has the work that it should have. A nil function turns that off.
func WithRestore(ctx context.Context, h Host, restore func(context.Context) error) context.Context {
	return context.WithValue(ctx, restoreKey{h}, restore)
}

// Restore calls that function.
func Restore(ctx context.Context, h Host) error {
	restore, _ := ctx.Value(restoreKey{h}).(func(context.Context) error)
	if restore == nil {
		return nil
	}
	return restore(ctx)
}
