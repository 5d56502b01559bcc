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
	"github.com/architect-sdk/architect/internal/tally"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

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
	result, err := a.invoke(a.admitted)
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
	a.result.Parts, _ = redact.From(ctx).MaskParts(a.result.Parts) // before a hook cuts the result in the middle of a key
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
		ctx = runinfo.WithCall(ctx, &runinfo.Call[tool.Effect]{Name: a.spec.Name, Args: a.call.Args, Effect: a.effect})
	}
	ctx, stop := reportProgress(ctx, a.spec, &a.call)
	defer stop()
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
