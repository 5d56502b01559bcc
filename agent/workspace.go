package agent

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Workspace returns the folder that the session works in, or "" before its first run in one.
func (s *Session) Workspace() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Dir
}

// worksIn reports whether a running session has this workspace, or none yet.
func (s *Session) worksIn(ws *work.Space) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.WorkspaceID == "" || s.head.WorkspaceID == ws.Info().ID
}

// bind ties the session to its first workspace, as its history describes that one's files.
// It follows a folder that was renamed, and takes a new folder at the old path for the same project.
func (s *Session) bind(ws *work.Space) error {
	if ws == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.head.Dir != "" && s.head.Dir != ws.Dir() && s.head.WorkspaceID != ws.Info().ID {
		return fmt.Errorf("%w: it belongs to %s", ErrWorkspace, s.head.Dir)
	}
	s.head.Dir, s.head.WorkspaceID = ws.Dir(), ws.Info().ID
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

// Move tells the session that its workspace is now at dir, as when a job resumes on another machine.
// The files there must be as the session left them.
func (s *Session) Move(dir string) error {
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
	if s.running {
		return ErrBusy
	}
	if s.head.Dir != from {
		return nil
	}
	s.head.Dir, s.head.WorkspaceID = to, ""
	if account := ledger.Open(s.Context(context.Background()), ledger.Home{}, false); account.Home().Dir == host.Path(from) {
		home := account.Home()
		home.Dir = host.Path(to)
		account.SetHome(home)
	}
	for _, inner := range s.inner() {
		if err := inner.move(from, to); err != nil {
			return err
		}
	}
	return nil
}
