package agent

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A run is what lasts from claiming a session to releasing it.
type run struct {
	runinfo.Run
	session *Session
	root    *run // itself, unless it is a sub-agent's or a child's
	owner   *run // the outermost run in the same workspace

	adoption *adoption // nil unless a tool runs it
	released atomic.Bool

	announced int                // how many of the context's hooks have heard that the run began
	inherited int                // how many of them the parent has too
	said      []provider.Message // the user's words that it began with, until the first model call
	events    atomic.Int64

	lastStep  bool // the step limit is reached, so tools are off
	offers    []*offer
	sentTools []tool.Spec // in the last request, after the hooks
	errand    *runinfo.Errand

	recovery   recovery              // of the owner
	background *backgroundWatch      // nil unless a job has lived since the last review
	breach     atomic.Pointer[error] // of the owner: a rule was broken while a job lived

	// Only the root run saves, as a sub-agent's session is stored inside its parent's.
	saving    sync.Mutex
	store     Store
	unlock    func()
	saveError error
	late      []lateNews
}

type runKey struct{}

// currentRun returns nil once the run is over, so that a hook which hears of a pause can start the next.
func currentRun(ctx context.Context) *run {
	if r, _ := ctx.Value(runKey{}).(*run); r != nil && !r.released.Load() {
		return r
	}
	return nil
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
	if r, _ := ctx.Value(runKey{}).(*run); r != nil {
		return r.session
	}
	return nil
}

var errPanicked = errors.New("the agent panicked")

// manage runs a chain on s. Chains nest, and the outermost claims the session.
func manage(ctx context.Context, s *Session, c *chain) (err error) {
	work.From(ctx).FindSecrets(ctx)
	if r := runOf(ctx, s); r != nil {
		if secrets := redact.From(ctx); secrets != nil {
			s.mu.Lock()
			s.useSecrets(secrets)
			s.mu.Unlock()
		}
		return r.level(ctx, c, nil)
	}
	ctx, r, err := claim(ctx, s)
	if r == nil {
		return err
	}
	ending := errPanicked
	defer func() { err = r.leave(ctx, ending) }()
	switch {
	case err != nil:
		ending = err
	case r.adoption != nil && r.adoption.ended:
		ending = s.Outcome().Err()
	default:
		ctx, endLifetime := r.beginLifetime(ctx)
		defer endLifetime()
		ending = r.level(ctx, c, endLifetime)
	}
	return ending
}

func (r *run) beginLifetime(ctx context.Context) (_ context.Context, end func()) {
	if r.owner == r && r.root != r {
		return lifetime.New(ctx)
	}
	return tool.WithLifetime(ctx)
}

// level runs one chain, and sees only to what the levels around it could not: the workspace, store and hooks that
// entered the context since. EndLifetime is nil for all but the outermost.
func (r *run) level(ctx context.Context, c *chain, endLifetime func()) error {
	s, outermost := r.session, endLifetime != nil
	if c.name != "" {
		r.Name.Store(&c.name)
	}
	ctx, err := r.prepare(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return interruption(ctx)
	case err != nil:
		return err
	case r.errand != nil:
		return r.doErrand(ctx, c.run)
	}

	hooks := hook.From(ctx)
	audience := hooks[min(r.announced, len(hooks)):]
	defer func(before int) { r.announced = before }(r.announced)
	r.announced = len(hooks)
	began := time.Now()
	r.announceStart(ctx, audience)

	if outermost {
		s.mu.Lock()
		s.worked = false
		s.mu.Unlock()
	}
	err = c.run.Run(ctx, s)
	if outermost {
		endLifetime() // first, so that what the jobs change as they end is recorded too
		if last := r.endBackground(); last != nil {
			err = errors.Join(last, err)
		}
	}
	if err == nil {
		err = r.vouch(ctx)
	}
	s.completePause(err)
	err = redact.From(ctx).MaskError(err)
	if outermost { // only this level knows the outcome, as each check may still refuse the work
		s.conclude(ctx, err)
	}
	if saveErr := r.save(ctx); saveErr != nil && !errors.Is(err, saveErr) {
		err = errors.Join(saveErr, err)
	}
	r.announceEnd(ctx, audience, err, time.Since(began))
	return err
}

func (r *run) onErrand() bool { return r != nil && r.root.errand != nil }

// doErrand goes further in until there is a workspace.
func (r *run) doErrand(ctx context.Context, inner Agent) error {
	if work.From(ctx) == nil {
		return inner.Run(ctx, r.session)
	}
	r.errand.Done, r.errand.Err = true, errors.Join(r.errand.Do(ctx), r.save(ctx))
	return runinfo.ErrErrand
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
	ctx = work.From(ctx).WithRestore(ctx, r.restore)
	return ctx, r.resume(ctx)
}

// claim reserves s for a new run. If it returns a run, call leave, even after an error.
func claim(ctx context.Context, s *Session) (_ context.Context, r *run, err error) {
	if s == nil {
		return ctx, nil, errors.New("no session: make one with agent.NewSession")
	}
	if !s.reserve(redact.From(ctx)) {
		return ctx, nil, ErrBusy
	}
	r = &run{session: s}
	r.root, r.owner, r.ID = r, r, newID()
	parent, ws := currentRun(ctx), work.From(ctx)
	elsewhere := parent != nil && ws != nil && !parent.session.worksIn(ws)
	if parent == nil {
		r.errand = runinfo.ErrandFrom(ctx)
	} else {
		r.root, r.Parent, r.inherited, r.Subagent = parent.root, parent.ID, len(hook.From(ctx)), parent.Subagent || !s.kept
		r.Name.Store(parent.Name.Load())
	}
	if parent != nil && !elsewhere {
		r.owner = parent.owner
	}
	if around := invocationIn(ctx); around != nil {
		r.Subagent, r.ParentCall, r.inherited = true, around.CallID(), len(hook.From(around))
		r.Name.Store(&around.attempt.call.Name)
		r.adoption, err = around.adopt(s)
	}
	r.Events, r.said = &r.root.events, s.unheard()

	s.mu.Lock()
	defer s.mu.Unlock()
	r.Session, s.head.Called = s.head.ID, r.adoption != nil
	r.Step.Store(int64(s.head.Steps))
	if parent != nil {
		s.parent = parent.session
	}
	if owner := state.From(ctx).ForWorkspace(); owner != &s.state && !elsewhere && owner != nil {
		s.state.Owner = owner
	}
	if shared := state.From(ctx).Shared(); shared != nil && shared != &s.state {
		s.state.Root = shared
	}
	ctx = runinfo.WithRun(s.Context(ctx), &r.Run)
	return context.WithValue(ctx, runKey{}, r), r, err
}

// reserve reports false if the session is running already.
func (s *Session) reserve(secrets *redact.Masker) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		return false
	}
	s.running, s.bound = true, false
	if s.head.ID == "" {
		s.head.ID = newID()
		s.state.Session = s.head.ID
	}
	s.useSecrets(secrets)
	s.deliverLocked()
	s.state.Forget(state.Run)
	return true
}

// leave ends the run, and returns its error.
func (r *run) leave(ctx context.Context, ending error) error {
	pause, _ := errors.AsType[*Pause](ending)
	r.releaseAndTell(pause)
	if r.adoption == nil {
		return ending
	}
	if err := r.adoption.end(ctx, ending); err != nil {
		return errors.Join(err, ending)
	}
	return ending
}

func (r *run) release() {
	r.saving.Lock()
	r.released.Store(true)
	r.saving.Unlock()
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
