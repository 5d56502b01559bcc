package flow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Isolated runs a in a fork, and leaves the workspace as it is. [Proposal] then has the changes, and [Apply] makes
// them. A later request on the same session goes on from the proposal.
func Isolated(a agent.Agent) agent.Agent {
	return newFlow([]agent.Agent{a}, func(ctx context.Context, r run) error {
		if workspace.From(ctx) == nil {
			return errNoWorkspace
		}
		var start []tool.Change
		if earlier := Proposal(r.session); earlier != nil && earlier != r.session.Child(r.name(0), nil) {
			var err error
			if start, err = earlier.Changes(); err != nil {
				return err
			}
		}
		candidates, err := r.inForks(ctx, []agent.Agent{a}, start)
		if len(candidates) == 0 {
			return err
		}
		c := candidates[0]
		if len(start) == 0 || len(c.changes) > 0 || c.err == nil { // or it failed before it had the earlier work
			if err := tool.Update(ctx, proposalKey, func(name *string) { *name = r.name(0) }); err != nil {
				return err
			}
		}
		if err := cmp.Or(err, c.err); err != nil {
			return err
		}
		return r.finish(ctx, c.session.Answer(), 0)
	})
}

// proposalKey names the child that holds an isolated run's changes. Unlike other attempts, it outlasts its request.
var proposalKey = tool.Key[string]{Name: state.Unforked("flow.proposal")}

// Proposal returns the session that holds the work of an [Isolated] run, or nil if session had none.
// Its Diff and FilesChanged say what [Apply] would do. It is there also if the run failed or was stopped.
func Proposal(session *agent.Session) *agent.Session {
	name, _ := tool.Get(session.Context(context.Background()), proposalKey) // what cannot be read is no proposal
	return session.Child(name, nil)
}

// appliedKey says that [Apply] has made the changes that the current request proposed.
var appliedKey = tool.Key[bool]{Name: state.Unforked("flow.applied"), Scope: tool.PerRequest}

// Pending returns the session's [Proposal] while it waits to be applied, and otherwise nil.
// Use it to choose whose diff to show: the proposal's or the session's own.
func Pending(session *agent.Session) *agent.Session {
	proposal := Proposal(session)
	if proposal == nil || len(session.FilesChanged()) == 0 { // never applied, or undone since
		return proposal
	}
	applied, _ := tool.Get(session.Context(context.Background()), appliedKey) // what cannot be read was not applied
	if applied || !slices.ContainsFunc(Attempts(session), func(a Attempt) bool { return a.Session == proposal }) {
		return nil
	}
	return proposal
}

// ErrNoProposal means that a session did not run [Isolated].
var ErrNoProposal = errors.New("the session did not run in isolation, so its changes are in the workspace already")

// Apply makes the changes of a session's [Proposal] in ws, as one checkpoint: all of them, or none. If one of the files
// has changed since the run began, the error is a [*workspace.ConflictError].
func Apply(ctx context.Context, ws *workspace.Workspace, session *agent.Session) error {
	proposal := Proposal(session)
	if proposal == nil {
		return ErrNoProposal
	}
	changes, err := proposal.Changes()
	if err != nil {
		return err
	}
	ctx = session.Context(ctx)
	if err := ws.Replay(ctx, "apply", changes); err != nil {
		return err
	}
	return tool.Update(ctx, appliedKey, func(applied *bool) { *applied = true })
}
