package journal

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/history"
)

// A transaction is one that this process has open.
type transaction struct {
	pending
	// tree and states are what it began from. They are nil if it watches only its planned files.
	tree   *host.Folder
	states []*history.State
	// unwritable holds the paths that were read-only to all of its work.
	unwritable []string

	endTurn, unhold func()
}

// Begin implements [host.Journal]. It returns the scan that the transaction starts from, if it takes one.
func (j *Journal) Begin(ctx context.Context, rules host.Rules, wanted host.Transaction) (*host.Folder, error) {
	if err := checkNames(wanted); err != nil {
		return nil, err
	}
	if wanted.Scope == host.Nothing {
		return nil, j.noteRequest(ctx, rules, wanted)
	}
	t := &transaction{endTurn: func() {}, unhold: func() {}}
	t.Transaction = wanted
	t.Planned, t.HasPlan = nil, len(wanted.Planned) > 0 && wanted.Amends == ""
	if wanted.Scope == host.Everything {
		var err error
		if t.endTurn, err = j.lockAcross(ctx, "turn"); err != nil {
			return nil, err
		}
	}
	err := j.exclusive(ctx, rules, func() (err error) {
		t.Time = time.Now().UTC()
		switch {
		case t.watchesAll():
			err = j.watchAll(ctx, rules, t)
		case !j.isInForce(t.Amends): // it amends none, or one that went with a lost workspace
			t.Amends = ""
			err = j.watchFiles(rules, t, wanted.Planned)
		}
		if err != nil {
			return err
		}
		return j.hold(t)
	})
	if err != nil {
		t.endTurn()
		return nil, err
	}
	return t.tree, nil
}

func (j *Journal) watchAll(ctx context.Context, rules host.Rules, t *transaction) (err error) {
	if t.tree, err = j.refresh(ctx, rules, t.Request); err != nil {
		return err
	}
	if t.Changes, err = j.sinceSnapshot(t.tree); err != nil {
		return err
	}
	t.Manifest = j.snapshot.name
	if t.states, err = j.history.All(ctx, t.tree); err != nil {
		return err
	}
	t.Repos, err = j.storeStates(rules, t.states)
	return err
}

// watchFiles stores what the planned files hold, and notes the folders that must be made for them.
func (j *Journal) watchFiles(rules host.Rules, t *transaction, planned []host.Change) error {
	k := j.newKeeper(rules, len(planned) < manyFiles)
	j.sealOlder(k.secrets)
	watched := map[host.Path]bool{}
	for _, change := range t.Changes {
		watched[change.Path] = true
	}
	for _, change := range planned {
		if !isPlainPath(change.Path) {
			return host.Refusal(string(change.Path) + " is outside the workspace")
		}
		for _, change := range append(j.missingFolders(change), change) {
			if watched[change.Path] {
				continue
			}
			watched[change.Path] = true
			before, err := k.look(change.Path)
			if err != nil {
				return err
			}
			t.Changes = append(t.Changes, host.Change{Path: change.Path, Before: before, After: change.After, Class: change.Class, Inherited: change.Inherited})
		}
	}
	return nil
}

// missingFolders returns the folders that must be made to hold a new file, outermost first.
func (j *Journal) missingFolders(change host.Change) (folders []host.Change) {
	for dir := path.Dir(string(change.Path)); dir != "." && change.After.Exists(); dir = path.Dir(dir) {
		if stamp, ok := j.root.Stamp(dir); ok && stamp.Mode.IsDir() {
			break
		}
		folders = slices.Insert(folders, 0, host.Change{Path: host.Path(dir), After: host.NewFolder, Class: change.Class})
	}
	return folders
}

// hold stores an open transaction, and marks it as having a living process.
func (j *Journal) hold(t *transaction) (err error) {
	if j.open[t.Token] != nil {
		return errors.New("that transaction is open already")
	}
	if err := j.writePending(&t.pending); err != nil {
		return err
	}
	if t.unhold, err = j.store.hold(t.name()); err != nil {
		j.removePending(&t.pending)
		return storageError(err)
	}
	j.open[t.Token] = t
	return nil
}

// release lets go of a transaction. If its pending file is still there, the next use of the journal ends it.
func (j *Journal) release(t *transaction) {
	delete(j.open, t.Token)
	t.unhold()
	t.endTurn()
}

// noteRequest makes an empty record, unless there is nothing that an undo of the request could mistake for its own.
func (j *Journal) noteRequest(ctx context.Context, rules host.Rules, t host.Transaction) error {
	if j.unused() {
		return nil
	}
	return j.exclusive(ctx, rules, func() error {
		entries, err := j.entries(transactions)
		if err != nil || !slices.ContainsFunc(entries, func(e entry) bool { return e.state != empty }) || entries[0].request == t.Request {
			return err
		}
		if entries[0].state == empty && entries[0].of(t.Session) {
			j.store.remove(entries[0].name())
		}
		// It takes no ID of its own, so that the checkpoints' numbers have no gaps.
		marker := entry{transactions, entries[0].id, empty, sessionHash(t.Session), t.Request, t.Token}
		return j.writeRecord(&record{Record: host.Record{Transaction: t, Time: time.Now().UTC()}, entry: marker})
	})
}

// CouldNotWrite says that all the work of an open transaction finds these paths read-only.
func (j *Journal) CouldNotWrite(token host.Token, paths []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.open[token]; t != nil {
		t.unwritable = paths
	}
}

// Keep implements [host.Journal].
func (j *Journal) Keep(ctx context.Context, token host.Token) error {
	return j.locked(ctx, host.Rules{}, func() error {
		if t := j.open[token]; t != nil {
			j.store.remove(t.name()) // before it is released, or it would count as abandoned
			j.release(t)
			j.removePending(&t.pending)
			return nil
		}
		e, found, err := j.find(token)
		if !found || e.state != host.Ended {
			return err
		}
		j.newest, err = j.setState(e, host.Kept, 0)
		return err
	})
}
