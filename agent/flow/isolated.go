package flow

import (
	"cmp"
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Isolated runs a in a fork, and leaves the workspace as it is. [Proposal] then has the changes, and [Apply] or
// [ApplyAsBranch] makes them. A later request on the same session goes on from a proposal that still waits.
func Isolated(a agent.Agent) agent.Agent {
	return newFlow([]agent.Agent{a}, func(ctx context.Context, r run) error {
		if workspace.From(ctx) == nil {
			return errNoWorkspace
		}
		children, err := r.forkChildren(ctx, 1, Pending(r.session))
		if err != nil {
			return err
		}
		if err := propose(ctx, r.name(0)); err != nil { // at once, so that a kill loses no finished step
			return err
		}
		candidates, err := inForks(ctx, []agent.Agent{a}, children)
		if err := cmp.Or(err, candidates[0].err); err != nil {
			return err
		}
		return r.finish(ctx, children[0].Answer(), 0)
	})
}
