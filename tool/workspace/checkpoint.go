package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Checkpoint is the state of some files before one change to them.
type Checkpoint struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Label string    `json:"label"`
	Files []string  `json:"files"`
}

// ErrNoCheckpoint says that there is nothing to undo, or no checkpoint with the given ID.
var ErrNoCheckpoint = errors.New("no checkpoint")

// A ConflictError says that reverting would erase later work.
type ConflictError struct {
	// Files have been changed by something other than the file tools since their checkpoint.
	Files []string
}

func (e *ConflictError) Error() string {
	return "changed since the checkpoint, so reverting would lose that work: " + strings.Join(e.Files, ", ")
}

// RevertOptions are the settings of [Workspace.Undo] and [Workspace.Rewind].
type RevertOptions struct {
	// Force reverts files that have changed since their checkpoint, and so loses those changes.
	Force bool
}

// Checkpoints lists the workspace's checkpoints, newest first. The newest 500 are kept, up to 256 MB.
func (w *Workspace) Checkpoints() ([]Checkpoint, error) {
	defer w.lock()()
	ids, err := w.recordIDs()
	list := make([]Checkpoint, len(ids))
	for i, id := range ids {
		r, err := w.readRecord(id)
		if err != nil {
			return nil, err
		}
		list[i] = r.checkpoint()
	}
	return list, err
}

// ClearCheckpoints deletes the workspace's checkpoints, and leaves its files as they are.
func (w *Workspace) ClearCheckpoints() error {
	if w.dryRun {
		return errDryRevert
	}
	defer w.lock()()
	return os.RemoveAll(w.checkpoints)
}

var errDryRevert = errors.New("a dry run changes no files and no checkpoints")

// Undo reverts the newest change and returns its checkpoint, which is used up. It fails as [Workspace.Rewind] does.
func (w *Workspace) Undo(ctx context.Context, options RevertOptions) (Checkpoint, error) {
	defer w.lock()()
	ids, err := w.recordIDs()
	if err != nil {
		return Checkpoint{}, err
	}
	if len(ids) == 0 {
		return Checkpoint{}, fmt.Errorf("%w: there is nothing to undo in %s", ErrNoCheckpoint, w.dir)
	}
	reverted, err := w.revert(ctx, ids[:1], options)
	if err != nil {
		return Checkpoint{}, err
	}
	return reverted[0], nil
}

// Rewind reverts the change with the given checkpoint ID and every later one, and returns those that it reverted,
// newest first. It touches no other file. It changes nothing and returns a [*ConflictError] if that would lose work.
func (w *Workspace) Rewind(ctx context.Context, id string, options RevertOptions) ([]Checkpoint, error) {
	defer w.lock()()
	ids, err := w.recordIDs()
	if err != nil {
		return nil, err
	}
	last := slices.IndexFunc(ids, func(n int) bool { return strconv.Itoa(n) == id })
	if last < 0 {
		return nil, fmt.Errorf("%w %q in %s", ErrNoCheckpoint, id, w.dir)
	}
	return w.revert(ctx, ids[:last+1], options)
}

// revert rehearses all of the checkpoints in memory, so that a conflict in any stops it before the first write.
func (w *Workspace) revert(ctx context.Context, ids []int, options RevertOptions) ([]Checkpoint, error) {
	if w.dryRun {
		return nil, errDryRevert
	}
	records := make([]*record, len(ids))
	rehearsed := map[string]node{}
	var conflicts []string
	for i, id := range ids {
		r, err := w.readRecord(id)
		if err != nil {
			return nil, err
		}
		records[i] = r
		for _, file := range r.Files {
			now, ok := rehearsed[file.Path]
			if err = nil; !ok {
				now, err = w.loadExact(ctx, file.Path)
			}
			if err != nil || !now.same(file.Before) && !slices.Contains(file.After, now.fingerprint()) {
				conflicts = append(conflicts, file.Path)
			}
			rehearsed[file.Path] = file.Before
		}
		for _, dir := range r.Folders {
			rehearsed[dir] = node{}
		}
	}
	if len(conflicts) > 0 && !options.Force {
		slices.Sort(conflicts)
		return nil, &ConflictError{Files: slices.Compact(conflicts)}
	}
	var reverted []Checkpoint
	for _, r := range records {
		if err := w.restore(ctx, r); err != nil {
			return reverted, fmt.Errorf("checkpoint %d: %w", r.id, err)
		}
		reverted = append(reverted, r.checkpoint())
	}
	return reverted, nil
}

func (w *Workspace) restore(ctx context.Context, r *record) error {
	var steps []step
	for _, file := range r.Files {
		now, err := w.loadExact(ctx, file.Path)
		if errors.Is(err, errTooLarge) {
			// Too large to copy for the way back, and only a forced revert gets here.
			now, err = node{}, w.root.Remove(file.Path)
		}
		if err != nil {
			return err
		}
		to := file.Before
		if to.Exists && now.Exists && now.Mode.Type() == to.Mode.Type() && now.Mode != file.Mode {
			to.Mode = now.Mode // the user's own chmod stays
		}
		if !to.same(now) || to.Mode != now.Mode {
			steps = append(steps, step{file.Path, now, to})
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.writeDisk(ctx, steps); err != nil {
		return err
	}
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(r.Folders))) {
		if now, err := w.loadExact(ctx, dir); err == nil && now.Mode.IsDir() {
			_ = w.root.Remove(dir) // one that holds other files by now stays
		}
	}
	return w.removeRecord(r.id)
}

func (r *record) checkpoint() Checkpoint {
	c := Checkpoint{ID: strconv.Itoa(r.id), Time: r.Time, Label: r.Label}
	for _, file := range r.Files {
		c.Files = append(c.Files, file.Path)
	}
	return c
}
