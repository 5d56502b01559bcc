package work

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A Restriction is what one guardrail adds to a workspace's own rules. Either function may be nil.
type Restriction struct {
	// Hides keeps a path out of searches, listings and commands' sight. It must be safe for concurrent use.
	Hides func(name string) bool
	// Protects is asked before each command for a test of the paths that it may not change.
	Protects func(context.Context) func(name string) bool
}

// restrictions are those of a context. More of them make a new value.
type restrictions struct{ all []Restriction }

type restrictionsKey struct{}

var noRestrictions = &restrictions{}

func restrictionsIn(ctx context.Context) *restrictions {
	if r, ok := ctx.Value(restrictionsKey{}).(*restrictions); ok {
		return r
	}
	return noRestrictions
}

// Restrict adds restrictions to those in ctx.
func Restrict(ctx context.Context, more ...Restriction) context.Context {
	if len(more) == 0 {
		return ctx
	}
	return context.WithValue(ctx, restrictionsKey{}, &restrictions{slices.Concat(restrictionsIn(ctx).all, more)})
}

func (r *restrictions) hides(name string) bool {
	for _, each := range r.all {
		if each.Hides != nil && each.Hides(name) {
			return true
		}
	}
	return false
}

// Protected returns a test for the paths that the restrictions in ctx protect.
func Protected(ctx context.Context) func(name string) bool {
	var tests []func(string) bool
	for _, each := range restrictionsIn(ctx).all {
		if each.Protects != nil {
			tests = append(tests, each.Protects(ctx))
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(name) })
	}
}

// Hidden reports whether listings and searches leave out a resolved path: it is secret, private, or hidden by a restriction.
func (s *Space) Hidden(ctx context.Context, name string) bool {
	return secretfile.InPath(name) || host.WithinAny(name, s.private) || restrictionsIn(ctx).hides(name)
}
