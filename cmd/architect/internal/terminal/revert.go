package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/tool/workspace"
)

// CheckpointScope says what undo covers.
const CheckpointScope = "Checkpoints cover the file tools, not what a command changed."

// Revert goes back to before a checkpoint, or the newest if id is "". It returns the files that it changed.
func (u *UI) Revert(ctx context.Context, ws *workspace.Workspace, id string, force bool) (files []string, err error) {
	if ws.IsDryRun() {
		return nil, setup.Usagef("a dry run changes no file, so it cannot revert one")
	}
	reverted := make([]workspace.Checkpoint, 1)
	if id == "" {
		reverted[0], err = ws.Undo(ctx, workspace.RevertOptions{Force: force})
	} else {
		reverted, err = ws.Rewind(ctx, id, workspace.RevertOptions{Force: force})
	}
	if _, conflict := errors.AsType[*workspace.ConflictError](err); conflict {
		return nil, fmt.Errorf("%w; nothing was reverted (--force reverts anyway)", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w. %s", err, CheckpointScope)
	}
	for _, checkpoint := range reverted {
		u.Stdout.Line(Plain, "reverted %s: %s", checkpoint.Label, strings.Join(checkpoint.Files, ", "))
		files = append(files, checkpoint.Files...)
	}
	u.Stdout.Line(Dim, CheckpointScope)
	slices.Sort(files)
	return slices.Compact(files), nil
}

// ListCheckpoints prints a workspace's checkpoints, newest first.
func (u *UI) ListCheckpoints(ws *workspace.Workspace) error {
	checkpoints, err := ws.Checkpoints()
	var rows [][]string
	for _, c := range checkpoints {
		rows = append(rows, []string{c.ID, c.Time.Local().Format(time.DateTime), c.Label, strings.Join(c.Files, ", ")})
	}
	if len(rows) == 0 && err == nil {
		u.Stderr.Line(Plain, "no checkpoints")
	}
	u.Stdout.Table(rows)
	return err
}
