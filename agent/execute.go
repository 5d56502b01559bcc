package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// execute runs an admitted call, has what it changed judged, and runs its post-hooks.
func (a *attempt) execute(ctx context.Context) error {
	if a.result != nil {
		return nil
	}
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	changing := a.mayChange() && !a.simulated
	if changing {
		if err := a.begin(ctx); err != nil || a.result != nil {
			return err
		}
	}
	a.emit(ctx, hook.ToolStart)
	began := time.Now()
	result, err := a.invoke(a.admitted)
	a.took = time.Since(began)
	switch pause, paused := errors.AsType[*Pause](err); {
	case paused && pause == a.session().Paused():
		return a.reviewPaused(ctx, pause)
	case ctx.Err() != nil && (err != nil || result.Failed) && !changing:
		return interruption(ctx) // nothing happened that a resume cannot take up again
	case ctx.Err() != nil && err != nil:
		a.refuse(interruptedText)
	case err != nil:
		a.refuse(err.Error())
	default:
		a.result = &result
	}
	if parts, masked := redact.From(ctx).MaskParts(a.result.Parts); masked { // before a hook cuts the result in the middle of a key
		a.result.Parts = parts
		redact.NoteShown(ctx)
	}
	if a.simulated {
		return nil
	}
	var stop error
	if changing {
		stop = a.review(ctx)
	}
	if err := a.count(ctx); err != nil {
		hook.Warn(ctx, "%s was not counted: %v", a.call.Name, err)
	}
	if stop != nil {
		return stop
	}
	return a.postHooks(ctx)
}

// mayChange reports whether the call must be observed. A command's class is only a guess, unless the runner enforces it.
func (a *attempt) mayChange() bool {
	command := a.effect.Command
	return !a.effect.ReadOnly() || command != nil && !command.ReadOnly && !a.spec.ReadOnly
}

// begin opens a transaction for a call that may change things, and stores that the call has begun.
func (a *attempt) begin(ctx context.Context) error {
	if err := errors.Join(a.run.catchUp(ctx), a.run.reviewBackground(ctx)); err != nil {
		return err
	}
	err := a.openTransaction(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return interruption(ctx)
	case errors.Is(err, workspace.ErrJournal), errors.Is(err, workspace.ErrTooLarge):
		return err
	case err != nil:
		a.refuse("Nothing was changed: " + err.Error())
		return nil
	}
	err = a.markStarted(ctx)
	if err != nil && a.transaction != nil {
		a.transaction.Cancel(ctx)
	}
	return err
}

// openTransaction does nothing if there is no workspace.
func (a *attempt) openTransaction(ctx context.Context) error {
	ws, effect := work.From(ctx), a.effect
	if ws == nil {
		return nil
	}
	planned, err := ws.Plan(ctx, effect.Changes)
	if err != nil {
		return err
	}
	scope := host.Files
	if effect.Opaque || effect.Command != nil {
		scope = host.Everything
	}
	if a.transaction, err = ws.Begin(ctx, a.label(), scope, planned); err != nil {
		return err
	}
	if effect.Command != nil && !effect.Opaque && len(planned) == 0 {
		a.transaction.ForCommand()
	}
	a.admitted = a.transaction.Context(a.admitted)
	return nil
}

// label names the call in its checkpoint.
func (a *attempt) label() string {
	const shown = 80 // bytes
	if c := a.effect.Command; c != nil {
		return text.Head(text.Line(redact.From(a.admitted).Mask(c.Line)), shown)
	}
	return a.call.Name
}

// markStarted stores that the call began, so that after a crash it is reported and not run a second time.
func (a *attempt) markStarted(ctx context.Context) error {
	started := flight{CallID: a.call.ID, Started: true, Foreseen: a.foreseen}
	if a.transaction != nil {
		started.Token = a.transaction.Token
	}
	before, held := a.session().hold(started)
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
		ctx = runinfo.WithCall(ctx, &runinfo.Call[tool.Effect]{Name: a.spec.Name, Args: a.call.Args, Effect: a.effect})
	}
	ctx, stop := reportProgress(ctx, a.spec, &a.call)
	defer stop()
	return a.tool.Call(ctx, a.call)
}

// postHooks makes what a hook does to the call's files, as a formatter does, a part of the call.
func (a *attempt) postHooks(ctx context.Context) error {
	if !hook.From(ctx).Hears(hook.PostToolUse) {
		return nil
	}
	a.result.CallID, a.result.Name = a.call.ID, a.call.Name
	event := a.event(hook.PostToolUse)
	hook.Emit(ctx, event)
	a.result, a.notes = cmp.Or(event.Result, a.result), append(a.notes, event.Notes...)
	if a.transaction == nil {
		return nil
	}
	return a.transaction.Amend(ctx)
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
