package workspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// maxRead is how many bytes of one call's changes are read, for guardrails to judge and the session to keep.
const maxRead = 256 << 20

var folderVersion = journal.VersionOf(fs.ModeDir|0o755, nil)

// read returns, with their content, those files of a record that the session accounts for: the ones that git would
// show, and the ones that a file tool named, now or earlier.
func (w *Workspace) read(ctx context.Context, files []journal.File, planned []tool.Change) (changes []ledger.Change, err error) {
	account := w.ledger(ctx)
	for _, file := range files {
		i := slices.IndexFunc(planned, func(c tool.Change) bool { return c.Path == string(file.Path) })
		if i >= 0 {
			if change := ledger.Planned(planned[i]); change.File.Before.Same(file.Before) && change.File.After.Same(file.After) {
				change.File = file
				changes = append(changes, change)
				continue
			}
		}
		if (file.Before.IsFile() || file.After.IsFile()) && (file.Class == journal.Listed || account.Has(string(file.Path))) {
			changes = append(changes, ledger.Change{File: ledger.FilesOnly(file)})
		}
	}
	if !slices.ContainsFunc(changes, func(c ledger.Change) bool { return !c.Read }) {
		return changes, nil
	}
	room := int64(maxRead)
	return changes, w.journal.Contents(ctx, w.rules(ctx), func(content func(journal.Version, journal.Path) ([]byte, error)) error {
		for i := range changes {
			c := &changes[i]
			before, after := c.File.Before, c.File.After
			if c.Read || before.Unstored() || after.Unstored() || max(before.Size, after.Size) > MaxFileSize || before.Size+after.Size > room {
				continue
			}
			room -= before.Size + after.Size
			var faults [2]error
			if before.IsFile() {
				c.Before, faults[0] = content(before, c.Path)
			}
			if after.IsFile() {
				c.After, faults[1] = content(after, c.Path)
			}
			if c.Read = faults == [2]error{}; !c.Read {
				c.Before, c.After = nil, nil
			}
		}
		return nil
	})
}

func (w *Workspace) add(ctx context.Context, changes []ledger.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if bag := state.From(ctx).ForWorkspace(); ledger.Home(bag) == "" {
		ledger.SetHome(bag, w.dir)
	}
	account := w.ledger(ctx)
	account.SetStore(w.checkpoints)
	return account.Add(changes)
}

// Recover brings the session in ctx up to date with the workspace: it adds what a call changed before its process was
// killed, and drops what has been undone since. A run does this as it begins.
func (w *Workspace) Recover(ctx context.Context) error {
	if w.dryRun {
		return nil
	}
	removeAbandonedForks()
	account := w.ledger(ctx)
	for _, token := range account.Tokens(ledger.Pending) {
		if w.observing.find(func(o *Observation) bool { return o.watch.Token() == token }) != nil {
			continue
		}
		record, err := w.journal.Find(ctx, token, w.rules(ctx))
		if err != nil {
			return err
		}
		pending, _ := account.Take(ledger.Pending, token)
		if record == nil { // with no folder, the journal died with the process, and only a planned change can be told
			record = &pending
			record.Files = slices.DeleteFunc(slices.Clone(record.Files), func(file journal.File) bool {
				now, _ := w.journal.Peek(string(file.Path))
				return !now.Same(file.After)
			})
		}
		changes, err := w.read(ctx, record.Files, nil)
		if err := errors.Join(err, w.add(ctx, changes)); err != nil {
			return err
		}
	}
	return account.Sync(w.journal.Peek)
}

// Diff returns what the session in ctx has changed, by any tool or command and in its sub-agents too, as a patch for
// `git apply`. It leaves out the user's own changes, and what has been undone. If it must leave out a file's change,
// the patch comes with an [*IncompleteDiffError].
func (w *Workspace) Diff(ctx context.Context) (string, error) {
	changes, err := w.Changes(ctx)
	if err != nil {
		return "", err
	}
	return Patch(changes)
}

// Changes returns the same as [Workspace.Diff], as one change for each file. [Workspace.Replay] makes them elsewhere.
func (w *Workspace) Changes(ctx context.Context) ([]tool.Change, error) {
	account, stored := w.ledger(ctx), w.journal
	if at := account.Store(); at != "" && w.checkpoints == "" {
		stored = journal.New(w.root, w.dir, at)
		defer stored.Close()
	}
	source := ledger.Source{Peek: w.journal.Peek, Content: func(v journal.Version, name journal.Path) (data []byte, err error) {
		err = stored.Contents(ctx, w.rules(ctx), func(content func(journal.Version, journal.Path) ([]byte, error)) error {
			data, err = content(v, name)
			return err
		})
		return data, err
	}}
	if w.dryRun {
		source.Peek = func(name string) (journal.Version, []byte) {
			n, _ := w.load(ctx, name) // what cannot be read is looked for in the session
			return n.version(), n.Data
		}
	}
	return account.Changes(source)
}
