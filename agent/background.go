package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// backgroundLabel names, for checkpoints and guardrails, the changes that no call made while a job lived.
const backgroundLabel = "job"

// A backgroundWatch is the transaction for the time between calls, while a [tool.Worker] is busy. It stays open during
// calls too, so that no change falls in a gap: the journal leaves out what another transaction has recorded.
type backgroundWatch struct {
	ctx         context.Context // with the workspace and the guardrails
	transaction *work.Transaction
}

func busyWorkers(ctx context.Context) []tool.Worker {
	return slices.DeleteFunc(lifetime.All[tool.Worker](ctx), func(worker tool.Worker) bool { return !worker.Busy(ctx) })
}

// watching reports whether a job has lived since the last review.
func (r *run) watching() bool { return r != nil && r.background != nil }

// watchBackground begins a watch if a job lives and none is open.
func (r *run) watchBackground(ctx context.Context) error {
	ws := work.From(ctx)
	if r == nil || r.background != nil || ws == nil || ws.IsDryRun() || len(busyWorkers(ctx)) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	transaction, err := ws.Begin(ctx, backgroundLabel, host.Background, nil)
	if err == nil {
		r.background = &backgroundWatch{ctx, transaction}
	}
	return err
}

// reviewBackground judges what has changed under the open watch, and opens the next one.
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
	_, err := r.judge(watch.ctx, trial{Transaction: watch.transaction, action: guard.Action{Cause: backgroundLabel}, amidJobs: true})
	return err
}

// block stops the jobs, and returns the error that ends the run, for changes that broke a rule while a job lived.
func (r *run) block(ctx context.Context, action guard.Action, refusal string) error {
	for _, worker := range busyWorkers(ctx) {
		worker.Stop(ctx)
	}
	breach := fmt.Errorf("%w: these files changed while a job was running: %s. %s. The jobs were stopped. "+
		"Nothing was reverted, as the changes may be the user's; a forced undo can revert them",
		ErrBlocked, listNames(action.Effect.Writes()), strings.TrimSuffix(refusal, "."))
	r.owner.breach.CompareAndSwap(nil, &breach)
	return breach
}

// announce gives the model the news of the resources that its tools keep.
func (r *run) announce(ctx context.Context) {
	if r.session.Answered() { // a note would send it back to work
		return
	}
	for _, announcer := range lifetime.All[tool.Announcer](ctx) {
		r.session.Note("tool", announcer.News(ctx))
	}
}
