package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

// A Client starts runs and follows them by their session's id, from any process. It is safe for concurrent use.
// It does not check who asks: see that the session is the caller's.
type Client struct {
	temporal client.Client
	queue    string
	sessions store.Store
	template job
}

// An Option configures the runs that a [Client] starts.
type Option func(*Client)

// WithHeartbeat sets how long a worker may be silent before another takes its run over. A cancel can take nearly as long
// to reach a worker. The default is 15 seconds.
func WithHeartbeat(timeout time.Duration) Option {
	return func(c *Client) { c.template.Heartbeat = timeout }
}

// WithAttempts sets how often a run is tried, since its start or last decision, before it fails. The waits double from
// a second to a minute, so the default of 20 outlasts an outage of about a quarter of an hour. 0 is no limit.
func WithAttempts(attempts int32) Option { return func(c *Client) { c.template.Attempts = attempts } }

// NewClient returns a client for the workers of a task queue. They must use the same store.
func NewClient(temporal client.Client, taskQueue string, sessions store.Store, options ...Option) *Client {
	c := &Client{temporal, taskQueue, sessions, job{Version: formatVersion, Heartbeat: 15 * time.Second, Attempts: 20}}
	for _, option := range options {
		option(c)
	}
	return c
}

// Start saves a session, new or loaded, and has a worker run it. Say the request first. The tenant, which may be empty,
// goes to the worker's [Runner] by way of Temporal's history, so it must be a name and not a secret.
//
// It fails with [agent.ErrBusy] if the session's last run has not ended, and with [agent.ErrStale] if this copy is older
// than the store's. If Temporal could not be reached, call it again with the same session.
func (c *Client) Start(ctx context.Context, tenant string, session *agent.Session) error {
	switch {
	case session == nil || len(session.Messages()) == 0:
		return errors.New("the session has no request: call Say first")
	case c.template.Heartbeat < time.Second || c.template.Attempts < 0:
		return errors.New("the heartbeat must be at least a second, and the attempts 0 or more")
	}
	// A paused run holds no lock, so the store alone would let a new request in.
	if running, err := c.running(ctx, session.ID()); err != nil {
		return err
	} else if running {
		return agent.ErrBusy
	}
	if err := agent.Save(ctx, c.sessions, session); err != nil {
		return err
	}
	j := c.template
	j.Session, j.Tenant = session.ID(), tenant
	_, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(j.Session), TaskQueue: c.queue, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, j)
	if _, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); ok {
		return agent.ErrBusy
	}
	return err
}

func (c *Client) running(ctx context.Context, session string) (bool, error) {
	described, err := c.temporal.DescribeWorkflow(ctx, workflowID(session), "")
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return false, nil
	}
	return err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

// Wait waits, through any pauses, for a session's run to end, and returns the session even with an error if it can.
// [errors.Is] finds an [agent.Stop] or a provider's fault in the error, and [context.Canceled] after [Client.Cancel].
func (c *Client) Wait(ctx context.Context, session string) (*agent.Session, error) {
	runErr := c.temporal.GetWorkflow(ctx, workflowID(session), "").Get(ctx, nil)
	loaded, err := c.sessions.Load(ctx, session)
	if err != nil {
		loaded = nil
	}
	return loaded, errors.Join(restore(ctx, runErr, loaded), err)
}

// Waiting returns the call that a session's run waits to have approved, or nil. It is a query, so a worker must be up.
// Several calls of one step wait one after another.
func (c *Client) Waiting(ctx context.Context, session string) (*agent.Pause, error) {
	answer, err := c.temporal.QueryWorkflow(ctx, workflowID(session), "", waitingQuery)
	if err != nil {
		return nil, err
	}
	var pause string
	if err := answer.Get(&pause); err != nil || pause == "" {
		return nil, err
	}
	return c.stored(ctx, session, pause)
}

// stored returns the session's pause, if it has this id.
func (c *Client) stored(ctx context.Context, session, pause string) (*agent.Pause, error) {
	loaded, err := c.sessions.Load(ctx, session)
	if err != nil {
		return nil, err
	}
	if p := loaded.Paused(); p != nil && p.ID == pause {
		p.Waiting = p.Waiting[:1] // the workflow takes a decision only on the first
		return p, nil
	}
	return nil, nil
}

// Approve lets the call with this [agent.Pause.ID] run. Of several decisions on one pause, the first counts.
func (c *Client) Approve(ctx context.Context, session, pause string) error {
	return c.decide(ctx, session, decision{Pause: pause, Approved: true})
}

// Deny refuses the call with this [agent.Pause.ID]. The model is told the reason, which Temporal's history keeps too.
func (c *Client) Deny(ctx context.Context, session, pause, reason string) error {
	return c.decide(ctx, session, decision{Pause: pause, Reason: reason})
}

func (c *Client) decide(ctx context.Context, session string, d decision) error {
	if pause, err := c.stored(ctx, session, d.Pause); err != nil {
		return err
	} else if pause == nil {
		return fmt.Errorf("no call waits for approval under the id %q", d.Pause)
	} else if d.Approved && pause.Waiting[0].Schema != nil {
		return errors.New("the call waits for a value, which only package runs can give it")
	}
	return c.temporal.SignalWorkflow(ctx, workflowID(session), "", decideSignal, d)
}

// Cancel asks a session's run to stop, and [Client.Wait] waits until it has. [Client.Start] can take it up again.
func (c *Client) Cancel(ctx context.Context, session string) error {
	return c.temporal.CancelWorkflow(ctx, workflowID(session), "")
}
