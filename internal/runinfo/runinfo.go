// Package runinfo carries, from the agent to the packages below it, which run and which call a context belongs to.
package runinfo

import (
	"context"
	"sync/atomic"
)

// A Run identifies one run of one session.
type Run struct {
	Session, ID, Parent string
	ParentCall          string                 // whose tool started it
	Name                atomic.Pointer[string] // of the agent at work
	Events              *atomic.Int64          // counts those of the top run and its sub-agents
	Subagent            bool                   // it, or a run around it, was started by a tool
	Step                atomic.Int64
	// Place is the length of the history at the present step. The model no longer sees the bulk of the messages before WholeFrom.
	Place, WholeFrom atomic.Int64
}

// Agent returns the name of the agent at work, or "".
func (r *Run) Agent() string {
	if name := r.Name.Load(); name != nil {
		return *name
	}
	return ""
}

type runKey struct{}

// WithRun binds run to the context.
func WithRun(ctx context.Context, run *Run) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

// RunFrom returns the run bound to ctx, or nil.
func RunFrom(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// A Call is a tool call that passed the guardrails. E is tool.Effect, which this package cannot import.
type Call[E any] struct {
	Name   string
	Args   []byte
	Effect E
}

type callKey struct{}

// WithCall binds call, which may be nil, to the context.
func WithCall[E any](ctx context.Context, call *Call[E]) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// CallFrom returns the call bound to ctx, or nil.
func CallFrom[E any](ctx context.Context) *Call[E] {
	call, _ := ctx.Value(callKey{}).(*Call[E])
	return call
}

type mayWaitKey struct{}

// WithMayWait marks runs that may have to wait for a person.
func WithMayWait(ctx context.Context) context.Context {
	return context.WithValue(ctx, mayWaitKey{}, true)
}

// MayWait reports whether [WithMayWait] has marked ctx.
func MayWait(ctx context.Context) bool { return ctx.Value(mayWaitKey{}) != nil }
