package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// A Watch is a call under way. It is stored before the call begins, so that another process can finish it after a crash.
type Watch struct {
	journal *Journal
	rules   Rules
	pending pending
	release func()

	tree    *folder // nil for a watch of some files only
	classes *classifier
}

// pending is the stored form of a watch.
type pending struct {
	Record
	// Manifest names the scan that the watch began from, and Files is then how the tree differed from that.
	// With no manifest, Files holds the changes that the call means to make.
	Manifest string `json:"manifest,omitempty"`
	// Others holds what other calls and reverts have made of paths since.
	Others map[Path]Version `json:"others,omitempty"`
}

func (p *pending) name() string { return pendingDir + "/" + p.Token }

// Token identifies the watch, and later its record.
func (w *Watch) Token() string { return w.pending.Token }

func (j *Journal) newWatch(label, turn string, rules Rules) *Watch {
	return &Watch{journal: j, rules: rules, pending: pending{Record: Record{
		Version: formatVersion, Time: time.Now().UTC(), Label: label, Turn: turn, Token: rand.Text(),
	}}}
}

// WatchAll begins to watch the whole folder.
func (j *Journal) WatchAll(ctx context.Context, label, turn string, rules Rules) (*Watch, error) {
	w := j.newWatch(label, turn, rules)
	return w, j.withRecovery(ctx, rules, func() (err error) {
		if w.tree, w.classes, err = j.refresh(ctx, rules); err != nil {
			return err
		}
		w.classes.pin()
		if w.pending.Files, err = j.sinceSnapshot(w.tree, false); err != nil {
			return err
		}
		w.pending.Manifest = j.snapshot.name
		return w.begin()
	})
}

func (j *Journal) refresh(ctx context.Context, rules Rules) (*folder, *classifier, error) {
	tree, classes, err := j.scan(ctx, j.baseline(), rules, false)
	if err == nil {
		j.tree = tree
	} else if errors.Is(err, ErrStorage) {
		j.collect() // what was stored of a scan that filled the disk must not keep it full
	}
	return tree, classes, err
}

// Unstorable lists the files and folders whose content the journal could not bring back, but for secret ones.
func (j *Journal) Unstorable(ctx context.Context, rules Rules) (paths []string, err error) {
	err = j.Exclusive(ctx, func() error {
		tree, _, err := j.refresh(ctx, rules)
		if err != nil {
			return err
		}
		paths = tree.unstorable()
		_, err = j.sinceSnapshot(tree, false)
		return err
	})
	return paths, err
}

// Unstorable is [Journal.Unstorable] as of when the watch began.
func (w *Watch) Unstorable() []string { return w.tree.unstorable() }

func (f *folder) unstorable() (paths []string) {
	if f == nil {
		return nil
	}
	for i := range f.entries {
		n := &f.entries[i]
		if n.name == ".git" || n.folder == nil && n.skipped != skippedAsTooLarge && !n.version.Unstored() || isSecret(n.name) {
			continue
		}
		if n.folder == nil {
			paths = append(paths, n.name)
		}
		for _, name := range n.folder.unstorable() {
			paths = append(paths, n.name+"/"+name)
		}
	}
	return paths
}

// WatchFiles begins to watch the paths of planned changes, and fills in their Before.
func (j *Journal) WatchFiles(ctx context.Context, label, turn string, rules Rules, planned []File) (*Watch, error) {
	w := j.newWatch(label, turn, rules)
	return w, j.withRecovery(ctx, rules, func() (err error) {
		k := &keeper{journal: j, rules: rules, durable: true}
		for i, file := range planned {
			if planned[i].Before, err = k.look(string(file.Path)); err != nil {
				return err
			}
		}
		w.pending.Files = slices.Clone(planned)
		return w.begin()
	})
}

func (w *Watch) begin() (err error) {
	if err := w.journal.writePending(&w.pending); err != nil {
		return err
	}
	if w.release, err = w.journal.store.hold(w.pending.name()); err != nil {
		w.journal.removePending(&w.pending)
	}
	return storageError(err)
}

// Cancel ends a watch under which nothing was changed.
func (w *Watch) Cancel() {
	w.journal.mu.Lock()
	defer w.journal.mu.Unlock()
	w.journal.store.remove(w.pending.name()) // before it is released, or it would count as abandoned
	w.release()
	w.journal.removePending(&w.pending)
}

// End records what changed. The record has no ID if nothing did. If End fails, the next use of the journal tries again.
func (w *Watch) End(ctx context.Context) (r *Record, err error) {
	j, released := w.journal, false
	err = j.Exclusive(ctx, func() error {
		w.release()
		released = true
		if stored, err := j.readPending(w.pending.Token); err == nil {
			w.pending.Others = stored.Others
		}
		files, err := w.changes(ctx, nil)
		if err == nil {
			r, err = j.commit(&w.pending, files)
		}
		return err
	})
	if !released {
		w.release()
	}
	return r, err
}

// changes compares the watched paths with what they were. Known holds versions that are newer than the watch's tree.
func (w *Watch) changes(ctx context.Context, known map[Path]Version) (files []File, err error) {
	j := w.journal
	if w.tree == nil {
		k := &keeper{journal: j, rules: w.rules}
		for _, file := range w.pending.Files {
			if file.After, err = k.look(string(file.Path)); err != nil {
				return nil, err
			}
			if other, ok := w.pending.Others[file.Path]; ok {
				file.Before = other
			}
			if file.Before != file.After {
				files = append(files, file)
			}
		}
		return files, nil
	}
	tree, classes, err := j.scan(ctx, w.tree, w.rules, true)
	if err != nil {
		return nil, err
	}
	j.tree = tree
	if known == nil {
		known = map[Path]Version{}
	}
	for name, version := range w.pending.Others {
		// A file tool can write where no scan looks, as in a build folder.
		if _, seen := known[name]; seen || tree.at(name) != nil || w.tree.at(name) != nil {
			known[name] = version
		}
	}
	files = withoutGitsOwnWork(overlay(compare(nil, ".", w.tree, tree), known, func(name Path) Version {
		if n := tree.at(name); n != nil {
			return n.visible()
		}
		return Version{}
	}))
	if w.classes == nil {
		w.classes = j.classifier()
	}
	j.classify(files, w.classes, classes, w.rules)
	return files, nil
}

func (j *Journal) commit(p *pending, files []File) (*Record, error) {
	j.glanced.Clear()
	r := p.Record
	if r.Files = files; len(files) > 0 {
		if err := j.push(undoStack, &r); err != nil {
			return nil, err
		}
	}
	j.removePending(p)
	j.collectIfDue(&r)
	return &r, nil
}

func (j *Journal) writePending(p *pending) error {
	data, err := json.Marshal(p)
	if err == nil {
		err = j.store.put(p.name(), data, p.Manifest == "")
	}
	return storageError(err)
}

func (j *Journal) removePending(p *pending) {
	j.store.remove(p.name())
	j.store.remove(p.name() + heldSuffix)
}

func (j *Journal) readPending(token string) (*pending, error) {
	data, err := read(j.store, pendingDir+"/"+token)
	p := &pending{}
	if err == nil {
		err = json.Unmarshal(data, p)
	}
	if err == nil && (p.Version != formatVersion || p.Token != token) {
		err = errors.ErrUnsupported
	}
	return p, err
}

// pendings returns the watches that have not ended, oldest first.
func (j *Journal) pendings() (all []*pending) {
	for _, name := range j.store.list(pendingDir) {
		if strings.Contains(name, ".") {
			continue
		}
		if p, err := j.readPending(name); err == nil {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b *pending) int { return a.Time.Compare(b.Time) })
	return all
}

// tellWatches keeps a call from being blamed for what another call, or an undo, did while it ran.
func (j *Journal) tellWatches(r *Record) error {
	for _, p := range j.pendings() {
		if p.Token == r.Token {
			continue
		}
		if p.Others == nil {
			p.Others = map[Path]Version{}
		}
		for _, file := range r.Files {
			p.Others[file.Path] = file.After
		}
		if err := j.writePending(p); err != nil {
			return err
		}
	}
	return nil
}
