package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Workspace returns the [workspace.Workspace.Location] of the folder that the session works in, or "" before its first run in one.
func (s *Session) Workspace() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Dir
}

// worksIn reports whether a running session has this workspace, or none yet. One that was lost and made again has
// another ID, and the same location.
func (s *Session) worksIn(ws *work.Space) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.WorkspaceID == "" || s.head.WorkspaceID == ws.Info().ID || s.head.Dir == ws.Location()
}

// bind ties the session to its first workspace, as its history describes that one's files.
// It follows a folder that was renamed, and takes a new folder at the old path for the same project.
func (s *Session) bind(ws *work.Space) error {
	if ws == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parent != nil && ws.IsFork() { // each run of a child gets a new fork
		s.account().MoveHome(ws.Location())
	} else if s.head.Dir != "" && s.head.Dir != ws.Location() && s.head.WorkspaceID != ws.Info().ID {
		return fmt.Errorf("%w: it belongs to %s", ErrWorkspace, s.head.Dir)
	}
	s.head.Dir, s.head.WorkspaceID = ws.Location(), ws.Info().ID
	s.bound = true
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

// account returns the ledger of the session's own workspace.
func (s *Session) account() ledger.Ledger {
	return ledger.Open(s.Context(context.Background()), ledger.Home{}, false)
}

// Base returns the git commit that the session began on, or "". A fresh clone of that commit can take the session.
func (s *Session) Base() string { return s.account().Base().Commit }

// Move tells the session that its workspace is now at dir, as when a job resumes on another machine.
// For a workspace on another machine, dir is its Location. During a run it works only until the run has a workspace.
// If the files there lack the session's work, the next run makes it again, commits included. If the work does not fit
// them, that run fails with [ErrWorkspace] and changes nothing.
func (s *Session) Move(dir string) error {
	if host.IsRemote(dir) {
		return s.move(s.Workspace(), dir)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	return s.move(s.Workspace(), dir)
}

func (s *Session) move(from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running && s.bound {
		return ErrBusy
	}
	if s.head.Dir != from {
		return nil
	}
	s.head.Dir, s.head.WorkspaceID = to, ""
	if s.account().Home().Dir == host.Path(from) {
		s.account().MoveHome(to)
	}
	for _, inner := range s.inner() {
		if err := inner.move(from, to); err != nil {
			return err
		}
	}
	return nil
}

// planRebuild checks that the session's work fits a checkout that lacks it. It returns nil in the session's own.
func (r *run) planRebuild(ctx context.Context) (*work.Rebuild, error) {
	rebuild, err := work.From(ctx).PlanRebuild(ctx)
	return rebuild, asMisplaced(err)
}

// rebuild makes the work again. A cut on the way makes it start over, with a new plan.
func (r *run) rebuild(ctx context.Context, plan *work.Rebuild) error {
	err := r.carryOut(ctx, plan)
	if errors.Is(err, host.ErrCut) {
		return r.restore(ctx)
	}
	return err
}

// carryOut does what a plan says, and tells the model what is gone.
func (r *run) carryOut(ctx context.Context, plan *work.Rebuild) error {
	if plan == nil {
		return nil
	}
	gone, err := plan.Do(ctx)
	if err != nil || r.session.Answered() {
		return asMisplaced(err)
	}
	var lines []string
	if gone.Commands {
		lines = append(lines, "Background jobs have ended, and what commands installed or left outside the project is gone.")
	}
	if len(gone.Files) > 0 {
		lines = append(lines, "Your changes to these ignored, secret or very large files are gone: "+listNames(gone.Files))
	}
	if gone.Commits {
		lines = append(lines, "Your commits are gone, because the user's branch has moved on. Their changes are there, uncommitted.")
	}
	if len(lines) > 0 {
		r.session.Note("workspace", "The workspace is a new copy, in which your earlier changes have been made again.\n"+strings.Join(lines, "\n"))
	}
	return nil
}

// restore makes the work again when a workspace on another machine has been lost, and replaced, during the run.
func (r *run) restore(ctx context.Context) error {
	return host.DespiteCuts(func() error {
		plan, err := r.planRebuild(ctx)
		if err != nil {
			return err
		}
		return errors.Join(r.session.bind(work.From(ctx)), r.carryOut(ctx, plan))
	})
}

func asMisplaced(err error) error {
	if errors.Is(err, work.ErrMisfit) {
		return fmt.Errorf("%w: %w", ErrWorkspace, err)
	}
	return err
}
