package journal

import (
	"context"
	"slices"
	"time"
)

// withRecovery is [Journal.Exclusive], after finishing the watches of processes that were killed.
func (j *Journal) withRecovery(ctx context.Context, rules Rules, do func() error) error {
	return j.Exclusive(ctx, func() error {
		for _, p := range j.pendings() {
			if lastAlive, ok := j.store.abandoned(p.name()); ok {
				if err := j.recover(ctx, p, lastAlive, rules); err != nil {
					return err
				}
			}
		}
		return do()
	})
}

func (j *Journal) recover(ctx context.Context, p *pending, lastAlive time.Time, rules Rules) error {
	p, err := j.readPending(p.Token) // again, as finishing another has told it of that one's changes
	if err != nil {
		return nil
	}
	if j.committed(p, rules) {
		j.removePending(p)
		return nil
	}
	w, known := &Watch{journal: j, rules: rules, pending: *p}, map[Path]Version{}
	if p.Manifest == "" {
		j.removeTemps(p.Files)
	} else if w.tree, err = j.readManifest(p.Manifest); err != nil {
		j.removePending(p) // a power cut lost it, and nothing says what was there before
		return nil
	} else {
		j.baseline()
		for _, file := range p.Files {
			known[file.Path] = file.After
		}
	}
	files, err := w.changes(ctx, known)
	if err != nil {
		return err
	}
	planned := map[Path]Version{}
	for _, file := range p.Files {
		planned[file.Path] = file.After
	}
	// What changed well after the process died is the user's.
	deadline := lastAlive.Add(3 * heartbeat).UnixNano()
	_, err = j.commit(p, slices.DeleteFunc(files, func(file File) bool {
		if p.Manifest == "" && file.After.Same(planned[file.Path]) {
			return false
		}
		s, _ := j.stampOf(string(file.Path)) // a deletion has no time, and counts as the call's
		return file.After.IsFile() && s.changed > deadline
	}))
	return err
}

// committed reports whether the process died after it wrote the watch's record.
func (j *Journal) committed(p *pending, rules Rules) bool {
	for _, id := range j.ids(undoStack) {
		r, err := j.readRecord(undoStack, id, rules)
		if err != nil || r.Token == p.Token || r.Time.Before(p.Time) {
			return err == nil && r.Token == p.Token
		}
	}
	return false
}
