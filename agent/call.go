package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/scope"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/tally"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	refusalLimit    = 8000 // bytes: an error may quote a huge argument
	interruptedText = "This call was interrupted, and may have run in part. It was not run again: check the present state before you repeat it."
)

// Call runs one tool call under the guardrails, hooks and workspace in ctx. It needs no model turn.
// The order is: check the arguments, preview, guardrails, pre-hooks, guardrails again if a hook rewrote the call,
// approval, checkpoint, run, post-hooks.
//
// A refusal, bad arguments and the tool's own error or panic are all a result that is Failed, for the model to read.
// The error is for what stops a run: a [*Pause], a cancelled context or a failed save.
func Call(ctx context.Context, t tool.Tool, call tool.Call) (tool.Result, error) {
	if state.From(ctx) == nil {
		ctx = NewSession().Context(ctx)
	}
	spec := t.Spec()
	call.Name = cmp.Or(call.Name, spec.Name)
	a := attempt{run: currentRun(ctx), tool: t, spec: &spec, call: normalizeArgs(call)}
	if err := a.session().bindMode(workspace.From(ctx), true); err != nil {
		return tool.Result{}, err
	}
	if err := a.admit(ctx); err != nil {
		return tool.Result{}, err
	}
	if err := a.execute(ctx); err != nil {
		return tool.Result{}, err
	}
	return *a.finish(ctx), nil
}

// An attempt takes one call from its arguments to its result: admit, execute, finish.
// Only execute may overlap with other attempts.
type attempt struct {
	run  *run // nil outside a run
	tool tool.Tool
	spec *tool.Spec
	call tool.Call

	effect    tool.Effect
	simulated bool
	notes     []string
	result    *tool.Result // set early by a refusal
	took      time.Duration
}

func (a *attempt) refuse(why string) {
	a.result = &tool.Result{Parts: []tool.Part{{Text: text.Ends(why, refusalLimit)}}, Failed: true}
}

// admit decides whether the call may run, and refuses it if not.
func (a *attempt) admit(ctx context.Context) error {
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	if a.result != nil {
		return nil
	}
	held := a.session().inFlight(a.call.ID)
	switch {
	case held.Started:
		a.refuse(interruptedText)
		return nil
	case held.Ruling != nil && !held.Ruling.Approved:
		a.refuse(declined(held.Ruling.Reason))
		return nil
	}

	verdict, warnings := a.judge(ctx)
	if a.result == nil && !a.simulated && a.preHooks(ctx) {
		verdict, warnings = a.judge(ctx)
	}
	a.notes = append(a.notes, warnings...)
	if held.Pause != nil && verdict.Decision == guard.Allow { // a pause holds even for an agent that lacks its guardrail
		verdict = guard.Verdict{Decision: guard.Ask, Reason: held.Pause.Reason}
	}
	if a.result == nil && verdict.Decision == guard.Ask && !isDryRun(ctx) {
		if err := a.seekApproval(ctx, verdict, held); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	return nil
}

// judge checks the arguments, previews the call and asks the guardrails.
func (a *attempt) judge(ctx context.Context) (guard.Verdict, []string) {
	err := a.preview(ctx)
	e := a.effect
	if err != nil && len(e.Reads) == 0 {
		a.refuse(err.Error())
		return guard.Verdict{}, nil
	}
	a.simulated = isDryRun(ctx) && (!e.ReadOnly() || e.Command != nil || e.URL != "" || e.Confirm != "")
	verdict, warnings := guard.Check(ctx, guard.Action{Call: a.call, Effect: e})
	switch {
	case verdict.Decision == guard.Deny:
		a.refuse(strings.TrimSpace("Refused by a guardrail. " + verdict.String()))
	case err != nil && verdict.Decision == guard.Ask:
		a.refuse("The call does not fit " + strings.Join(e.Reads, ", ") + ", so nothing was changed. Read it, and try again.")
	case err != nil:
		a.refuse(err.Error())
	}
	return verdict, warnings
}

func (a *attempt) preview(ctx context.Context) (err error) {
	defer recoverTo(&err, "tool")
	a.effect = tool.Effect{}
	if a.call.Malformed != "" {
		return fmt.Errorf("the arguments are not a complete JSON object, so nothing was run: %s", a.call.Malformed)
	}
	if err := a.spec.Schema.Validate(a.call.Args); err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", a.spec.Name, err)
	}
	e := &a.effect
	if a.spec.Preview != nil {
		*e, err = a.spec.Preview(ctx, a.call)
	}
	e.Confirm = cmp.Or(e.Confirm, a.spec.Confirm)
	onlyReads := e.Reads != nil && e.URL == "" && e.Confirm == ""
	e.Opaque = e.Opaque || !a.spec.ReadOnly && len(e.Changes) == 0 && e.Command == nil && !onlyReads
	return err
}

// preHooks reports whether a hook rewrote the arguments.
func (a *attempt) preHooks(ctx context.Context) (rewritten bool) {
	hooks := hook.From(ctx)
	if !hooks.Hears(hook.PreToolUse) {
		return false
	}
	call := a.call
	call.Args = slices.Clone(call.Args) // the history keeps what the model sent
	event := &hook.Event{Kind: hook.PreToolUse, Tool: a.spec, Call: &call, Effect: &a.effect}
	err := hooks.Handle(ctx, event)
	a.notes = event.Notes
	if err != nil {
		a.refuse("Blocked by a hook: " + err.Error())
		return false
	}
	if slices.Equal(event.Call.Args, a.call.Args) {
		return false
	}
	a.call.Args = event.Call.Args
	a.call = normalizeArgs(a.call)
	return true
}

// execute runs an admitted call, between its checkpoint and its post-hooks.
func (a *attempt) execute(ctx context.Context) error {
	if a.result != nil {
		return nil
	}
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	changing := !a.effect.ReadOnly() && !a.simulated
	if changing {
		if err := a.markStarted(ctx); err != nil {
			return err
		}
	}
	if ws := workspace.From(ctx); ws != nil && len(a.effect.Changes) > 0 {
		finish, err := ws.Track(ctx, a.call.Name, a.effect.Changes)
		if err != nil {
			a.refuse("Nothing was changed, as no checkpoint could be made: " + err.Error())
			return nil
		}
		defer func() {
			if err := finish(); err != nil {
				hook.Warn(ctx, "the checkpoint of %s is incomplete: %v", a.call.Name, err)
			}
		}()
	}

	a.emit(ctx, hook.ToolStart)
	began := time.Now()
	result, err := a.invoke(ctx)
	a.took = time.Since(began)
	switch pause, paused := errors.AsType[*Pause](err); {
	case paused && pause == a.session().Paused():
		return pause
	case ctx.Err() != nil && (err != nil || result.Failed) && !changing:
		return interruption(ctx) // nothing happened that a resume cannot take up again
	case ctx.Err() != nil && err != nil:
		a.refuse(interruptedText)
	case err != nil:
		a.refuse(err.Error())
	default:
		a.result = &result
	}
	a.afterRun(ctx)
	return nil
}

// markStarted stores that the call began, so that after a crash it is reported and not run a second time.
func (a *attempt) markStarted(ctx context.Context) error {
	before, held := a.session().hold(flight{CallID: a.call.ID, Started: true})
	err := a.run.save(ctx)
	if err != nil && held {
		before.CallID = a.call.ID
		a.session().hold(before)
	}
	return err
}

func (a *attempt) invoke(ctx context.Context) (result tool.Result, err error) {
	defer recoverTo(&err, "tool")
	if a.simulated {
		return simulate(ctx, a.call, a.effect)
	}
	if !a.spec.ReadOnly {
		ctx = scope.WithCall(ctx, &scope.Call[tool.Effect]{Name: a.spec.Name, Args: a.call.Args, Effect: a.effect})
	}
	return a.tool.Call(ctx, a.call)
}

func (a *attempt) afterRun(ctx context.Context) {
	happened := a.effect
	if a.simulated {
		happened.Command = nil
	}
	if err := tally.Count(ctx, happened, !a.result.Failed); err != nil {
		hook.Warn(ctx, "%s was not counted: %v", a.call.Name, err)
	}
	if a.simulated {
		return
	}
	a.result.CallID, a.result.Name = a.call.ID, a.call.Name
	event := a.event(hook.PostToolUse)
	hook.Emit(ctx, event)
	a.result, a.notes = cmp.Or(event.Result, a.result), append(a.notes, event.Notes...)
}

// finish completes the result and announces it.
func (a *attempt) finish(ctx context.Context) *tool.Result {
	result := a.result
	result.CallID, result.Name = a.call.ID, a.call.Name
	for _, note := range a.notes {
		result.Parts = append(slices.Clip(result.Parts), tool.Part{Text: note})
	}
	a.emit(ctx, hook.ToolResult)
	return result
}

func (a *attempt) emit(ctx context.Context, kind hook.Kind) {
	if hook.From(ctx).Hears(kind) {
		hook.Emit(ctx, a.event(kind))
	}
}

func (a *attempt) event(kind hook.Kind) *hook.Event {
	return &hook.Event{Kind: kind, Tool: a.spec, Call: &a.call, Effect: &a.effect, Result: a.result, Duration: a.took}
}

// session returns the session whose open call this is, or nil.
func (a *attempt) session() *Session {
	if a.run == nil {
		return nil
	}
	return a.run.session
}

func recoverTo(err *error, who string) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("the %s panicked: %v", who, p)
	}
}

func isDryRun(ctx context.Context) bool {
	ws := workspace.From(ctx)
	return ws != nil && ws.IsDryRun()
}

// simulate stands in for a tool in a dry run. The tool is not called, as it might write past the overlay.
func simulate(ctx context.Context, call tool.Call, effect tool.Effect) (tool.Result, error) {
	if len(effect.Changes) == 0 {
		return tool.Text("[DRY-RUN] " + call.Name + " was not run, so there is no output. Do not claim a result from it."), nil
	}
	if err := workspace.From(ctx).Apply(ctx, effect.Changes); err != nil {
		return tool.Result{}, err
	}
	done := make([]string, len(effect.Changes))
	for i, change := range effect.Changes {
		done[i] = string(change.Op) + " " + change.Path
	}
	return tool.Text("[DRY-RUN] Simulated: " + strings.Join(done, ", ") + ". Later reads see this."), nil
}
