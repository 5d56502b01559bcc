package agent

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A run is what lasts from claiming a session to releasing it.
type run struct {
	runinfo.Run
	session *Session
	root    *run // itself, unless it is a sub-agent's or a child's
	owner   *run // the outermost run in the same workspace

	announced int  // how many of the context's hooks have heard that the run began
	lastStep  bool // the step limit is reached, so tools are off
	blind     bool // the model refused an image
	offers    []*offer

	recovery   recovery              // of the owner
	background *backgroundWatch      // nil unless a job has lived since the last review
	breach     atomic.Pointer[error] // of the owner: a rule was broken while a job lived

	// Only the root run saves, as a sub-agent's session is stored inside its parent's.
	saving    sync.Mutex
	store     Store
	unlock    func()
	saveError error
}

type runKey struct{}

func currentRun(ctx context.Context) *run {
	r, _ := ctx.Value(runKey{}).(*run)
	return r
}

// runOf returns the run that ctx belongs to, if that is a run of s.
func runOf(ctx context.Context, s *Session) *run {
	if r := currentRun(ctx); r != nil && r.session == s {
		return r
	}
	return nil
}

// Current returns the session whose run ctx belongs to, or nil. Tools and hooks use it to leave a [Session.Note].
func Current(ctx context.Context) *Session {
	if r := currentRun(ctx); r != nil {
		return r.session
	}
	return nil
}

// manage runs a on s. Chains nest, so each level sees only to what the levels around it could not:
// the workspace, store, secrets and hooks that entered the context since.
func manage(ctx context.Context, s *Session, a Agent) error {
	work.From(ctx).FindSecrets(ctx)
	r := runOf(ctx, s)
	claimed, endLifetime := r == nil, func() {}
	if claimed {
		var err error
		if ctx, r, err = claim(ctx, s); err != nil {
			return err
		}
		defer r.release()
		if r.owner == r && r.root != r {
			ctx, endLifetime = lifetime.New(ctx)
		} else {
			ctx, endLifetime = tool.WithLifetime(ctx)
		}
		defer endLifetime()
	} else if secrets := redact.From(ctx); secrets != nil {
		s.mu.Lock()
		s.useSecrets(secrets)
		s.mu.Unlock()
	}
	ctx, err := r.prepare(ctx)
	if err != nil && ctx.Err() != nil {
		return interruption(ctx)
	}
	if err != nil {
		return err
	}

	hooks := hook.From(ctx)
	audience := hooks[min(r.announced, len(hooks)):]
	defer func(before int) { r.announced = before }(r.announced)
	r.announced = len(hooks)

	began := time.Now()
	start := &hook.Event{Kind: hook.SessionStart}
	_ = audience.Handle(ctx, start) // only pre_ events give errors
	if !s.Answered() {
		s.Note("hook", strings.Join(start.Notes, "\n"))
	}

	if claimed {
		s.mu.Lock()
		s.worked = false
		s.mu.Unlock()
	}
	err = a.Run(ctx, s)
	if claimed {
		endLifetime() // first, so that what the jobs change as they end is recorded too
		if last := r.endBackground(); last != nil {
			err = errors.Join(last, err)
		}
	}
	if err == nil {
		err = r.vouch(ctx)
	}
	err = redact.From(ctx).MaskError(err)
	if claimed { // only the outermost level knows the outcome, as each check may still refuse the work
		s.conclude(ctx, err)
	}

	ctx = context.WithoutCancel(ctx)
	if saveErr := r.save(ctx); saveErr != nil && !errors.Is(err, saveErr) {
		err = errors.Join(saveErr, err)
	}
	_ = audience.Handle(ctx, ending(s, err))
	_ = audience.Handle(ctx, &hook.Event{Kind: hook.SessionEnd, Err: err, Duration: time.Since(began)})
	return err
}

// prepare ties the run to the workspace and the store in ctx.
func (r *run) prepare(ctx context.Context) (context.Context, error) {
	ctx, err := hideStore(ctx)
	if err != nil {
		return ctx, err
	}
	if err := r.session.bind(work.From(ctx)); err != nil {
		return ctx, err
	}
	plan, err := r.planRebuild(ctx) // before the first save, so that a session which does not fit is stored as it was
	if err != nil {
		return ctx, err
	}
	if err := r.attach(ctx); err != nil {
		return ctx, err
	}
	if err := r.rebuild(ctx, plan); err != nil {
		return ctx, err
	}
	return ctx, r.resume(ctx)
}

func ending(s *Session, err error) *hook.Event {
	if pause, ok := errors.AsType[*Pause](err); ok {
		return &hook.Event{Kind: hook.Pause, Call: &pause.Call, Effect: &pause.Effect, Text: pause.Reason, PauseID: pause.ID}
	}
	if err != nil {
		return &hook.Event{Kind: hook.OnError, Err: err}
	}
	return &hook.Event{Kind: hook.AgentComplete, Text: s.Answer()}
}

func claim(ctx context.Context, s *Session) (context.Context, *run, error) {
	if s == nil {
		return ctx, nil, errors.New("no session: make one with agent.NewSession")
	}
	parent, ws := currentRun(ctx), work.From(ctx)
	elsewhere := parent != nil && ws != nil && !parent.session.worksIn(ws)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		return ctx, nil, ErrBusy
	}
	s.running = true
	if s.head.ID == "" {
		s.head.ID = newID()
		s.state.Session = s.head.ID
	}
	s.useSecrets(redact.From(ctx))
	s.deliverLocked()
	s.state.Forget(state.Run)

	r := &run{session: s}
	r.root, r.owner, r.Session, r.ID = r, r, s.head.ID, newID()
	r.Step.Store(int64(s.head.Steps))
	if parent != nil {
		r.root, r.Parent, s.parent, r.Subagent = parent.root, parent.ID, parent.session, parent.Subagent || !s.kept
		if !elsewhere {
			r.owner = parent.owner
		}
	}
	if owner := state.From(ctx).ForWorkspace(); owner != &s.state && !elsewhere && owner != nil {
		s.state.Owner = owner
	}
	if shared := state.From(ctx).Shared(); shared != nil && shared != &s.state {
		s.state.Root = shared
	}
	ctx = runinfo.WithRun(s.Context(ctx), &r.Run)
	return context.WithValue(ctx, runKey{}, r), r, nil
}

func (r *run) release() {
	if r.unlock != nil {
		r.unlock()
	}
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.parent = false, nil
	if len(s.head.Queue) > 0 && s.endsInAnswer() {
		s.head.Queue[0].Steering = false // it came too late to steer, so it is the next request
	}
}

// Parent returns the session whose run started this one's, while that lasts. It is nil except for a sub-agent or a child.
func (s *Session) Parent() *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.parent
}
