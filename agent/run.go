package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A run is what lasts from claiming a session to releasing it.
type run struct {
	runinfo.Run
	session *Session
	root    *run // itself, unless it is a sub-agent's or a child's
	owner   *run // the outermost run in the same workspace

	announced int         // how many of the context's hooks have heard that the run began
	lastStep  bool        // the step limit is reached, so tools are off
	blind     bool        // the model refused an image
	recovered atomic.Bool // the session is up to date with its workspace
	offers    []*offer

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
	r := runOf(ctx, s)
	claimed, endLifetime := r == nil, func() {}
	if claimed {
		var err error
		if ctx, r, err = claim(ctx, s); err != nil {
			return err
		}
		defer r.release()
		if r.owner == r && r.root != r {
			ctx, endLifetime = tool.WithOwnLifetime(ctx)
		} else {
			ctx, endLifetime = tool.WithLifetime(ctx)
		}
		defer endLifetime()
	} else if secrets := redact.From(ctx); secrets != nil {
		s.mu.Lock()
		s.useSecrets(secrets)
		s.mu.Unlock()
	}
	ctx = hideStore(ctx)
	if err := s.bind(workspace.From(ctx)); err != nil {
		return err
	}
	if err := r.attach(ctx); err != nil {
		return err
	}
	if err := r.recover(ctx); err != nil {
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

	err := a.Run(ctx, s)
	if claimed {
		endLifetime() // first, so that what the jobs change as they end is recorded too
		if last := r.endBackground(); last != nil {
			err = errors.Join(last, err)
		}
	}
	err = redact.From(ctx).MaskError(err)

	ctx = context.WithoutCancel(ctx)
	if saveErr := r.save(ctx); saveErr != nil && !errors.Is(err, saveErr) {
		err = errors.Join(saveErr, err)
	}
	_ = audience.Handle(ctx, ending(s, err))
	_ = audience.Handle(ctx, &hook.Event{Kind: hook.SessionEnd, Err: err, Duration: time.Since(began)})
	return err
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
	parent, ws := currentRun(ctx), workspace.From(ctx)
	elsewhere := parent != nil && ws != nil && !slices.Contains([]string{"", ws.Dir()}, parent.session.Workspace())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		return ctx, nil, ErrBusy
	}
	s.running = true
	if s.head.ID == "" {
		s.head.ID = newID()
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

// Workspace returns the folder that the session works in, or "" before its first run in one.
func (s *Session) Workspace() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Dir
}

// Parent returns the session whose run started this one's, while that lasts. It is nil except for a sub-agent or a child.
func (s *Session) Parent() *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.parent
}

// bind ties the session to its first workspace, as its history describes that one's files.
func (s *Session) bind(ws *workspace.Workspace) error {
	if ws == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.head.Dir != "" && s.head.Dir != ws.Dir() {
		return fmt.Errorf("%w: it belongs to %s", ErrWorkspace, s.head.Dir)
	}
	s.head.Dir = ws.Dir()
	return nil
}

// bindMode keeps a session either real or a dry run. Only the work itself settles which,
// as an agent further in may still turn the workspace that an outer chain sees into a dry run.
func (s *Session) bindMode(ws *workspace.Workspace, settle bool) error {
	if s == nil || ws == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.head.DryRun == nil && settle:
		s.head.DryRun = new(ws.IsDryRun())
	case s.head.DryRun == nil, *s.head.DryRun == ws.IsDryRun():
	case ws.IsDryRun():
		return fmt.Errorf("%w: it is not a dry run, so begin a new session for one", ErrWorkspace)
	default:
		return fmt.Errorf("%w: it is a dry run, whose changes were never written", ErrWorkspace)
	}
	return nil
}
