package agent

import (
	"context"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// lookAhead finds which of the calls behind a paused one will need approval too, so that they are all one pause.
// It runs none of them. Each is previewed on the files as the calls before it would leave them.
func (b *toolbox) lookAhead(ctx context.Context, r *run) {
	s, ws := r.session, workspace.From(ctx)
	open := s.OpenCalls()
	if len(open) < 2 || guard.ApproverFrom(ctx) != nil || ws.IsDryRun() {
		return
	}
	future := ctx
	for _, call := range open {
		a := b.attempt(r, call, s.whyVoid(call.ID))
		a.future = future
		a.dispatch()
		held := s.inFlight(a.key)
		if a.result != nil || held.Result != nil || held.Started || held.Held != nil || held.wasCalled() {
			continue
		}
		a.takeEdit(held)
		a.foresee(ctx, held)
		if ws != nil && a.result == nil && len(a.effect.Changes) > 0 {
			future = withChanges(future, s, a.effect.Changes)
		}
	}
}

// foresee previews a call, and has it wait if it needs approval and has not been asked about.
func (a *attempt) foresee(ctx context.Context, held flight) {
	verdict, _ := a.check(ctx)
	if held.Pause != nil || a.result != nil || verdict.Decision != guard.Ask {
		return
	}
	if a.preHooks(ctx) {
		verdict, _ = a.check(ctx)
	}
	if a.result == nil && verdict.Decision == guard.Ask {
		_ = a.pause(a.waiting(ctx, guard.Action{Call: a.call, Effect: a.effect}, verdict), nil)
	}
}

// withChanges returns a context whose workspace seems to have the changes. Neither the disk nor the session gets them.
func withChanges(ctx context.Context, s *Session, changes []tool.Change) context.Context {
	if ws := workspace.From(ctx); !ws.IsDryRun() {
		ctx = workspace.With(s.Fork().Context(ctx), ws.DryRun())
	}
	_ = workspace.From(ctx).Apply(ctx, changes) // or a later approval lapses, and is asked for again
	return ctx
}
