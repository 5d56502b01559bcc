package temporal

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/architect-sdk/architect/agent/runs"
)

// These names, and the JSON of a shift, are in the histories of running workflows.
const (
	shiftVersion  = 1
	shiftWorkflow = "architect.session"
	workActivity  = "architect.work"
	wakeSignal    = "wake"
)

// A shift is the input of the workflow that has a session worked on, and of its activity.
type shift struct {
	Version   int           `json:"version"`
	Session   string        `json:"session"`
	Heartbeat time.Duration `json:"heartbeat"`
}

type scheduler struct {
	temporal  client.Client
	queue     string
	heartbeat time.Duration
}

// NewScheduler returns a scheduler for [runs.New], which starts its own worker on the task queue. The queue must serve
// nothing else. Temporal's history holds only the ids of sessions, and a session that is paused or idle has no workflow.
//
// Of the options, only [WithHeartbeat] applies.
func NewScheduler(temporal client.Client, taskQueue string, options ...Option) runs.Scheduler {
	return &scheduler{temporal, taskQueue, max(time.Second, NewClient(nil, "", nil, options...).template.Heartbeat)}
}

func (s *scheduler) Wake(ctx context.Context, session string) error {
	ctx, cancel := context.WithTimeout(ctx, s.heartbeat)
	defer cancel()
	_, err := s.temporal.SignalWithStartWorkflow(ctx, "architect-session-"+session, wakeSignal, nil,
		client.StartWorkflowOptions{TaskQueue: s.queue}, shiftWorkflow, shift{shiftVersion, session, s.heartbeat})
	return err
}

func (s *scheduler) Serve(work func(context.Context, string) error) (stop func(), err error) {
	w := worker.New(s.temporal, s.queue, worker.Options{
		WorkerStopTimeout:            longestAttempt, // runs.Close decides how long to wait
		MaxHeartbeatThrottleInterval: s.heartbeat / 4,
	})
	w.RegisterWorkflowWithOptions(workShift, workflow.RegisterOptions{Name: shiftWorkflow})
	w.RegisterActivityWithOptions(func(ctx context.Context, in shift) error {
		if in.Version > shiftVersion {
			return errors.New("the workflow is of a newer version than this worker")
		}
		defer heartbeat(ctx, in.Heartbeat/4)()
		if err := work(ctx, in.Session); err != nil { // its text may quote the work, and package runs has warned of it
			return temporal.NewApplicationError("the session still has work to do", kindOf(err).name)
		}
		return nil
	}, activity.RegisterOptions{Name: workActivity})
	return w.Stop, w.Start()
}

// workShift has the session worked on until no wake-up has come since the work last began.
func workShift(ctx workflow.Context, in shift) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    in.Heartbeat,
		// Package runs counts the attempts, and gives a run up itself.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumInterval: in.Heartbeat / 2},
	})
	wakeUps := workflow.GetSignalChannel(ctx, wakeSignal)
	for {
		for wakeUps.Len() > 0 {
			wakeUps.ReceiveAsync(nil)
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, shiftWorkflow, in)
		}
		if err := workflow.ExecuteActivity(ctx, workActivity, in).Get(ctx, nil); err != nil || wakeUps.Len() == 0 {
			return err
		}
	}
}
