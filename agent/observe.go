package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// Observe runs work that may change the workspace outside any tool call, as a quality gate does. Its changes are
// recorded and judged like a call's, under the name label.
//
// Failure is the work's own error, or says that its changes were refused by a guardrail or an approver, and reverted.
// Err is a fault that must stop the run, such as [workspace.ErrJournal].
//
// If the connection to a workspace on another machine is cut meanwhile, the work is done again.
func Observe(ctx context.Context, label string, do func(context.Context) error) (failure, err error) {
	const mostTries = 5
	for range mostTries {
		failure, err = observeOnce(ctx, label, do)
		if err != nil || !errors.Is(failure, host.ErrCut) {
			break
		}
	}
	return failure, err
}

func observeOnce(ctx context.Context, label string, do func(context.Context) error) (failure, err error) {
	ws, r := work.From(ctx), currentRun(ctx)
	if ws == nil || ws.IsDryRun() {
		return do(ctx), nil
	}
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	transaction, err := ws.Begin(ctx, label, host.Everything, nil)
	if err != nil {
		return nil, err
	}
	if err := r.save(ctx); err != nil { // after a crash, the session must know of the transaction
		transaction.Cancel(ctx)
		return nil, err
	}
	failure = func() (err error) {
		defer recoverTo(&err, label)
		return do(transaction.Context(ctx))
	}()
	judged, err := r.judge(ctx, trial{Transaction: transaction, action: guard.Action{Cause: label}, amidJobs: r.watching()})
	if judged.lost {
		return fmt.Errorf("%w: %w", tool.ErrNotRun, host.ErrCut), err
	}
	if judged.reverted != "" {
		failure = errors.Join(errors.New(judged.reverted), failure)
	}
	return failure, err
}
