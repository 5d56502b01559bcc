package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A Checkpoint is what one call changed, and can be reverted.
type Checkpoint struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Label string    `json:"label"`
	// Session is the id of the session that made it, if any.
	Session string `json:"session,omitempty"`
	// Files names the files, ignored ones too. All that changed in a repository goes by the name of its .git folder.
	Files []string `json:"files"`
	// Left lists what a revert did not bring back: a file that is secret or too large to be stored, or one that may
	// hold someone else's work. [RevertOptions] can force the second kind.
	Left []string `json:"left,omitempty"`
	// Rebuildable lists the folders, such as node_modules, that changed and that a revert leaves to the tool which makes them.
	Rebuildable []string `json:"rebuildable,omitempty"`
}

// Changes returns what the checkpoint with this ID, in the workspace of ctx, did to the files that git shows.
// A file that has been undone singly is left out.
func (c Checkpoint) Changes(ctx context.Context) ([]tool.Change, error) {
	space := work.From(ctx)
	if space == nil {
		return nil, errors.New("the context has no workspace: use workspace.With")
	}
	records, err := space.Host().Records(ctx, space.Rules(ctx), host.RecordQuery{})
	i := slices.IndexFunc(records, func(r host.Record) bool { return r.State.InForce() && strconv.Itoa(r.ID) == c.ID })
	if i < 0 {
		return nil, cmp.Or(err, fmt.Errorf("%w: %s has none with the ID %q", ErrNoCheckpoint, space.Dir(), c.ID))
	}
	changes, err := space.ChangesOf(ctx, records[i])
	return ledger.AllToTool(changes), err
}

// ErrNoCheckpoint says that there is nothing to undo or redo, or no checkpoint with the given ID.
var ErrNoCheckpoint = host.ErrNoRecord

// A ConflictError says that a revert or a merge would replace later work.
type ConflictError struct {
	// Files have been changed by someone else since their checkpoint. The list also names branches and the like.
	Files []string
}

func (e *ConflictError) Error() string {
	return "these have changed meanwhile, and that work would be lost: " + strings.Join(e.Files, ", ")
}

func asConflict(err error) error {
	if conflict, ok := errors.AsType[*host.ConflictError](err); ok {
		return &ConflictError{Files: conflict.Names}
	}
	return err
}

// inTheWayError is a conflict with a file that has taken the place of a folder, when only a path in that folder was named.
type inTheWayError struct {
	*ConflictError
	file, named string
}

func (e *inTheWayError) Unwrap() error { return e.ConflictError }

func (e *inTheWayError) Error() string {
	advice := fmt.Sprintf("%s cannot come back while %s is a file: name %[2]s to undo that too", e.named, e.file)
	if len(e.Files) == 1 {
		return advice
	}
	return e.ConflictError.Error() + "; " + advice
}

func explainInTheWay(err error, named []string) error {
	conflict, ok := errors.AsType[*ConflictError](err)
	if !ok {
		return err
	}
	for _, file := range conflict.Files {
		i := slices.IndexFunc(named, func(name string) bool { return host.Within(name, file) })
		if i >= 0 && !host.WithinAny(file, named) {
			return &inTheWayError{conflict, file, named[i]}
		}
	}
	return err
}

// RevertOptions are the settings of [Workspace.Undo] and the methods like it.
type RevertOptions struct {
	// Force reverts files and refs that have changed since their checkpoint, and those that changed between calls while
	// a job ran. What they hold is stored first, so [Workspace.Redo] brings it back.
	Force bool
	// Paths limits an undo or a rewind to these files and folders, absolute or relative to the workspace. The rest of their
	// checkpoints stays, commits too, and can be undone later. [Workspace.Undo] then takes the newest call that changed
	// each path, and [Workspace.UndoTurn] the newest request that did. If one has no such change, nothing is reverted.
	Paths []string
}

// Checkpoints lists the workspace's checkpoints, newest first. About 500 are kept, and all of the newest request's.
func (w *Workspace) Checkpoints() (checkpoints []Checkpoint, err error) {
	ctx, space := context.Background(), w.space()
	records, err := space.Host().Records(ctx, space.Rules(ctx), host.RecordQuery{})
	checkpoints = []Checkpoint{}
	for _, r := range records {
		if r.State.InForce() && !r.Hollow() {
			checkpoints = append(checkpoints, checkpointOf(r))
		}
	}
	return checkpoints, err
}

// ClearCheckpoints deletes the workspace's checkpoints and all that they stored, and leaves its files as they are.
func (w *Workspace) ClearCheckpoints() error {
	if w.IsDryRun() {
		return work.ErrDryRun
	}
	ctx, space := context.Background(), w.space()
	return space.Host().Clear(ctx, space.Rules(ctx))
}

// Undo reverts the newest call that changed something, and returns its checkpoint.
// It chooses and fails as [Workspace.Rewind] does.
func (w *Workspace) Undo(ctx context.Context, options RevertOptions) (Checkpoint, error) {
	reverted, err := w.revert(ctx, host.Revert{To: host.Undone}, options, "there is nothing to undo in "+w.Dir())
	return append(reverted, Checkpoint{})[0], err
}

// UndoTurn reverts all that the newest request changed, and returns those checkpoints, newest first. If that request
// changed nothing, the error is [ErrNoCheckpoint], and the next call takes the request before it.
// It chooses and fails as [Workspace.Rewind] does.
func (w *Workspace) UndoTurn(ctx context.Context, options RevertOptions) ([]Checkpoint, error) {
	return w.revert(ctx, host.Revert{To: host.Undone, Request: true}, options, "there is nothing to undo in "+w.Dir())
}

// Rewind reverts the checkpoint with the given ID and every later one, and returns those that it reverted, newest
// first. That covers files, and a repository's HEAD, branches, tags, stash, index and any merge or rebase under way.
// If someone else has changed one of those since, it changes nothing and returns a [*ConflictError].
//
// Under a session's context, it takes only that session's checkpoints.
func (w *Workspace) Rewind(ctx context.Context, id string, options RevertOptions) ([]Checkpoint, error) {
	since, err := strconv.Atoi(id)
	if err != nil || since < 1 {
		since = -1
	}
	return w.revert(ctx, host.Revert{To: host.Undone, Since: since}, options, fmt.Sprintf("%s has none with the ID %q", w.Dir(), id))
}

// Redo takes back the newest revert, whether that was an undo, a rewind or a guardrail's, and sums it up as one checkpoint.
// It chooses and fails as [Workspace.Rewind] does.
func (w *Workspace) Redo(ctx context.Context, options RevertOptions) (Checkpoint, error) {
	if len(options.Paths) > 0 {
		return Checkpoint{}, errors.New("a redo takes back a whole revert, and no single paths")
	}
	redone, err := w.revert(ctx, host.Revert{To: host.Kept}, options, "there is nothing to redo in "+w.Dir())
	return append(redone, Checkpoint{})[0], err
}

func (w *Workspace) revert(ctx context.Context, revert host.Revert, options RevertOptions, ifNone string) (checkpoints []Checkpoint, err error) {
	revert.Force = options.Force
	revert.Paths, err = namesIn(w.Dir(), options.Paths)
	if err != nil {
		return nil, err
	}
	outcome, err := w.space().Revert(ctx, revert)
	if errors.Is(err, ErrNoCheckpoint) && err.Error() == ErrNoCheckpoint.Error() {
		return nil, fmt.Errorf("%w: %s", err, ifNone)
	}
	for i, r := range outcome.Records {
		if !r.Hollow() || i == len(outcome.Records)-1 && len(checkpoints) == 0 {
			checkpoints = append(checkpoints, checkpointOf(r))
		}
	}
	if len(checkpoints) == 0 {
		return nil, explainInTheWay(asConflict(err), revert.Paths)
	}
	checkpoints[0].Rebuildable = outcome.Rebuildable
	for _, name := range outcome.Left {
		i := max(0, slices.IndexFunc(checkpoints, func(c Checkpoint) bool { return slices.Contains(c.Files, name) }))
		checkpoints[i].Left = append(checkpoints[i].Left, name)
	}
	return checkpoints, err
}

func checkpointOf(r host.Record) Checkpoint {
	return Checkpoint{ID: strconv.Itoa(r.ID), Time: r.Time, Label: r.Label, Session: r.Session, Files: work.Names(r)}
}
