package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

var (
	// ErrJournal means that the journal could not be written, as on a full disk. A run stops on it.
	ErrJournal = journal.ErrStorage
	// ErrTooLarge means that the workspace has too many files to observe. A run stops on it, before any command.
	ErrTooLarge = journal.ErrTooLarge
)

// An Observation finds out what something really changes in the workspace. The agent makes one around every call
// that may change files, so a tool needs none of its own.
//
//	observation, err := ws.Observe(ctx, "generate")
//	// ... run the generator ...
//	changes, err := observation.Finish(ctx)
//	err = observation.Keep(ctx) // or Revert
type Observation struct {
	w      *Workspace
	watch  *journal.Watch
	record *journal.Record

	planned []tool.Change // nil if the whole workspace is observed
	session *state.Bag
	// If Apply only refused the planned changes, whatever differs is someone else's work.
	applied, refused atomic.Bool
	changes          []ledger.Change
}

// observations are those under way in one workspace and its views.
type observations struct {
	mu   sync.Mutex
	open []*Observation
}

func (o *observations) find(match func(*Observation) bool) *Observation {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, observation := range slices.Backward(o.open) {
		if match(observation) {
			return observation
		}
	}
	return nil
}

func (w *Workspace) rules(ctx context.Context) journal.Rules {
	return journal.Rules{Private: w.private, Guarded: w.TouchesReadOnly, Own: w.own, Secrets: redact.From(ctx).Values()}
}

func (w *Workspace) ledger(ctx context.Context) ledger.Ledger {
	return ledger.Open(ctx, w.dir, w.dryRun)
}

var errDryObserve = errors.New("a dry run changes nothing that could be observed")

// Observe begins to watch the whole workspace. If it fails, change nothing. Label names the change in its checkpoint.
func (w *Workspace) Observe(ctx context.Context, label string) (*Observation, error) {
	if w.dryRun {
		return nil, errDryObserve
	}
	watch, err := w.journal.WatchAll(ctx, label, w.ledger(ctx).Turn(), w.rules(ctx))
	if err != nil {
		return nil, err
	}
	return w.begin(ctx, &Observation{watch: watch}, nil)
}

// ObservePlanned is [Workspace.Observe] for changes that are known in advance. It watches their files only.
func (w *Workspace) ObservePlanned(ctx context.Context, label string, changes []tool.Change) (*Observation, error) {
	if w.dryRun {
		return nil, errDryObserve
	}
	var planned []journal.File
	var results []ledger.Change
	changes = slices.Clone(changes)
	for i, change := range changes {
		name, err := w.resolve(ctx, change.Path, change.Op != tool.Delete)
		if err != nil {
			return nil, err
		}
		folders, err := w.missingFolders(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, dir := range folders {
			if !slices.ContainsFunc(planned, func(f journal.File) bool { return string(f.Path) == dir }) {
				planned = append(planned, journal.File{Path: journal.Path(dir), After: folderVersion})
			}
		}
		changes[i].Path = name
		results = append(results, ledger.Planned(changes[i]))
		planned = append(planned, results[i].File)
	}
	watch, err := w.journal.WatchFiles(ctx, label, w.ledger(ctx).Turn(), w.rules(ctx), planned)
	if err != nil {
		return nil, err
	}
	return w.begin(ctx, &Observation{watch: watch, planned: append([]tool.Change{}, changes...)}, results)
}

// begin notes the observation in the session, so that [Workspace.Recover] finds it after a crash.
func (w *Workspace) begin(ctx context.Context, o *Observation, planned []ledger.Change) (*Observation, error) {
	o.w, o.session = w, state.From(ctx).ForWorkspace()
	account, pending := w.ledger(ctx), journal.Record{Token: o.watch.Token()}
	for _, change := range planned {
		pending.Files = append(pending.Files, change.File)
	}
	if err := errors.Join(account.Keep(planned), account.Put(ledger.Pending, pending)); err != nil {
		o.watch.Cancel()
		return nil, err
	}
	w.observing.mu.Lock()
	defer w.observing.mu.Unlock()
	w.observing.open = append(w.observing.open, o)
	return o, nil
}

func (o *Observation) close() {
	o.w.observing.mu.Lock()
	defer o.w.observing.mu.Unlock()
	o.w.observing.open = slices.DeleteFunc(o.w.observing.open, func(other *Observation) bool { return other == o })
}

// Cancel ends an observation under which nothing was run.
func (o *Observation) Cancel(ctx context.Context) {
	o.close()
	o.watch.Cancel()
	o.w.ledger(ctx).Take(ledger.Pending, o.watch.Token())
}

// Finish makes a checkpoint of what has changed, even if ctx has ended, and returns the changes that git would show.
// Follow it with Keep, Revert or Hold.
func (o *Observation) Finish(ctx context.Context) ([]tool.Change, error) {
	ctx = context.WithoutCancel(ctx)
	if o.refused.Load() && !o.applied.Load() {
		o.Cancel(ctx)
		o.record = &journal.Record{}
		return nil, nil
	}
	defer o.close()
	var err error
	if o.record, err = o.watch.End(ctx); err != nil {
		return nil, err
	}
	if o.changes, err = o.w.read(ctx, o.record.Files, o.planned); err != nil {
		return nil, err
	}
	changes := make([]tool.Change, len(o.changes))
	for i, change := range o.changes {
		changes[i] = change.Described()
	}
	return changes, nil
}

// Keep makes the changes part of the session in ctx: its list of changed files, its diff and its limits.
func (o *Observation) Keep(ctx context.Context) error {
	for _, planned := range o.planned { // what a formatter inside the tool made of a text that the model wrote counts as seen
		for _, change := range o.changes {
			if string(change.Path) == planned.Path && change.Read && o.w.WasRead(ctx, planned.Path, planned.After) {
				o.w.MarkRead(ctx, planned.Path, change.After)
			}
		}
	}
	o.w.ledger(ctx).Take(ledger.Pending, o.watch.Token())
	return o.w.add(ctx, o.changes)
}

// Revert takes the changes back, those to ignored files too. [Workspace.Redo] can make them again.
// The result names the files, and any that had to stay as they are.
func (o *Observation) Revert(ctx context.Context) (Checkpoint, error) {
	ctx = context.WithoutCancel(ctx)
	if len(o.record.Files) == 0 {
		return Checkpoint{}, o.Keep(ctx)
	}
	outcome, err := o.w.journal.Undo(ctx, journal.Selection{Token: o.record.Token}, true, o.w.rules(ctx))
	if err == nil {
		o.changes = slices.DeleteFunc(slices.Clone(o.changes), func(c ledger.Change) bool { return !slices.Contains(outcome.Left, string(c.Path)) })
	}
	return summary(outcome), errors.Join(err, o.Keep(ctx)) // what stays is the session's work after all
}

// Hold is Revert for changes that wait for approval. It keeps them in the session, and returns the name under which
// [Workspace.Release] makes them again, in this process or another.
func (o *Observation) Hold(ctx context.Context) (name string, err error) {
	account := o.w.ledger(ctx)
	if err := errors.Join(account.Keep(o.changes), account.Put(ledger.Held, *o.record)); err != nil {
		return "", err
	}
	_, err = o.Revert(ctx)
	return o.record.Token, err
}

// Release makes the changes that [Observation.Hold] took back, and returns them. If one of their files has changed
// since, it changes nothing and returns a [*ConflictError].
func (w *Workspace) Release(ctx context.Context, name string) ([]tool.Change, error) {
	account := w.ledger(ctx)
	held, ok := account.Take(ledger.Held, name)
	if !ok {
		return nil, fmt.Errorf("%w: the session holds no changes under that name", ErrNoCheckpoint)
	}
	outcome, err := w.journal.Replay(ctx, held, func(v journal.Version, name journal.Path) ([]byte, error) {
		_, present := w.journal.Peek(string(name))
		return account.Content(v, present)
	}, w.rules(ctx))
	if err != nil {
		return nil, revertError(err, "")
	}
	made, err := w.read(ctx, outcome.Files, nil)
	changes := make([]tool.Change, len(made))
	for i, change := range made {
		changes[i] = change.Described()
	}
	return changes, errors.Join(err, w.add(ctx, made))
}

// Track is [Workspace.ObservePlanned] for a caller that will keep the changes. Call finish afterwards, whether or not
// they were made.
func (w *Workspace) Track(ctx context.Context, label string, changes []tool.Change) (finish func() error, err error) {
	if w.dryRun {
		return func() error { return nil }, nil // Apply records a dry run's changes
	}
	o, err := w.ObservePlanned(ctx, label, changes)
	if err != nil {
		return nil, err
	}
	return func() error {
		if _, err := o.Finish(ctx); err != nil {
			return err
		}
		return o.Keep(ctx)
	}, nil
}

// Amend prepares for a program, such as a formatter, that is handed files which a call has just changed.
// Call finish afterwards. What it did to those files is then part of that call's change, and no conflict for
// [Workspace.Undo]. Any other change in that time is the user's.
func (w *Workspace) Amend(ctx context.Context, files ...string) (finish func() error) {
	if w.dryRun || len(files) == 0 {
		return func() error { return nil }
	}
	glance := w.journal.Glance(files)
	return func() error {
		ctx := context.WithoutCancel(ctx)
		amended, err := glance.Amend(ctx, w.rules(ctx))
		if err != nil || len(amended) == 0 {
			return err
		}
		changes, err := w.read(ctx, amended, nil)
		for _, change := range changes {
			if change.Read && w.WasRead(ctx, string(change.Path), change.Before) {
				w.MarkRead(ctx, string(change.Path), change.After)
			}
		}
		return errors.Join(err, w.ledger(ctx).Amend(changes))
	}
}
