package runs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/unwrap"
)

// The events that only a session's log has.
const (
	Asked  hook.Kind = "asked"  // a client asked for Text, which is "start", "cancel" or "undo"
	Undone hook.Kind = "undone" // an undo has ended; Effect names the files, and Err says what failed
)

var (
	// ErrLimit means that a message is too large, that too many wait, or that the session's log is full.
	ErrLimit = errors.New("a limit was reached")
	// ErrClosed means that this process is shutting down. The run goes on in another, or after a restart.
	ErrClosed = errors.New("this process is shutting down")
)

// sweepInterval is how often a process looks for sessions that are due and that nobody works on.
const sweepInterval = time.Second

// Runs starts, steers and follows runs by their session's id. It is safe for concurrent use.
// Its methods do not check who asks. [Runs.Handler] does.
type Runs struct {
	agent     agent.Agent
	sessions  store.Store
	log       Log
	scheduler Scheduler
	watcher   *watcher
	secrets   *redact.Masker
	places    places

	// base has the values that every run gets. It ends when Close will wait no longer.
	base  context.Context
	abort context.CancelCauseFunc
	// open ends when Close is called.
	open        context.Context
	beginClose  context.CancelFunc
	stopServing func()
	sweeping    sync.WaitGroup
}

// Open runs the agent in this process, and keeps the sessions and their events in a folder. It takes up the runs that
// an earlier process left. Several processes on one machine may share the folder.
//
// The values of ctx, such as hooks, go to every run. To end them, call [Runs.Close].
func Open(ctx context.Context, dir string, a agent.Agent, options ...Option) (*Runs, error) {
	if dir == "" {
		return nil, errors.New("runs.Open needs a folder")
	}
	log, err := openFileLog(filepath.Join(dir, ".events"))
	if err != nil {
		return nil, err
	}
	return New(ctx, a, store.Files(dir), log, &localScheduler{}, options...)
}

// New is [Open] on a store, a log and a scheduler that all replicas share. With a nil agent, this process takes no work.
//
// The agent needs no store of its own. It is called again after each pause and each crash, so it must rebuild what a
// session does not hold, such as the tenant's key, from the session's labels. It must not call Say.
func New(ctx context.Context, a agent.Agent, sessions store.Store, log Log, scheduler Scheduler, options ...Option) (*Runs, error) {
	if sessions == nil || log == nil || scheduler == nil {
		return nil, errors.New("runs.New needs a store, a log and a scheduler")
	}
	if keeper, ok := unwrap.As[interface{ Secrets() *redact.Masker }](a); ok {
		ctx = redact.With(ctx, keeper.Secrets()) // messages are logged before the agent sees them
	}
	r := &Runs{agent: a, sessions: sessions, log: log, scheduler: scheduler, watcher: newWatcher(log), secrets: redact.From(ctx), stopServing: func() {}}
	r.places.free = defaultMaxRuns
	for _, option := range options {
		option(r)
	}
	r.base, r.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	r.open, r.beginClose = context.WithCancel(r.base)
	if a == nil {
		return r, nil
	}
	stop, err := scheduler.Serve(r.work)
	if err != nil {
		r.abort(err)
		return nil, err
	}
	r.stopServing = sync.OnceFunc(stop)
	r.sweeping.Go(r.sweep)
	return r, nil
}

// sweep wakes the sessions whose worker has died, or whose wake-up was lost.
func (r *Runs) sweep() {
	for {
		due, err := r.log.Due(r.open)
		for _, session := range due {
			err = errors.Join(err, r.scheduler.Wake(r.open, session))
		}
		if err != nil && r.open.Err() == nil {
			hook.Warn(r.base, "looking for runs to take up: %v", err)
		}
		select {
		case <-r.open.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}

// Sessions returns the store, to load and list sessions. Change them only through r.
func (r *Runs) Sessions() store.Store { return r.sessions }

// Close hands this process's runs on. Each stops before its next model call, and goes on in another process or after a
// restart. Readers of events get [ErrClosed]. If ctx ends first, the calls under way are cancelled, and Close returns
// ctx's error once they have stopped.
func (r *Runs) Close(ctx context.Context) error {
	r.beginClose()
	spare := context.AfterFunc(ctx, func() { r.abort(ErrClosed) })
	r.sweeping.Wait()
	r.stopServing()
	inTime := spare()
	r.abort(ErrClosed)
	if !inTime {
		return fmt.Errorf("runs were cut short: %w", ctx.Err())
	}
	return nil
}

// Delete removes a session and its events. It fails with [agent.ErrBusy] while the session has work to do.
func (r *Runs) Delete(ctx context.Context, session string) error {
	s, err := r.state(ctx, session)
	if err != nil {
		return err
	}
	if s.isDue() {
		return agent.ErrBusy
	}
	err = whenFree(ctx, func() error { return r.sessions.Delete(ctx, session) })
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return errors.Join(err, r.log.Delete(ctx, session))
}

// whenFree tries again for a moment while the session is locked. A worker lets go of it just after its last event.
func whenFree(ctx context.Context, try func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := try()
		if !errors.Is(err, agent.ErrBusy) || wait > time.Second {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}
