package tool

import (
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/internal/unwrap"
)

// When returns a tool that the model has only while the condition holds, such as once the user has logged in.
// The condition is asked before each step, with the run's context. Each change of its answer costs the provider's cache.
func When(condition func(context.Context) bool, t Tool) Tool { return &conditional{t, condition} }

type conditional struct {
	Tool
	condition func(context.Context) bool
}

func (c *conditional) Unwrap() Tool { return c.Tool }

func (c *conditional) Tools(ctx context.Context) []Tool {
	if !c.condition(ctx) {
		return nil
	}
	if set, ok := unwrap.As[Set](c.Tool); ok {
		return set.Tools(ctx)
	}
	return slices.DeleteFunc([]Tool{c.Tool}, func(t Tool) bool { return t.Spec().Offered != nil && !t.Spec().Offered(ctx) })
}

func (c *conditional) Only(keep func(Spec) bool) Tool {
	if set, ok := unwrap.As[Set](c.Tool); ok {
		return When(c.condition, set.Only(keep))
	}
	if keep(c.Spec()) {
		return c
	}
	return noTools{c.Spec().Name}
}

// noTools is the empty set.
type noTools struct{ name string }

func (n noTools) Spec() Spec { return Spec{Name: n.name, ReadOnly: true} }
func (n noTools) Call(context.Context, Call) (Result, error) {
	return Result{}, errors.New("this tool is not allowed here")
}
func (n noTools) Tools(context.Context) []Tool { return nil }
func (n noTools) Only(func(Spec) bool) Tool    { return n }
