package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrNoRecord means that there is nothing to revert.
var ErrNoRecord = errors.New("no checkpoint")

// A ConflictError lists the paths that have changed since their record.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "changed since: " + strings.Join(e.Paths, ", ") }

// An Outcome is what a revert did.
type Outcome struct {
	// Records were reverted, newest first.
	Records []*Record
	// Files changed on disk.
	Files []File
	// Left holds the paths that are still as they were, because their old or their present content could not be stored.
	Left []string
}

// A Selection says which records to undo. The zero Selection is the newest.
type Selection struct {
	// Since selects the record with this ID and all later ones.
	Since int
	// Turn selects all that have the same turn as the newest.
	Turn bool
	// Token selects the record of one watch.
	Token string
}

// Undo reverts records and uses them up. What it replaces is stored first, and [Journal.Redo] brings it back.
// Unless force is set, it changes nothing if a file has changed since.
func (j *Journal) Undo(ctx context.Context, which Selection, force bool, rules Rules) (outcome Outcome, err error) {
	err = j.withRecovery(ctx, rules, func() error {
		records, err := j.selected(which, rules)
		if err == nil {
			outcome, err = j.revert(ctx, records, undoStack, redoStack, force, rules)
		}
		return err
	})
	return outcome, err
}

func (j *Journal) selected(which Selection, rules Rules) (records []*Record, err error) {
	ids := j.ids(undoStack)
	if which.Since != 0 {
		ids = ids[:slices.Index(ids, which.Since)+1]
	} else if which == (Selection{}) {
		ids = ids[:min(1, len(ids))]
	}
	for _, id := range ids {
		r, err := j.readRecord(undoStack, id, rules)
		switch {
		case err != nil && (which.Turn && len(records) > 0 || which.Token != ""):
		case err != nil:
			return nil, err
		case which.Token != "" && r.Token == which.Token:
			return []*Record{r}, nil
		case which.Token == "" && (!which.Turn || len(records) == 0 || r.Turn != "" && r.Turn == records[0].Turn):
			records = append(records, r)
		}
	}
	if len(records) == 0 {
		return nil, ErrNoRecord
	}
	return records, nil
}

// Redo reverts the newest undo. What it does is one new record.
func (j *Journal) Redo(ctx context.Context, force bool, rules Rules) (outcome Outcome, err error) {
	err = j.withRecovery(ctx, rules, func() error {
		ids := j.ids(redoStack)
		if len(ids) == 0 {
			return ErrNoRecord
		}
		r, err := j.readRecord(redoStack, ids[0], rules)
		if err == nil {
			outcome, err = j.revert(ctx, []*Record{r}, redoStack, undoStack, force, rules)
		}
		return err
	})
	return outcome, err
}

// Replay makes the changes of a record that is not in the journal, as a new record. Content gives those versions that
// the journal may lack. It changes nothing if a file is not as the record expects.
func (j *Journal) Replay(ctx context.Context, r Record, content func(Version, Path) ([]byte, error), rules Rules) (outcome Outcome, err error) {
	err = j.withRecovery(ctx, rules, func() error {
		k, files := &keeper{journal: j, rules: rules}, r.Files
		r.ID, r.Files = 0, nil
		for _, file := range files {
			if file.After.IsFile() && len(file.After.ID) == 40 && !j.store.holds(file.After.ID) {
				if data, err := content(file.After, file.Path); err == nil {
					if err := k.keep(file.After.ID, data); err != nil {
						return err
					}
				} else if file.Class != Listed {
					continue // it is not part of the work that was asked for
				}
			}
			r.Files = append(r.Files, File{Path: file.Path, Before: file.After, After: file.Before, Class: file.Class})
		}
		newest := j.ids(undoStack)
		outcome, err = j.revert(ctx, []*Record{&r}, redoStack, undoStack, false, rules)
		if now := j.ids(undoStack); err != nil && len(now) > 0 && (len(newest) == 0 || now[0] != newest[0]) { // it was made in part
			partial, readErr := j.readRecord(undoStack, now[0], rules)
			if readErr == nil {
				_, readErr = j.revert(context.WithoutCancel(ctx), []*Record{partial}, undoStack, redoStack, true, rules)
			}
			if readErr == nil {
				err = fmt.Errorf("nothing was changed: %w", errors.Unwrap(err))
			}
		}
		return err
	})
	return outcome, err
}

// revert takes back records of one stack, newest first, and pushes what it did on the other.
func (j *Journal) revert(ctx context.Context, records []*Record, from, to stack, force bool, rules Rules) (Outcome, error) {
	p, err := j.plan(records, force, rules)
	if err != nil {
		return Outcome{}, err
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	var labels []string
	for _, r := range slices.Backward(records) {
		if !slices.Contains(labels, r.Label) {
			labels = append(labels, r.Label)
		}
	}
	done := &Record{Time: time.Now().UTC(), Label: strings.Join(labels, ", "), Turn: records[0].Turn, Files: p.files}
	if len(p.files) > 0 {
		if err := j.push(to, done); err != nil { // first, so that nothing is replaced without a way back
			return Outcome{}, err
		}
	}
	if err := j.restore(p, rules); err != nil {
		return Outcome{}, fmt.Errorf("only part of it was done, so try again: %w", err)
	}
	for _, r := range records {
		j.store.remove(from.name(r.ID))
	}
	return Outcome{Records: records, Files: p.files, Left: p.left}, nil
}
