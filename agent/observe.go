package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Observe runs work that may change the workspace outside any tool call, as a quality gate does. Its changes are
// recorded and judged like a call's, under the name label.
//
// Failure is work's own error, or says that its changes were refused by a guardrail or an approver, and reverted.
// Err is a fault that must stop the run, such as [workspace.ErrJournal].
func Observe(ctx context.Context, label string, work func(context.Context) error) (failure, err error) {
	ws := workspace.From(ctx)
	if ws == nil || ws.IsDryRun() {
		return work(ctx), nil
	}
	observation, err := ws.Observe(ctx, label)
	if err != nil {
		return nil, err
	}
	failure = func() (err error) {
		defer recoverTo(&err, label)
		return work(ctx)
	}()
	changes, err := observation.Finish(ctx)
	if err != nil {
		return failure, err
	}
	action := observed(tool.Call{Name: label, Args: []byte("{}")}, changes)
	refusal := ""
	if len(changes) > 0 {
		verdict, _ := guard.Check(ctx, action)
		refusal = refusalOf(ctx, action, verdict)
	}
	if refusal == "" {
		return failure, observation.Keep(ctx)
	}
	if r := currentRun(ctx); r.watching() {
		return failure, r.block(ctx, observation, action, refusal)
	}
	reverted, err := observation.Revert(ctx)
	return errors.Join(errors.New(revertedText(refusal, reverted)), failure), err
}

func observed(call tool.Call, changes []tool.Change) guard.Action {
	return guard.Action{Call: call, Effect: tool.Effect{Changes: changes}, Observed: true}
}

// refusalOf returns why observed changes may not stay, or "". It asks the approver if the verdict says so.
func refusalOf(ctx context.Context, action guard.Action, verdict guard.Verdict) string {
	switch approve := guard.ApproverFrom(ctx); {
	case verdict.Decision == guard.Allow:
		return ""
	case verdict.Decision == guard.Deny:
		return "Refused by a guardrail. " + verdict.String()
	case approve == nil:
		return "The changes need approval (" + verdict.String() + "), and nobody is there to give it"
	default:
		if err := consult(ctx, approve, action, verdict); err != nil {
			return strings.TrimSpace("The changes were not approved. " + err.Error())
		}
		return ""
	}
}

func revertedText(refusal string, reverted workspace.Checkpoint) string {
	const shown = 1000 // bytes of names
	gone := slices.DeleteFunc(reverted.Files, func(name string) bool { return slices.Contains(reverted.Left, name) })
	report := strings.TrimSuffix(refusal, ".") + "."
	if len(gone) > 0 {
		report += "\nIt ran, and what it changed has been reverted: " + text.Ends(strings.Join(gone, ", "), shown)
	}
	if len(reverted.Left) > 0 {
		report += "\nThese are secret or too large to revert, so tell the user that they changed: " + text.Ends(strings.Join(reverted.Left, ", "), shown)
	}
	return report
}

// observe begins to watch what the call may change. It returns nil where there is nothing to watch.
func (a *attempt) observe(ctx context.Context) (*workspace.Observation, error) {
	ws := workspace.From(ctx)
	switch e := a.effect; {
	case ws == nil:
		return nil, nil
	case e.Opaque || e.Command != nil:
		return ws.Observe(ctx, a.label())
	default:
		return ws.ObservePlanned(ctx, a.label(), e.Changes)
	}
}

// label names the call in its checkpoint.
func (a *attempt) label() string {
	const shown = 80 // bytes
	if c := a.effect.Command; c != nil {
		return text.Head(text.Line(redact.From(a.admitted).Mask(c.Line)), shown)
	}
	return a.call.Name
}

// review judges what the call really changed, and keeps it, reverts it or holds it for approval.
func (a *attempt) review(ctx context.Context, observation *workspace.Observation) error {
	if observation == nil {
		if a.result.Failed {
			return nil
		}
		return ledger.Open(ctx, "", false).Add(ledger.PlannedAll(a.effect.Changes)) // with no workspace, the tool's word is all there is
	}
	watchErr := a.run.watchBackground(ctx) // the call may have left a job
	changes, err := observation.Finish(ctx)
	if err != nil {
		return err
	}
	if !a.asPreviewed(changes) {
		action := observed(a.call, changes)
		verdict, warnings := guard.Check(a.admitted, action)
		amidJobs := a.run.watching() && (a.effect.Command != nil || a.effect.Opaque)
		if verdict.Decision == guard.Ask && guard.ApproverFrom(ctx) == nil && !amidJobs && a.session().inFlight(a.call.ID).Started {
			return a.holdForApproval(ctx, observation, action, verdict)
		}
		if refusal := refusalOf(ctx, action, verdict); refusal != "" && amidJobs {
			return a.run.block(ctx, observation, action, refusal)
		} else if refusal != "" {
			return a.revert(ctx, observation, refusal)
		}
		for _, warning := range warnings {
			if !slices.Contains(a.notes, warning) {
				a.notes = append(a.notes, warning)
			}
		}
		a.effect.Changes = changes
	}
	a.edited = len(changes) > 0
	return errors.Join(observation.Keep(ctx), watchErr)
}

// asPreviewed reports whether the guardrails have seen all of these changes already.
func (a *attempt) asPreviewed(changes []tool.Change) bool {
	previewed := make(map[string]tool.Change, len(a.effect.Changes))
	for _, change := range a.effect.Changes {
		previewed[change.Path] = change
	}
	return !slices.ContainsFunc(changes, func(c tool.Change) bool {
		p, ok := previewed[c.Path]
		return !ok || p.Op != c.Op || c.Op != tool.Delete && !bytes.Equal(p.After, c.After)
	})
}

func (a *attempt) revert(ctx context.Context, observation *workspace.Observation, refusal string) error {
	reverted, err := observation.Revert(ctx)
	if err != nil {
		return fmt.Errorf("%w: %s, and the changes could not be reverted: %w", ErrBlocked, refusal, err)
	}
	report := revertedText(refusal, reverted)
	hook.Warn(ctx, "%s: %s\n(redo brings the changes back)", a.call.Name, report)
	output := a.result.Text()
	if c := a.effect.Command; c != nil && strings.Contains(c.Line, "git ") {
		report += "\ngit's index, commits and branches are not reverted: check git status."
	}
	a.forbid(report + "\n\nIts output, from before the revert:\n" + text.Ends(output, refusalLimit/2))
	return nil
}

// holdForApproval takes the changes back and pauses the run. Nothing that needs approval stays on disk meanwhile.
func (a *attempt) holdForApproval(ctx context.Context, observation *workspace.Observation, action guard.Action, why guard.Verdict) error {
	name, err := observation.Hold(ctx)
	if err != nil {
		return fmt.Errorf("%w: the changes need approval, and could not be removed from disk until then: %w", ErrBlocked, err)
	}
	pause := newPause(ctx, a.digest(action), action, why)
	a.session().hold(flight{CallID: a.call.ID, Pause: pause, Held: &heldChanges{Name: name, Result: *a.result}})
	return pause
}

// heldChanges is a call that has run, and whose changes wait for approval.
type heldChanges struct {
	Name   string      `json:"name"`
	Result tool.Result `json:"result"`
}

// resumeHeld settles a call whose changes were held back. The call itself is not run again.
func (a *attempt) resumeHeld(ctx context.Context, held held) error {
	refusal := ""
	switch {
	case a.result != nil:
		refusal = "The changes needed approval, and the user sent a new message instead of approving them"
	case held.Ruling != nil && !held.Ruling.Approved:
		refusal = strings.TrimSpace("The changes were not approved. " + held.Ruling.Reason)
	case held.Ruling == nil && guard.ApproverFrom(ctx) == nil:
		return held.Pause
	case held.Ruling == nil:
		refusal = refusalOf(ctx, observed(a.call, held.Pause.Effect.Changes), guard.Verdict{Decision: guard.Ask, Reason: held.Pause.Reason})
	}
	ws := workspace.From(ctx)
	if refusal != "" || ws == nil {
		a.forbid(revertedText(refusal, workspace.Checkpoint{Files: held.Pause.Effect.Writes()}))
		return nil
	}
	changes, err := ws.Release(ctx, held.Held.Name)
	if _, conflict := errors.AsType[*workspace.ConflictError](err); conflict {
		a.refuse("The changes were approved, but their files are no longer as they were, so they were not made: " + err.Error())
		return nil
	} else if err != nil {
		return err
	}
	a.result, a.effect = &held.Held.Result, tool.Effect{Changes: changes}
	a.postHooks(ctx)
	return nil
}

// count adds a command that ran to the session's totals.
func (a *attempt) count(ctx context.Context) error {
	command := a.effect.Command
	if command == nil {
		return nil
	}
	account := ledger.Open(ctx, folderOf(ctx), false)
	tested := command.Test && !a.result.Failed
	if i := strings.LastIndex(command.Line, "&&"); tested && a.edited && i >= 0 { // the changes may have come after the tests
		tested = shellscan.Command(ctx, tool.Command{Line: command.Line[i+2:], Dir: command.Dir}, nil).Test
	}
	if tested {
		return errors.Join(account.CountCommand(), account.MarkTested())
	}
	return account.CountCommand()
}

func folderOf(ctx context.Context) string {
	if ws := workspace.From(ctx); ws != nil {
		return ws.Dir()
	}
	return ""
}

// recover brings the session up to date with its workspace, once a run.
func (r *run) recover(ctx context.Context) error {
	ws := workspace.From(ctx)
	if ws == nil || r.owner.recovered.Swap(true) {
		return nil
	}
	ledger.SetHome(r.session.state.ForWorkspace(), ws.Dir())
	return ws.Recover(ctx)
}
