package workspace

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// Fork returns a temporary copy of the workspace, in which an agent can work without touching this one.
//
// The copy has the present files, uncommitted and ignored ones too, and installed dependencies such as node_modules.
// It has no caches, no build output that code does not import, and no secret file that git does not track.
// Its git index and branches are its own.
//
// Close deletes it. If the process is killed first, the next run or fork of any workspace does.
func (w *Workspace) Fork(ctx context.Context) (*Workspace, error) {
	fork, err := w.space().Fork(ctx)
	return (*Workspace)(fork), err
}

// Merge makes in this workspace all the changes that git would show in a fork since it was made, as one checkpoint.
// They count as changes of the session in ctx. It fails as [Workspace.Replay] does.
func (w *Workspace) Merge(ctx context.Context, fork *Workspace) error {
	changes, err := fork.space().SinceFork(ctx)
	if err != nil {
		return err
	}
	_, err = w.space().Replay(ctx, "merge", host.Write{Changes: changes})
	return asConflict(err)
}

// Replay makes changes that were made somewhere else, such as those from a session's Changes, as one checkpoint.
// Unlike [Workspace.Apply] it takes links, modes and deletions as they are, and asks no guardrail.
//
// It makes all of the changes or none. If a file's content matches neither the change's Before nor its After, the error
// is a [*ConflictError].
func (w *Workspace) Replay(ctx context.Context, label string, changes []tool.Change) error {
	_, err := w.space().Replay(ctx, label, host.Write{Changes: ledger.AllFromTool(changes)})
	return asConflict(err)
}
