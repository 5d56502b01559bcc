package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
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
	defer a.glance.End()
	if changing {
		if err := a.begin(ctx); err != nil || a.result != nil {
			return err
		}
	}
	if a.effect.Opaque || a.effect.Command != nil || len(a.effect.Changes) == 0 {
		a.glance.End() // only a planned write checks that the files are still as they were seen
	}
	a.emit(ctx, hook.ToolStart)
	began := time.Now()
	result, paused, err := a.invoke(a.admitted)
	a.took = time.Since(began)
	switch {
	case paused:
		return a.reviewPaused(ctx)
	case errors.Is(err, ErrPaused) && a.run == nil && a.transaction == nil:
		return err
	case ctx.Err() != nil && (err != nil || result.Failed) && !changing:
		return interruption(ctx) // nothing happened that a resume cannot take up again
	case ctx.Err() != nil && err != nil:
		a.refuse(interruptedText)
	case err != nil:
		a.refuse(err.Error())
	default:
		a.result = &result
	}
	a.takeError(err)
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
	case errors.Is(err, workspace.ErrJournal), errors.Is(err, workspace.ErrTooLarge), errors.Is(err, host.ErrUnreachable):
		return err
	case err != nil:
		a.refuse("Nothing was changed: " + err.Error())
		return nil
	}
	a.run.logTransaction(a.transaction)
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
	planned, err := ws.Plan(a.glance.Context(ctx), effect.Changes)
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
	a.admitted = host.WithReads(a.transaction.Context(a.admitted), effect.Reads)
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
	var token host.Token
	if a.transaction != nil {
		token = a.transaction.Token
	}
	a.session().updateFlight(a.key, func(f *flight) { f.Started, f.Token, f.Foreseen = true, token, a.foreseen })
	err := a.run.save(ctx)
	if err != nil {
		a.session().updateFlight(a.key, func(f *flight) { f.Started, f.Token = false, "" })
	}
	return err
}

// invoke calls the tool. Paused says that something inside it waits, whatever the tool has returned.
func (a *attempt) invoke(ctx context.Context) (result tool.Result, paused bool, err error) {
	if a.simulated {
		result, err = simulate(ctx, a.call, a.effect)
		return result, false, err
	}
	if !a.spec.ReadOnly {
		ctx = runinfo.WithCall(ctx, &runinfo.Call[tool.Effect]{Name: a.spec.Name, Args: a.call.Args, Effect: a.effect})
	} else if a.spec.Delegates {
		ctx = guard.With(ctx, guard.ReadOnly())
	}
	ctx, stop := reportProgress(ctx, a.spec, &a.call)
	defer stop()
	i := &invocation{Context: ctx, attempt: a}
	if a.suspended {
		if err := i.beginReplay(); err != nil {
			return tool.Result{}, false, fmt.Errorf("%w: %w", tool.ErrFatal, err)
		}
	}
	result, err = a.callInTime(i)
	paused = i.end() || a.returnsItsPause(err)
	judged, judgeErr := i.endReplay(paused)
	switch {
	case judgeErr != nil:
		return tool.Result{}, false, fmt.Errorf("%w: %w", tool.ErrFatal, judgeErr)
	case judged.reverted != "":
		return tool.Result{}, false, errors.New(judged.reverted)
	}
	return result, paused && !errors.Is(err, tool.ErrFatal), err
}

// returnsItsPause reports whether a tool's error is a pause that already waits inside its call.
func (a *attempt) returnsItsPause(err error) bool {
	pause, ok := errors.AsType[*Pause](err)
	return ok && a.key != "" && a.session().anyWithin(a.key, func(f flight) bool { return f.waits() && f.Pause.ID == pause.ID })
}

func (a *attempt) callInTime(ctx context.Context) (tool.Result, error) {
	if a.spec.Timeout <= 0 {
		return a.callTool(ctx)
	}
	late := fmt.Errorf("the call was stopped at its time limit of %v (%w)", a.spec.Timeout, context.DeadlineExceeded)
	if !a.spec.ReadOnly {
		late = fmt.Errorf("%w, and may have run in part: check the present state before you repeat it", late)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.spec.Timeout, late)
	defer cancel()
	var result tool.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = a.callTool(ctx)
		done <- err
	}()
	var givenUp <-chan struct{}
	if a.spec.ReadOnly && !a.spec.Delegates {
		givenUp = ctx.Done()
	}
	select {
	case err := <-done:
		if ctx.Err() == nil || err == nil && !result.Failed || errors.Is(err, tool.ErrFatal) {
			return result, err
		}
	case <-givenUp:
	}
	return tool.Result{}, context.Cause(ctx)
}

func (a *attempt) callTool(ctx context.Context) (result tool.Result, err error) {
	defer recoverTo(&err, "tool")
	if wrappers, _ := ctx.Value(wrappersKey{}).([]toolWrapper); len(wrappers) > 0 {
		return wrapped{a.tool, wrappers, a.call.Args}.Call(ctx, a.call)
	}
	return a.tool.Call(ctx, a.call)
}

// takeError keeps a tool's error for the hooks, and decides whether it ends the run.
func (a *attempt) takeError(err error) {
	a.err = err
	switch {
	case errors.Is(err, tool.ErrFatal), errors.Is(err, host.ErrUnreachable):
		a.fatal = fmt.Errorf("%s: %w", a.call.Name, err)
	case errors.Is(err, ErrPaused): // as text for the model, it would let the run succeed with the work undone
		a.fatal = fmt.Errorf("%w: %s ran an agent outside its call's context, so nobody can settle this: %s", tool.ErrFatal, a.call.Name, err.Error())
	}
}

// postHooks makes what a hook does to the call's files, as a formatter does, a part of the call.
func (a *attempt) postHooks(ctx context.Context) error {
	if !hook.From(ctx).Hears(hook.PostToolUse) {
		return nil
	}
	a.result.CallID, a.result.Name = a.call.ID, a.call.Name
	event := a.event(hook.PostToolUse)
	err := a.transaction.Amend(ctx, func() { hook.Emit(ctx, event) })
	a.result, a.notes = cmp.Or(event.Result, a.result), append(a.notes, event.Notes...)
	return err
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
