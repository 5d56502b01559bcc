package agent

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// FilesChanged lists, sorted, the files that the session and its sub-agents have changed, by any tool or command.
// It is what git would show: a file that is back as it began is left out, and so is an ignored one that a command made.
func (s *Session) FilesChanged() []string {
	ctx := s.synced()
	return slices.Concat(ledger.Open(ctx, ledger.Home{}, false).Changed(), ledger.Open(ctx, ledger.Home{}, true).Changed()) // one of the two is empty
}

// IgnoredFilesChanged lists, sorted, the files that git ignores and that the session's commands have changed.
// A folder stands for many files in it. They are not in the diff, and undo covers them.
func (s *Session) IgnoredFilesChanged() []string {
	return ledger.Open(s.synced(), ledger.Home{}, false).Ignored()
}

// synced returns the session's context, with what a crash left and without what another process has undone.
// A run has done that as it began.
func (s *Session) synced() context.Context {
	s.mu.Lock()
	ctx, running := redact.With(s.Context(context.Background()), s.secrets), s.running
	s.mu.Unlock()
	if running || ledger.Open(ctx, ledger.Home{}, false).Home().Store == "" {
		return ctx
	}
	if ws := work.Detached(ctx, false); ws != nil {
		defer ws.Host().Close()
		ctx, _ = ws.AsItStands(ctx) // with no journal to read, the session's own account stands
	}
	return ctx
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
	ctx, dryRun := redact.With(s.Context(context.Background()), s.secrets), s.head.isDryRun()
	s.mu.Unlock()
	ws := work.Detached(ctx, dryRun)
	if ws == nil {
		changes, err := ledger.Open(ctx, ledger.Home{}, dryRun).Changes(ledger.Source{})
		return ledger.AllToTool(changes), err
	}
	defer ws.Host().Close()
	return (*workspace.Workspace)(ws).Changes(ctx)
}

func (h *header) isDryRun() bool { return h.DryRun != nil && *h.DryRun }
