package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// This file has the transactions that amend another: see [host.Transaction.Amends].

// amended returns the record that a transaction amends, or nil if that is gone or no longer in force.
func (j *Journal) amended(t *pending) (*record, error) {
	e, found, err := j.find(t.Amends)
	if !found || e.state != host.Kept && e.state != host.Ended {
		return nil, err
	}
	return j.readRecord(e)
}

// amendments returns what has become of the amended record's files since the transaction began.
func (j *Journal) amendments(rules host.Rules, t *transaction) (changes []host.Change, storeErr error) {
	r, err := j.amended(&t.pending)
	if r == nil {
		return nil, err
	}
	k := j.newKeeper(rules, false)
	for _, change := range r.Changes {
		if change.Class != host.Listed || !change.After.IsFile() || !j.touchedSince(change.Path, t.Time) {
			continue
		}
		before, told := t.Others[change.Path]
		if !told {
			before = change.After
		}
		now, err := k.look(change.Path)
		storeErr = cmp.Or(storeErr, err)
		if now != before {
			changes = append(changes, host.Change{Path: change.Path, Before: before, After: now})
		}
	}
	return changes, storeErr
}

// touchedSince leaves out a file that the user saved while the amended transaction waited for approval.
func (j *Journal) touchedSince(name host.Path, began time.Time) bool {
	stamp, exists := j.root.Stamp(string(name))
	return !exists || !stamp.Settled(began)
}

// fold makes r's changes part of the record that it amends. If another transaction has changed one of the files in
// between, an undo must take the three back in order, so r becomes a record of its own.
func (j *Journal) fold(p *pending, r *record) error {
	into, err := j.amended(p)
	if into == nil {
		return err
	}
	isTold := func(change host.Change) bool {
		_, told := p.Others[change.Path]
		return told
	}
	if slices.ContainsFunc(r.Changes, isTold) {
		r.Amends = ""
		return j.push(transactions, r)
	}
	now := map[host.Path]host.Version{}
	for _, change := range r.Changes {
		now[change.Path] = change.After
	}
	for i, change := range into.Changes {
		if version, changed := now[change.Path]; changed {
			into.Changes[i].After = version
		}
	}
	if err := j.writeRecord(into); err != nil {
		return err
	}
	if err := j.leaveReceipt(r, into.entry); err != nil {
		return err
	}
	return j.tell(r.Token, r.Changes, nil)
}
