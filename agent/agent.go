package agent

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/unwrap"
)

// An Agent advances a session. It holds no state of its own, so one Agent serves any number of sessions at once.
type Agent interface {
	Run(ctx context.Context, session *Session) error
}

// Func adapts a function to [Agent].
type Func func(ctx context.Context, session *Session) error

// Run calls f.
func (f Func) Run(ctx context.Context, session *Session) error { return f(ctx, session) }

// Middleware adds behaviour around an agent.
type Middleware func(next Agent) Agent

// Chain wraps inner in middleware, the first listed outermost.
//
// The result also does what every run needs: it claims the session, checks it against the workspace in the context,
// saves it if the context has a store, and fires the events that open and close a run.
// So Chain with no middleware makes a full agent of a [Func].
func Chain(inner Agent, middleware ...Middleware) Agent {
	c := &chain{run: inner, inner: inner, name: nameOf(inner)}
	for _, wrap := range slices.Backward(middleware) {
		c.run = wrap(c.run)
	}
	return c
}

// Named gives an agent a name, which its events carry and a [Team] knows it by. An agent of your own can also have a
// method Name() string.
func Named(name string, a Agent) Agent {
	if c, ok := a.(*chain); ok {
		return &chain{run: c.run, inner: c.inner, name: name}
	}
	return &chain{run: a, inner: a, name: name}
}

func nameOf(a Agent) string {
	if named, ok := unwrap.As[interface{ Name() string }](a); ok {
		return named.Name()
	}
	return ""
}

type chain struct {
	run   Agent // inner, in its middleware
	inner Agent
	name  string
}

func (c *chain) Run(ctx context.Context, s *Session) error { return manage(ctx, s, c) }
func (c *chain) Name() string                              { return c.name }
func (c *chain) Unwrap() Agent                             { return c.inner }
