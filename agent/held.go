package agent

import (
	"context"
	"errors"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// heldChanges is a call that has run, and whose changes wait for approval. Nothing of them is on disk meanwhile.
type heldChanges struct {
	Token  host.Token  `json:"name"`
	Result tool.Result `json:"result"`
}

// resumeHeld settles a call whose changes were held back. The call itself is not run again.
func (a *attempt) resumeHeld(ctx context.Context, held flight) error {
	refusal := ""
	switch {
	case a.result != nil:
		refusal = "The changes needed approval, and the user sent a new message instead of approving them"
	case held.Ruling != nil && !held.Ruling.Approved:
		refusal = strings.TrimSpace("The changes were not approved. " + held.Ruling.Reason)
	case held.Ruling == nil && guard.ApproverFrom(ctx) == nil:
		return pauseFor(*held.Pause)
	case held.Ruling == nil:
		action := guard.Action{Call: a.call, Effect: held.Pause.Effect, Observed: true}
		refusal = refusalOf(ctx, action, guard.Verdict{Decision: guard.Ask, Reason: held.Pause.Reason})
	}
	ws := work.From(ctx)
	if refusal != "" || ws == nil {
		ws.Drop(ctx, held.Held.Token)
		a.forbid(revertedText(refusal, work.Reverted{Names: held.Pause.Effect.Writes()}))
		return nil
	}
	transaction, changes, err := ws.Release(ctx, held.Held.Token)
	if _, conflict := errors.AsType[*host.ConflictError](err); conflict {
		a.refuse("The changes were approved, but their files are no longer as they were, so they were not made: " + err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	a.result, a.effect, a.transaction = &held.Held.Result, tool.Effect{Changes: changes}, transaction
	return a.postHooks(ctx)
}
