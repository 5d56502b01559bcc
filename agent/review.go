package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
)

// trial describes the call's transaction for [run.judge].
func (a *attempt) trial() trial {
	watchesAll := a.transaction.Scope != host.Files
	return trial{Transaction: a.transaction, action: guard.Action{Call: a.call}, foreseen: a.foreseen, amidJobs: watchesAll && a.run.watching()}
}

// review has what the call really changed judged, and makes the result say what became of it.
func (a *attempt) review(ctx context.Context) error {
	if a.transaction == nil {
		return a.takeItsWord(ctx)
	}
	watchErr := a.run.watchBackground(ctx) // the call may have left a job
	t := a.trial()
	t.canWait = a.session().inFlight(a.key).Started
	judged, err := a.run.judge(a.admitted, t)
	switch err = errors.Join(err, watchErr); {
	case judged.question != nil:
		pause := a.pause(a.waiting(ctx, judged.action, *judged.question), &heldChanges{Token: t.Token, Result: *a.result})
		a.result = nil
		return cmp.Or(err, error(pause))
	case judged.reverted != "":
		hook.Warn(ctx, "%s: %s\n(redo brings the changes back)", a.call.Name, judged.reverted)
		a.forbid(judged.reverted + "\n\nIts output, from before the revert:\n" + text.Ends(a.result.Text(), refusalLimit/2))
		return err
	}
	for _, warning := range judged.warnings {
		if !slices.Contains(a.notes, warning) {
			a.notes = append(a.notes, warning)
		}
	}
	if !judged.asPlanned || len(a.effect.Changes) == 0 {
		a.effect.Changes = judged.kept
	}
	a.edited = len(judged.kept) > 0
	return err
}

// takeItsWord counts the previewed changes. With no workspace, the tool's word is all there is.
func (a *attempt) takeItsWord(ctx context.Context) error {
	if a.result.Failed {
		return nil
	}
	changes := ledger.AllFromTool(a.effect.Changes)
	return work.From(ctx).Ledger(ctx).Add("", changes, changes)
}

// reviewPaused judges what a call changed before something inside it paused. If that may not stay, the call is over.
// Otherwise it is suspended, and no longer counts as one that a crash could have cut short.
func (a *attempt) reviewPaused(ctx context.Context) error {
	if a.transaction != nil {
		judged, err := a.run.judge(a.admitted, a.trial())
		if err != nil {
			return err
		}
		if judged.reverted != "" {
			hook.Warn(ctx, "%s: %s\n(redo brings the changes back)", a.call.Name, judged.reverted)
			a.forbid(judged.reverted)
			return nil
		}
	}
	a.session().updateFlight(a.key, func(f *flight) { f.Started, f.Token, f.Suspended = false, "", true })
	return a.session().pauseError()
}

// count adds a command that ran to the session's totals.
func (a *attempt) count(ctx context.Context) error {
	command := a.effect.Command
	if command == nil {
		return nil
	}
	account := work.From(ctx).Ledger(ctx)
	changedAfterTests := a.edited && command.MoreAfterTest
	if command.Test && !a.result.Failed && !changedAfterTests {
		return errors.Join(account.CountCommand(), account.MarkTested())
	}
	return account.CountCommand()
}
