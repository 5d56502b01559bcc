// Package temporal runs agents on Temporal workers, so that a run outlasts its process and can wait days for an approval.
//
// [NewScheduler] does that for package runs, which adds events, steering and an HTTP handler. For runs without those,
// [Register] readies a worker, and a [Client] starts and follows them. The rest of this text is about these two.
//
// The session lives in a store that clients and workers share. Temporal's history holds only its id, the tenant's name,
// decisions and kinds of failure. When a worker dies, another loads the session and continues from its last save:
// a call that had begun to change things is reported to the model as interrupted, and is not run again.
//
// A run is tried again after a busy or stale session, an outage of the store or the provider, a rate limit, and the
// [Runner]'s own errors. It is not after an [agent.Stop], a rejected key or request, or an empty account. A paused run
// occupies no worker.
//
// The workflow's id is architect-SESSION. Other clients can send it the query "waiting", which gives the pause's id,
// and the signal "decide" with {"pause": "ID", "approved": true}.
package temporal

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// These names, and the JSON of the types below, are in the histories of running workflows.
const (
	formatVersion = 1
	workflowName  = "architect.run"
	activityName  = "architect.advance"
	decideSignal  = "decide"
	waitingQuery  = "waiting"
)

// Temporal wants a limit on an activity. Heartbeats are what finds a dead worker.
const longestAttempt = 30 * 24 * time.Hour

func workflowID(session string) string { return "architect-" + session }

// A job is the input of the workflow and, with any decision, of its activity.
type job struct {
	Version   int           `json:"version"`
	Session   string        `json:"session"`
	Tenant    string        `json:"tenant,omitempty"`
	Heartbeat time.Duration `json:"heartbeat"`
	Attempts  int32         `json:"attempts"`
	Decision  *decision     `json:"decision,omitempty"`
}

type decision struct {
	Pause    string `json:"pause"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

type progress struct {
	Pause string `json:"pause,omitempty"` // empty when the run is finished
}

// runWorkflow has workers advance the session, and waits for a decision each time that it pauses.
func runWorkflow(ctx workflow.Context, j job) error {
	var waiting string
	if err := workflow.SetQueryHandler(ctx, waitingQuery, func() (string, error) { return waiting, nil }); err != nil {
		return err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    j.Heartbeat,
		WaitForCancellation: true, // so that the session is saved and free when the workflow ends
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: time.Minute, MaximumAttempts: j.Attempts},
	})
	for ctx.Err() == nil {
		var reached progress
		err := workflow.ExecuteActivity(ctx, activityName, j).Get(ctx, &reached)
		if err != nil && ctx.Err() != nil {
			break
		}
		if err != nil || reached.Pause == "" {
			return err
		}
		waiting = reached.Pause
		j.Decision = awaitDecision(ctx, waiting)
		waiting = ""
	}
	return ctx.Err()
}

// awaitDecision drops decisions on any other pause, such as a repeat of the last one. It returns nil on a cancel.
func awaitDecision(ctx workflow.Context, pause string) *decision {
	var got decision
	selector := workflow.NewSelector(ctx).
		AddReceive(ctx.Done(), func(workflow.ReceiveChannel, bool) {}).
		AddReceive(workflow.GetSignalChannel(ctx, decideSignal), func(signals workflow.ReceiveChannel, _ bool) {
			got = decision{}
			signals.ReceiveAsync(&got)
		})
	for ctx.Err() == nil {
		if selector.Select(ctx); got.Pause == pause {
			return &got
		}
	}
	return nil
}
