package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// backgroundLabel names, for checkpoints and guardrails, the changes that no call made while a job lived.
const backgroundLabel = "job"

// A backgroundWatch observes the workspace between calls, while a [tool.Worker] is busy in it. It stays open during
// calls too, so that no change falls in a gap: the journal leaves out what another observation has recorded.
type backgroundWatch struct {
	ctx         context.Context // with the workspace and the guardrails
	observation *workspace.Observation
}

// watching reports whether a job has lived since the last review.
func (r *run) watching() bool { return r != nil && r.background != nil }

// watchBackground begins a watch if a job lives and none is open.
func (r *run) watchBackground(ctx context.Context) error {
	ws := workspace.From(ctx)
	if r == nil || r.background != nil || ws == nil || ws.IsDryRun() || len(tool.BusyWorkers(ctx)) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	observation, err := ws.Observe(ctx, backgroundLabel)
	if err == nil {
		r.background = &backgroundWatch{ctx, observation}
	}
	return err
}

// reviewBackground records and judges what has changed under the open watch, and opens the next one.
func (r *run) reviewBackground(ctx context.Context) error {
	if r == nil {
		return nil
	}
	watch := r.background
	r.background = nil
	err := errors.Join(r.watchBackground(ctx), r.settle(watch))
	if breach := r.owner.breach.Load(); err == nil && breach != nil { // a sub-agent met it
		return *breach
	}
	return err
}

// endBackground is the last review of a run.
func (r *run) endBackground() error {
	watch := r.background
	r.background = nil
	return r.settle(watch)
}

func (r *run) settle(watch *backgroundWatch) error {
	if watch == nil {
		return nil
	}
	changes, err := watch.observation.Finish(watch.ctx)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		action := observed(tool.Call{Name: backgroundLabel, Args: []byte("{}")}, changes)
		verdict, _ := guard.Check(watch.ctx, action)
		if refusal := refusalOf(watch.ctx, action, verdict); refusal != "" {
			return r.block(watch.ctx, watch.observation, action, refusal)
		}
	}
	return watch.observation.Keep(watch.ctx)
}

// block stops the jobs and ends the run, for changes that broke a rule while a job lived. Nobody can tell who made
// them, and it may have been the user, so they stay.
func (r *run) block(ctx context.Context, observation *workspace.Observation, action guard.Action, refusal string) error {
	for _, worker := range tool.BusyWorkers(ctx) {
		worker.Stop(ctx)
	}
	const shown = 1000 // bytes of names
	breach := fmt.Errorf("%w: these files changed while a job was running: %s. %s. The jobs were stopped. "+
		"Nothing was reverted, as the changes may be the user's; undo can revert them",
		ErrBlocked, text.Ends(strings.Join(action.Effect.Writes(), ", "), shown), strings.TrimSuffix(refusal, "."))
	r.owner.breach.CompareAndSwap(nil, &breach)
	return cmp.Or(observation.Keep(ctx), breach)
}
