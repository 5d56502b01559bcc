package agent

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// FilesChanged lists, sorted, the files that the session and its sub-agents have changed, by any tool or command.
// It is what git would show: a file that is back as it began is left out, and so is an ignored one that a command made.
func (s *Session) FilesChanged() []string {
	ctx, dir := s.Context(context.Background()), s.Workspace()
	return slices.Concat(ledger.Open(ctx, dir, false).Changed(), ledger.Open(ctx, dir, true).Changed()) // one of the two is empty
}

// Diff returns the changes to [Session.FilesChanged] as a patch that git apply accepts. See [workspace.Workspace.Diff].
// After a dry run it is the work that was not written.
func (s *Session) Diff() (string, error) {
	changes, err := s.Changes()
	if err != nil {
		return "", err
	}
	return workspace.Patch(changes)
}

// Changes returns the same as [Session.Diff], as one change for each file. [workspace.Workspace.Replay] makes them in
// another workspace. Both methods work after the session's folder is gone, as a fork's soon is.
func (s *Session) Changes() ([]tool.Change, error) {
	s.mu.Lock()
	dir, dryRun := cmp.Or(s.head.Dir, ledger.Home(&s.state)), s.head.isDryRun()
	ctx := redact.With(s.Context(context.Background()), s.secrets)
	s.mu.Unlock()
	if dir == "" {
		return nil, nil
	}
	ws, err := workspace.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return ledger.Open(ctx, dir, dryRun).Changes(ledger.Source{})
	} else if err != nil {
		return nil, err
	}
	defer ws.Close()
	if dryRun {
		return ws.DryRun().Changes(ctx)
	}
	return ws.Changes(ctx)
}

func (h *header) isDryRun() bool { return h.DryRun != nil && *h.DryRun }
