package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// namesShown is how many of a checkpoint's files are printed.
const namesShown = 20

// A Reversal says what to take back. The zero Reversal is the newest call.
type Reversal struct {
	// Since is a checkpoint's ID: its change and every later one.
	Since string
	// Turn is all that the newest request changed, and Redo the newest revert.
	Turn, Redo bool
	Force      bool
	// Paths limits it to these files and folders.
	Paths []string
}

// Revert takes changes back and prints them. It returns the files that it changed.
func (u *UI) Revert(ctx context.Context, ws *workspace.Workspace, what Reversal) (files []string, err error) {
	if ws.IsDryRun() {
		return nil, report.Usagef("a dry run changes no file, so it cannot revert one")
	}
	ctx, options := redact.With(ctx, u.Secrets), workspace.RevertOptions{Force: what.Force, Paths: what.Paths}
	reverted, verb := make([]workspace.Checkpoint, 1), "reverted"
	switch {
	case what.Redo:
		reverted[0], err = ws.Redo(ctx, options)
		verb = "redid"
	case what.Turn:
		reverted, err = ws.UndoTurn(ctx, options)
	case what.Since != "":
		reverted, err = ws.Rewind(ctx, what.Since, options)
	default:
		reverted[0], err = ws.Undo(ctx, options)
	}
	if _, conflict := errors.AsType[*workspace.ConflictError](err); conflict {
		return nil, fmt.Errorf("%w; nothing was changed (--force goes ahead, and stores that work first)", err)
	} else if err != nil {
		return nil, err
	}
	var left []string
	for _, c := range reverted {
		if done := slices.DeleteFunc(c.Files, func(name string) bool { return slices.Contains(c.Left, name) }); len(done) > 0 {
			u.Stdout.Line(Plain, "%s %s: %s", verb, c.Label, names(done))
			files = append(files, done...)
		}
		left = append(left, c.Left...)
		if len(c.Rebuildable) > 0 {
			u.Stderr.Warn("%s changed too. Undo leaves what can be made again, so install or build to match the files", names(c.Rebuildable))
		}
	}
	if what.Force && !what.Redo {
		u.Stdout.Line(Dim, "What these files held is stored: architect redo brings it back.")
	}
	slices.Sort(left)
	if len(left) > 0 {
		err = fmt.Errorf("cannot bring back or remove %s. A file that is secret or too large is not stored, nor what git has pruned since. "+
			"A file that changed between calls while a job ran may be your own work, and --force reverts it too", names(slices.Compact(left)))
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

func names(files []string) string {
	if len(files) > namesShown {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:namesShown], ", "), len(files)-namesShown)
	}
	return strings.Join(files, ", ")
}

// ListCheckpoints prints a workspace's checkpoints, newest first.
func (u *UI) ListCheckpoints(ws *workspace.Workspace) error {
	checkpoints, err := ws.Checkpoints()
	var rows [][]string
	for _, c := range checkpoints {
		rows = append(rows, []string{c.ID, c.Time.Local().Format(time.DateTime), c.Label, names(c.Files)})
	}
	if len(rows) == 0 && err == nil {
		u.Stderr.Line(Plain, "no checkpoints")
	}
	u.Stdout.Table(rows)
	return err
}

// ShowChanges prints changes as a patch, or with stat only their sizes.
func (u *UI) ShowChanges(changes []tool.Change, stat bool) error {
	if stat && len(changes) > 0 {
		u.Stdout.ShowStat(changes)
		return nil
	}
	return u.ShowPatch(workspace.Patch(changes))
}

// ShowPatch prints a patch: in colour on a terminal, and anywhere else byte for byte, for git apply.
// It returns err, which came with the patch.
func (u *UI) ShowPatch(patch string, err error) error {
	switch {
	case patch == "" && err == nil:
		u.Stderr.Line(Plain, "no changes")
	case u.Stdout.terminal:
		u.Stdout.Diff(patch)
	default:
		masked := u.Secrets.Mask(patch)
		if masked != patch {
			u.Stderr.Warn("a key in the diff is hidden, so git apply will not take that part")
		}
		_, writeErr := io.WriteString(u.Stdout.Unfiltered(), masked)
		err = errors.Join(err, writeErr)
	}
	return err
}
