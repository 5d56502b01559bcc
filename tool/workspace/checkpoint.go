package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/journal"
)

// A Checkpoint is what one call changed, and can be reverted.
type Checkpoint struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Label string    `json:"label"`
	Files []string  `json:"files"`
	// Left lists the files that a revert could not restore, because they are secret or too large to be stored.
	Left []string `json:"left,omitempty"`
}

// ErrNoCheckpoint says that there is nothing to undo or redo, or no checkpoint with the given ID.
var ErrNoCheckpoint = journal.ErrNoRecord

// A ConflictError says that reverting would replace later work.
type ConflictError struct {
	// Files have been changed by someone else since their checkpoint.
	Files []string
}

func (e *ConflictError) Error() string {
	return "changed since the checkpoint, so reverting would replace that work: " + strings.Join(e.Files, ", ")
}

// RevertOptions are the settings of [Workspace.Undo] and the methods like it.
type RevertOptions struct {
	// Force reverts files that have changed since their checkpoint. What they hold is stored first, so
	// [Workspace.Redo] brings it back.
	Force bool
}

var errDryRevert = errors.New("a dry run changes no files and no checkpoints")

// Checkpoints lists the workspace's checkpoints, newest first. The newest 500 are kept, up to 1 GB.
func (w *Workspace) Checkpoints() ([]Checkpoint, error) {
	ctx := context.Background()
	records, err := w.journal.Records(ctx, w.rules(ctx))
	return checkpointsOf(journal.Outcome{Records: records}), err
}

// ClearCheckpoints deletes the workspace's checkpoints and all that they stored, and leaves its files as they are.
func (w *Workspace) ClearCheckpoints() error {
	if w.dryRun {
		return errDryRevert
	}
	ctx := context.Background()
	return w.journal.Clear(ctx, w.rules(ctx))
}

// Undo reverts the newest call that changed files, and returns its checkpoint, which is used up.
// It fails as [Workspace.Rewind] does.
func (w *Workspace) Undo(ctx context.Context, options RevertOptions) (Checkpoint, error) {
	outcome, err := w.undo(ctx, journal.Selection{}, options)
	return summary(outcome), revertError(err, "there is nothing to undo in "+w.dir)
}

// UndoTurn reverts all that the newest request changed, and returns those checkpoints, newest first.
// It fails as [Workspace.Rewind] does.
func (w *Workspace) UndoTurn(ctx context.Context, options RevertOptions) ([]Checkpoint, error) {
	outcome, err := w.undo(ctx, journal.Selection{Turn: true}, options)
	return checkpointsOf(outcome), revertError(err, "there is nothing to undo in "+w.dir)
}

// Rewind reverts the change with the given checkpoint ID and every later one, and returns those that it reverted,
// newest first. It touches no other file. If someone else has changed one of the files since, it changes nothing
// and returns a [*ConflictError].
func (w *Workspace) Rewind(ctx context.Context, id string, options RevertOptions) ([]Checkpoint, error) {
	since, err := strconv.Atoi(id)
	if err != nil || since < 1 {
		since = -1
	}
	outcome, err := w.undo(ctx, journal.Selection{Since: since}, options)
	return checkpointsOf(outcome), revertError(err, fmt.Sprintf("%s has none with the ID %q", w.dir, id))
}

func (w *Workspace) undo(ctx context.Context, which journal.Selection, options RevertOptions) (journal.Outcome, error) {
	if w.dryRun {
		return journal.Outcome{}, errDryRevert
	}
	outcome, err := w.journal.Undo(ctx, which, options.Force, w.rules(ctx))
	if err == nil {
		err = w.ledger(ctx).Sync(w.journal.Peek)
	}
	return outcome, err
}

// Redo takes back the newest revert, whether that was an undo, a rewind or a guardrail's. It makes one new checkpoint.
// It fails as [Workspace.Rewind] does.
func (w *Workspace) Redo(ctx context.Context, options RevertOptions) (Checkpoint, error) {
	if w.dryRun {
		return Checkpoint{}, errDryRevert
	}
	outcome, err := w.journal.Redo(ctx, options.Force, w.rules(ctx))
	if err == nil {
		err = w.ledger(ctx).Sync(w.journal.Peek)
	}
	return summary(outcome), revertError(err, "there is nothing to redo in "+w.dir)
}

func revertError(err error, ifNone string) error {
	if conflict, ok := errors.AsType[*journal.ConflictError](err); ok {
		return &ConflictError{Files: conflict.Paths}
	}
	if errors.Is(err, ErrNoCheckpoint) {
		return fmt.Errorf("%w: %s", err, ifNone)
	}
	return err
}

// summary is the checkpoint of an outcome with one record, or none.
func summary(outcome journal.Outcome) Checkpoint {
	if all := checkpointsOf(outcome); len(all) > 0 {
		return all[0]
	}
	return Checkpoint{}
}

func checkpointsOf(outcome journal.Outcome) []Checkpoint {
	list := make([]Checkpoint, len(outcome.Records))
	for i, r := range outcome.Records {
		c := Checkpoint{ID: strconv.Itoa(r.ID), Time: r.Time, Label: r.Label}
		var folders []string
		for _, file := range r.Files {
			if file.Before.IsFile() || file.After.IsFile() {
				c.Files = append(c.Files, journal.Shown(file.Path))
			} else {
				folders = append(folders, journal.Shown(file.Path))
			}
		}
		if len(c.Files) == 0 {
			c.Files = folders
		}
		c.Files = slices.Compact(c.Files)
		for _, name := range outcome.Left {
			if slices.Contains(c.Files, name) {
				c.Left = append(c.Left, name)
			}
		}
		list[i] = c
	}
	return list
}
