package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A trial is a transaction whose work is over, and what is known of that work.
type trial struct {
	*work.Transaction
	// action has the call that did the work, or else its cause.
	action guard.Action
	// foreseen is what the guardrails were told and what they asked before the work ran.
	foreseen foreseen
	// amidJobs says that a job lived meanwhile. The changes may then be the user's, so they are never reverted.
	amidJobs bool
	// canWait says that the run can pause until someone approves the changes.
	canWait bool
	// repeated says that the work only repeats what was kept before a pause, so none of it stays.
	repeated bool
}

// foreseen is stored with a call in flight, so that no question is asked twice after a crash.
type foreseen struct {
	Writes []string `json:"writes,omitempty"`
	Asked  []string `json:"asked,omitempty"`
}

// settled returns the questions that need no second answer. One about some files does not settle the same about others.
func (f foreseen) settled(changes []tool.Change) []string {
	isOther := func(change tool.Change) bool { return !slices.Contains(f.Writes, change.Path) }
	if len(f.Writes) > 0 && slices.ContainsFunc(changes, isOther) {
		return nil
	}
	return f.Asked
}

// A sentence is what became of a trial's changes.
type sentence struct {
	// kept holds the changes, if they stay. AsPlanned says that they are those that the call previewed.
	kept      []tool.Change
	asPlanned bool
	warnings  []string
	// reverted tells the model why the changes were taken back, if they were.
	reverted string
	// lost says that they went with their workspace.
	lost bool
	// question is set if the changes are held until someone approves them. Action is what that is about.
	question *guard.Verdict
	action   guard.Action
}

// judge ends a transaction, and keeps, reverts or holds what it changed. All changes come this way, whether a call,
// a gate, a job, a pause or a crash ended their transaction. An error must stop the run. The run may be nil.
func (r *run) judge(ctx context.Context, t trial) (sentence, error) {
	found, storeErr := t.End(ctx)
	if found == nil {
		return sentence{}, storeErr
	}
	if found.Lost {
		return sentence{reverted: lostText, lost: true}, errors.Join(storeErr, t.Keep(ctx)) // there is nothing in it
	}
	if t.repeated {
		if _, err := t.Revert(ctx); err == nil { // or there was nothing to take back, or it must be judged after all
			return sentence{}, storeErr
		}
	}
	action := t.action
	action.Effect, action.Observed = tool.Effect{Changes: found.Judged}, true
	verdict, warnings := t.hear(ctx, action, found)
	if verdict.Decision == guard.Ask && t.canWait && !t.amidJobs && guard.ApproverFrom(ctx) == nil {
		if err := t.Hold(ctx); err != nil {
			err = fmt.Errorf("%w: the changes need approval, and could not be removed from disk until then: %w", ErrBlocked, err)
			return sentence{}, errors.Join(err, storeErr, t.KeepBreach(ctx))
		}
		return sentence{question: &verdict, action: action}, storeErr
	}
	refusal := refusalOf(ctx, action, verdict)
	if refusal == "" {
		return sentence{kept: found.Changes, asPlanned: found.AsPlanned, warnings: warnings}, errors.Join(storeErr, t.Keep(ctx))
	}
	if t.amidJobs && harmToGit(found) == "" {
		return sentence{}, errors.Join(r.block(ctx, action, refusal), storeErr, t.KeepBreach(ctx))
	}
	reverted, err := t.Revert(ctx)
	if err != nil {
		err = fmt.Errorf("%w: %s, and the changes could not be reverted: %w", ErrBlocked, strings.TrimSuffix(refusal, "."), err)
		return sentence{}, errors.Join(err, storeErr, t.KeepBreach(ctx))
	}
	return sentence{reverted: revertedText(refusal, reverted)}, storeErr
}

// hear asks the guardrails, unless they have seen all of the changes already.
func (t trial) hear(ctx context.Context, action guard.Action, found *work.Findings) (guard.Verdict, []string) {
	if harm := harmToGit(found); harm != "" {
		return guard.Verdict{Rule: "git", Reason: harm}, nil
	}
	if found.AsPlanned {
		return guard.Verdict{Decision: guard.Allow}, nil
	}
	hearing := &runinfo.Hearing{Settled: t.foreseen.settled(found.Judged)}
	return guard.Check(runinfo.WithHearing(ctx, hearing), action)
}

const lostText = "The workspace was lost during this call, and a new copy has taken its place. " +
	"Whatever the call had changed in it is gone. It was not run again."

const strandedText = "git could not write %s, which commands may not change, and its next commit would have lost what is there. " +
	"Leave those files out of the git command, or ask the user to run it"

const damagedText = "The command damaged git's own files: %s. Keep it out of .git, as with git grep or git ls-files"

// harmToGit returns why the changes would leave a repository in a wrong state, or "".
func harmToGit(found *work.Findings) string {
	switch {
	case len(found.Damaged) > 0:
		return fmt.Sprintf(damagedText, listNames(found.Damaged))
	case len(found.Stranded) > 0:
		return fmt.Sprintf(strandedText, listNames(found.Stranded))
	}
	return ""
}

// refusalOf returns why observed changes may not stay, or "". It asks the approver if the verdict says so.
func refusalOf(ctx context.Context, action guard.Action, verdict guard.Verdict) string {
	approve := guard.ApproverFrom(ctx)
	switch {
	case verdict.Decision == guard.Allow:
		return ""
	case verdict.Decision == guard.Deny:
		return "Refused by a guardrail. " + verdict.String()
	case approve == nil:
		return "The changes need approval (" + verdict.String() + "), and nobody is there to give it"
	}
	if err := consult(ctx, approve, action, verdict); err != nil {
		return strings.TrimSpace("The changes were not approved. " + err.Error())
	}
	return ""
}

func revertedText(refusal string, reverted work.Reverted) string {
	report := strings.TrimSuffix(refusal, ".") + "."
	if len(reverted.Names) > 0 {
		report += "\nIt ran, and what it changed has been reverted: " + listNames(reverted.Names)
	}
	if len(reverted.Left) > 0 {
		report += "\nThese are secret or too large to revert, so tell the user that they changed: " + listNames(reverted.Left)
	}
	return report
}

func listNames(names []string) string {
	const shown = 1000 // bytes
	return text.Ends(strings.Join(names, ", "), shown)
}
