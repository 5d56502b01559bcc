package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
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
	changing := !a.effect.ReadOnly() && !a.simulated
	var observation *workspace.Observation
	if changing {
		var err error
		if observation, err = a.begin(ctx); err != nil || a.result != nil {
			return err
		}
	}

	a.emit(ctx, hook.ToolStart)
	began := time.Now()
	result, err := a.invoke(a.admitted)
	a.took = time.Since(began)
	switch pause, paused := errors.AsType[*Pause](err); {
	case paused && pause == a.session().Paused():
		if observation == nil {
			return pause
		}
		_, err := observation.Finish(ctx)
		return cmp.Or(err, observation.Keep(ctx), error(pause))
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
		stop = a.review(ctx, observation)
	}
	if err := a.count(ctx); err != nil {
		hook.Warn(ctx, "%s was not counted: %v", a.call.Name, err)
	}
	if stop == nil {
		a.postHooks(ctx)
	}
	return stop
}

// begin starts to observe a call that may change things, and stores that it has begun.
func (a *attempt) begin(ctx context.Context) (*workspace.Observation, error) {
	if err := a.run.reviewBackground(ctx); err != nil {
		return nil, err
	}
	observation, err := a.observe(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, interruption(ctx)
	case errors.Is(err, workspace.ErrJournal), errors.Is(err, workspace.ErrTooLarge):
		return nil, err
	case err != nil:
		a.refuse("Nothing was changed: " + err.Error())
		return nil, nil
	}
	if err = a.markStarted(ctx); err != nil && observation != nil {
		observation.Cancel(ctx)
	}
	return observation, err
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
		ctx = runinfo.WithCall(ctx, &runinfo.Call[tool.Effect]{Name: a.spec.Name, Args: a.call.Args, Effect: a.effect})
	}
	ctx, stop := reportProgress(ctx, a.spec, &a.call)
	defer stop()
	return a.tool.Call(ctx, a.call)
}

func (a *attempt) postHooks(ctx context.Context) {
	a.result.CallID, a.result.Name = a.call.ID, a.call.Name
	event := a.event(hook.PostToolUse)
	hook.Emit(ctx, event)
	a.result, a.notes = cmp.Or(event.Result, a.result), append(a.notes, event.Notes...)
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
