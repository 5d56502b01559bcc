package journal

import (
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
)

var errNothingChanged = fmt.Errorf("%w: the last turn changed nothing. Undo again to take back the turn before it", host.ErrNoRecord)

func (e entry) selectedBy(revert host.Revert) bool {
	return e.of(revert.Session) || e.ownerless() && e.request == revert.Present
}

// choose returns the records that a revert selects, newest first. There is at least one.
func (j *Journal) choose(revert host.Revert) ([]*record, error) {
	entries, err := j.entries(transactions)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		revertible := e.state.InForce() || e.state == host.PartlyUndone && revert.Force || e.state == empty && revert.Request
		return !revertible || !e.selectedBy(revert)
	})
	switch {
	case revert.Token != "":
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.token != revert.Token })
	case revert.Since != 0:
		entries = entries[:slices.IndexFunc(entries, func(e entry) bool { return e.id == revert.Since })+1]
	case revert.Request:
		if entries, err = j.newestRequest(entries); err != nil {
			return nil, err
		}
	}
	newestOnly := revert.Token == "" && revert.Since == 0 && !revert.Request
	var records []*record
	for _, e := range entries {
		r, err := j.readRecord(e)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
		if newestOnly && !r.Hollow() {
			return records, nil
		}
	}
	if len(records) == 0 || newestOnly {
		return nil, host.ErrNoRecord
	}
	return records, nil
}

// newestRequest returns the entries of the newest request, and uses up the empty ones that follow them.
func (j *Journal) newestRequest(entries []entry) ([]entry, error) {
	first := slices.IndexFunc(entries, func(e entry) bool { return e.state != empty })
	if first < 0 {
		return nil, host.ErrNoRecord
	}
	request, askedSince := entries[first].request, false
	for _, e := range entries[:first] {
		askedSince = askedSince || e.request != request
		j.store.remove(e.name())
	}
	if askedSince {
		return nil, errNothingChanged
	}
	var own []entry
	for _, e := range entries[first:] {
		if e.request == request && e.state == empty {
			j.store.remove(e.name())
		} else if e.request == request {
			own = append(own, e)
		}
	}
	return own, nil
}

// chooseRevert returns the revert that a redo takes back: the newest, or the one that took back a certain transaction.
func (j *Journal) chooseRevert(revert host.Revert) (*record, error) {
	entries, err := j.entries(reverts)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		// Changes that wait for approval come back through that approval only.
		if !e.selectedBy(revert) || (e.state == host.Held) != (revert.Token != "") {
			continue
		}
		r, err := j.readRecord(e)
		if err != nil || revert.Token == "" || slices.ContainsFunc(r.Of, func(of reverted) bool { return of.Token == revert.Token }) {
			return r, err
		}
	}
	return nil, host.ErrNoRecord
}
