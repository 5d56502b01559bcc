package agent

import (
	"context"
	"slices"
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
	for _, wrap := range slices.Backward(middleware) {
		inner = wrap(inner)
	}
	return Func(func(ctx context.Context, session *Session) error { return manage(ctx, session, inner) })
}
