package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/hide"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/picture"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	refusalLimit    = 8000 // bytes: an error may quote a huge argument
	interruptedText = "This call was interrupted, and may have run in part. It was not run again: check the present state before you repeat it."
)

// Call runs one tool call under the guardrails, hooks and workspace in ctx. It needs no model.
// The order is: check the arguments, preview, guardrails, pre-hooks, guardrails again if a hook rewrote the call,
// approval, run, guardrails again on what really changed, post-hooks.
//
// A refusal, bad arguments and the tool's own error or panic are all a result that is Failed, for the model to read.
// The error is for what stops a run: a [*Pause], [tool.ErrFatal], a cancelled context, or a failure to write the session
// or the journal.
func Call(ctx context.Context, t tool.Tool, call tool.Call) (tool.Result, error) {
	if state.From(ctx) == nil {
		ctx = NewSession().Context(ctx)
	}
	spec := t.Spec()
	call.Name = cmp.Or(call.Name, spec.Name)
	a := &attempt{run: currentRun(ctx), tool: t, spec: &spec, call: normalizeArgs(call)}
	s := a.session()
	if err := s.bindMode(workspace.From(ctx), true); err != nil {
		return tool.Result{}, err
	}
	if around := invocationIn(ctx); around != nil {
		return around.call(ctx, a)
	}
	if s != nil && slices.ContainsFunc(s.OpenCalls(), func(open tool.Call) bool { return open.ID == call.ID }) {
		a.key = call.ID
	}
	return a.do(ctx)
}

func (a *attempt) do(ctx context.Context) (tool.Result, error) {
	if err := a.admit(ctx); err != nil {
		return tool.Result{}, err
	}
	if err := a.execute(ctx); err != nil {
		return tool.Result{}, err
	}
	return *a.finish(ctx), a.fatal
}

// An attempt takes one call from its arguments to its result: admit, execute, finish.
// Only execute may overlap with other attempts.
type attempt struct {
	run  *run // nil outside a run
	tool tool.Tool
	spec *tool.Spec
	call tool.Call
	key  string // of its flight. It is empty for a call that belongs to no step, and so cannot be resumed

	future      context.Context // what it is previewed in, if that is not the present
	rules       []string        // that ask for approval
	hookAsks    string          // why a hook wants approval
	suspended   bool            // its tool has been called before
	admitted    context.Context // what the guardrails have the call run in
	glance      *host.Glance    // lasts from the preview until files may change
	effect      tool.Effect
	simulated   bool
	foreseen    foreseen
	transaction *work.Transaction // nil unless it is observed
	edited      bool              // it ran, and its changes were kept
	notes       []string
	result      *tool.Result // set early by a refusal
	took        time.Duration
	err, fatal  error // the tool's, and the same if it ends the run
	stop        error // why it has no result
	finished    bool  // in an earlier run
}

func (a *attempt) refuse(why string) {
	a.result = &tool.Result{Parts: []tool.Part{{Text: text.Ends(why, refusalLimit)}}, Failed: true}
}

// forbid refuses a call because of a rule or a person, and not because it is faulty.
func (a *attempt) forbid(why string) {
	a.refuse(why)
	a.result.Refused = true
}

// fail refuses a call with an error, which may be that of a rule, as for a path outside the workspace.
func (a *attempt) fail(err error) {
	a.refuse(err.Error())
	a.err = err
	a.result.Refused = errors.Is(err, fs.ErrPermission)
}

// admit decides whether the call may run, and refuses it if not.
func (a *attempt) admit(ctx context.Context) error {
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	if a.run.onErrand() {
		return runinfo.ErrErrand
	}
	a.dispatch()
	s := a.session()
	held := s.inFlight(a.key)
	stillWaits := held.Suspended && s.anyWithin(a.key, flight.waits) && !s.anyWithin(a.key, flight.hasNews)
	s.hearRuling(ctx, held)
	a.takeEdit(held)
	switch {
	case held.Result != nil:
		a.result, a.finished = held.Result, true
		return nil
	case held.Started, a.result != nil && held.wasCalled() && (a.spec == nil || !a.spec.ReadOnly): // whatever else speaks against the call, the model must learn that it may have run
		a.refuse(interruptedText)
		return nil
	case held.Held != nil:
		return a.resumeHeld(ctx, held)
	case a.result != nil:
		return nil
	case held.Ruling != nil && !held.Ruling.Approved:
		a.forbid(declined(held.Ruling.Reason))
		return nil
	case stillWaits && guard.ApproverFrom(ctx) == nil:
		return s.pauseError()
	}
	a.suspended = held.Suspended
	if err := work.From(ctx).Ready(ctx); err != nil {
		return endOfWorkspace(ctx, err)
	}

	verdict, warnings := a.check(ctx)
	if a.result == nil && !a.simulated && a.preHooks(ctx) {
		verdict, warnings = a.check(ctx)
	}
	a.notes = append(a.notes, warnings...)
	if a.hookAsks != "" && a.result == nil {
		verdict, a.rules = guard.Verdict{Decision: guard.Ask, Rule: "hook", Reason: withQuestion(a.hookAsks, verdict)}, append(a.rules, "hook")
	}
	if held.Pause != nil && verdict.Decision == guard.Allow { // a pause holds even for an agent that lacks its guardrail
		verdict = guard.Verdict{Decision: guard.Ask, Reason: held.Pause.Reason}
	}
	if a.result == nil && verdict.Decision == guard.Ask && !workspace.From(ctx).IsDryRun() {
		a.glance.End() // a person may take long
		if err := a.seekApproval(ctx, verdict, held); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	return nil
}

// endOfWorkspace is the error that stops a run whose workspace is gone for good.
func endOfWorkspace(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	return err
}

// withQuestion adds to a hook's question the one that the guardrails had, as one answer settles both.
func withQuestion(question string, other guard.Verdict) string {
	if other.Decision != guard.Ask {
		return question
	}
	return question + "; " + other.Reason
}

// takeEdit gives the call the arguments that an approval has put in place of the model's.
func (a *attempt) takeEdit(held flight) {
	if held.Args != nil && a.result == nil {
		a.call.Args = held.Args
		a.notes = append(a.notes, "The user changed the arguments of this call to: "+text.Ends(string(held.Args), refusalLimit))
	}
}

// dispatch replaces a call of a [tool.Dispatcher] with the call that it stands for.
func (a *attempt) dispatch() {
	if a.result != nil || a.call.Malformed != "" {
		return
	}
	dispatcher, ok := unwrap.As[tool.Dispatcher](a.tool)
	if !ok {
		return
	}
	if err := a.becomeInner(dispatcher); err != nil {
		a.refuse(err.Error())
	}
}

func (a *attempt) becomeInner(dispatcher tool.Dispatcher) (err error) {
	defer recoverTo(&err, "tool")
	inner, call, err := dispatcher.Dispatch(a.call)
	if err != nil {
		return err
	}
	a.tool, a.spec = inner, new(inner.Spec())
	a.call = normalizeArgs(tool.Call{ID: a.call.ID, Name: a.spec.Name, Args: call.Args})
	return nil
}

// check checks the arguments, previews the call and asks the guardrails.
func (a *attempt) check(ctx context.Context) (guard.Verdict, []string) {
	a.glance.End()
	ctx, a.glance = work.From(ctx).Glance(ctx)
	err := a.preview(a.glance.Context(cmp.Or(a.future, ctx)))
	e := a.effect
	if err != nil && len(e.Reads) == 0 {
		a.fail(err)
		return guard.Verdict{}, nil
	}
	a.simulated = work.From(ctx).Simulated(e)
	verdict, warnings := a.hear(ctx)
	switch {
	case verdict.Decision == guard.Deny:
		a.forbid(strings.TrimSpace("Refused by a guardrail. " + verdict.String()))
	case err != nil && verdict.Decision == guard.Ask:
		a.refuse(a.call.Name + " failed, and changed nothing. The reason would quote " + strings.Join(e.Reads, ", ") + ", which needs approval to read. Read it, and try again.")
	case err != nil:
		a.fail(err)
	}
	return verdict, warnings
}

// hear asks the guardrails, and notes what they asked and what they want hidden from the call.
func (a *attempt) hear(ctx context.Context) (guard.Verdict, []string) {
	hearing := &runinfo.Hearing{}
	verdict, warnings := guard.Check(runinfo.WithHearing(ctx, hearing), guard.Action{Call: a.call, Effect: a.effect})
	a.admitted, a.foreseen = ctx, foreseen{}
	hearing.Update(func() {
		a.rules = hearing.Rules
		if a.effect.Confirm != "" {
			a.rules = append(a.rules, "the tool itself")
		}
		for _, restrict := range hearing.Restrict {
			a.admitted = restrict(a.admitted)
		}
		if len(hearing.Asked) > 0 {
			a.foreseen = foreseen{Writes: a.effect.Writes(), Asked: hearing.Asked}
		}
	})
	return verdict, warnings
}

func (a *attempt) preview(ctx context.Context) (err error) {
	defer recoverTo(&err, "tool")
	a.effect = tool.Effect{}
	if a.call.Malformed != "" {
		return fmt.Errorf("the arguments are not a complete JSON object, so nothing was run: %s", a.call.Malformed)
	}
	if a.call.Args, err = a.spec.Schema.Accept(a.call.Args); err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", a.spec.Name, err)
	}
	if err := a.refuseStub(); err != nil {
		return err
	}
	e := &a.effect
	if a.spec.Preview != nil {
		*e, err = a.spec.Preview(ctx, a.call)
	}
	e.Confirm = cmp.Or(e.Confirm, a.spec.Confirm)
	onlyReads := (len(e.Reads) > 0 || a.spec.Delegates) && e.URL == "" && e.Confirm == ""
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
	a.notes, a.hookAsks = append(a.notes, event.Notes...), event.Ask
	if err != nil {
		a.forbid("Blocked by a hook: " + err.Error())
		return false
	}
	if slices.Equal(event.Call.Args, a.call.Args) {
		return false
	}
	a.call.Args = event.Call.Args
	a.call = normalizeArgs(a.call)
	return true
}

// finish completes the result and announces it.
func (a *attempt) finish(ctx context.Context) *tool.Result {
	result := a.result
	if a.finished {
		return result
	}
	result.CallID, result.Name = a.call.ID, a.call.Name
	result.Poll = result.Poll || a.spec != nil && a.spec.Polls && !result.Failed
	if len(result.Data) > 0 && !json.Valid(result.Data) { // or the session could never be saved again
		hook.Warn(ctx, "the data that %s returned is not JSON, and was dropped", a.call.Name)
		result.Data = nil
	}
	result.Data = hide.JSON(redact.From(ctx), result.Data)
	result.Parts = picture.FitAll(result.Parts)
	for _, note := range a.notes {
		result.Parts = append(slices.Clip(result.Parts), tool.Part{Text: note, Lasting: true})
	}
	result.Parts, _ = redact.From(ctx).MaskParts(result.Parts)
	if result.Refused {
		a.passRefusalUp(ctx)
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
	return &hook.Event{Kind: kind, Tool: a.spec, Call: &a.call, Effect: &a.effect, Result: a.result, Duration: a.took, Err: withStack(a.err)}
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
		*err = &panicError{fmt.Sprintf("the %s panicked: %v", who, p), debug.Stack()}
	}
}

// A panicError keeps its stack out of its text, which the model may read.
type panicError struct {
	text  string
	stack []byte
}

func (e *panicError) Error() string { return e.text }

// withStack returns an error as the hooks get it.
func withStack(err error) error {
	if panicked, ok := errors.AsType[*panicError](err); ok {
		return fmt.Errorf("%w\n\n%s", err, panicked.stack)
	}
	return err
}
