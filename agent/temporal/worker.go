package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/tool"
)

// A Runner runs an agent on a session, on a worker. It is called at each attempt and after each decision, and rebuilds
// what a session does not hold: the tenant's workspace, key and budget. It must not Say anything, as that would be repeated.
//
// An error of its own is retried, unless it is one of Temporal's non-retryable application errors.
type Runner func(ctx context.Context, tenant string, session *agent.Session) error

// Register adds the workflow and its activity to a worker. The agent needs no store of its own: it saves to sessions.
func Register(w worker.Registry, sessions store.Store, run Runner) {
	w.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions((&advancer{sessions, run}).advance, activity.RegisterOptions{Name: activityName})
}

type advancer struct {
	sessions store.Store
	run      Runner
}

// advance runs the stored session until it ends or pauses. It adds nothing to it but a decision, so it is safe to repeat.
func (a *advancer) advance(ctx context.Context, j job) (progress, error) {
	if j.Version > formatVersion { // retried, as a newer worker may take it
		return progress{}, fmt.Errorf("the job has format %d, and this worker reads up to %d: upgrade it", j.Version, formatVersion)
	}
	defer heartbeat(ctx, j.Heartbeat/4)()
	session, err := a.sessions.Load(ctx, j.Session)
	if err != nil {
		return progress{}, storeFailure(err)
	}
	if err := j.Decision.settle(session); err != nil {
		return progress{}, err
	}

	saves := &watchedStore{Store: a.sessions}
	err = agent.Chain(agent.Func(func(ctx context.Context, session *agent.Session) error {
		err := a.run(ctx, j.Tenant, session)
		return errors.Join(err, tool.Update(ctx, failureKey, func(text *string) {
			if *text = ""; err != nil {
				*text = err.Error()
			}
		}))
	})).Run(agent.ContextWithStore(ctx, saves), session)

	switch pause, paused := errors.AsType[*agent.Pause](err); {
	case saves.err != nil: // whatever else happened, the store does not have it
		return progress{}, storeFailure(saves.err)
	case err == nil:
		return progress{}, nil
	case paused:
		return progress{Pause: pause.ID}, nil
	case ctx.Err() != nil: // a cancel, or a worker that is stopping
		return progress{}, ctx.Err()
	}
	return progress{}, runFailure(err)
}

// settle does nothing if an earlier attempt has got past the pause.
func (d *decision) settle(session *agent.Session) error {
	switch pause := session.Paused(); {
	case d == nil || pause == nil || pause.ID != d.Pause:
		return nil
	case d.Approved:
		return session.Approve(d.Pause)
	}
	return session.Deny(d.Pause, d.Reason)
}

// heartbeat tells Temporal that the worker lives, during long calls too. A cancel comes back the same way.
func heartbeat(ctx context.Context, every time.Duration) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(every):
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return func() { close(stopped) }
}

// A watchedStore remembers its failure. A run saves one record at a time, and stops saving at the first that fails.
type watchedStore struct {
	agent.Store
	err error
}

func (s *watchedStore) Lock(ctx context.Context, id string) (unlock func(), err error) {
	unlock, s.err = s.Store.Lock(ctx, id)
	return unlock, s.err
}

func (s *watchedStore) Append(ctx context.Context, record *agent.Record) error {
	s.err = s.Store.Append(ctx, record)
	return s.err
}
