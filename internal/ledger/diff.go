package ledger

import (
	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
)

// A Source is where a ledger finds the content that it does not hold. Either function may be nil.
type Source struct {
	// Peek gives what is at a path now.
	Peek func(host.Path) (host.Version, []byte)
	// Stored gives a version from the journal.
	Stored func(host.Path, host.Version) ([]byte, error)
}

// Changes returns the session's own changes, one for each file. One whose content is not to be had has no Content.
func (l Ledger) Changes(source Source) (changes []host.Change, err error) {
	for _, name := range l.paths() {
		if !l.Has(string(name)) {
			continue
		}
		steps, err := l.stepsInForce(name)
		if err != nil {
			return nil, err
		}
		change := (&fileReader{ledger: l, source: source, name: name}).sum(steps)
		change.Form, _ = l.Form(name)
		if change.Before.IsFile() || change.After.IsFile() {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// A fileReader finds the versions of one file.
type fileReader struct {
	ledger  Ledger
	source  Source
	name    host.Path
	last    known
	lacking bool // it has not found all that it was asked for
}

func (r *fileReader) peek() (host.Version, []byte) {
	if r.source.Peek == nil {
		return asOnDisk, nil
	}
	return r.source.Peek(r.name)
}

func (r *fileReader) side(version host.Version) *diff.Side {
	if version == asOnDisk {
		version, _ = r.peek()
	}
	if !version.IsFile() {
		return nil
	}
	data, found := r.content(version)
	r.lacking = r.lacking || !found
	return &diff.Side{Mode: version.Mode, Data: data}
}

func (r *fileReader) content(version host.Version) ([]byte, bool) {
	if version.Kind != host.Blob {
		return nil, false
	}
	present := func() []byte {
		_, data := r.peek()
		return data
	}
	if data, err := r.ledger.contentAfter(r.last, version, present); err == nil {
		r.last = known{version.Hash, data}
		return data, true
	}
	if now, data := r.peek(); now.Same(version) {
		return data, true
	}
	if r.source.Stored == nil {
		return nil, false
	}
	data, err := r.source.Stored(r.name, version)
	return data, err == nil
}

// sum returns the one change that the steps make.
func (r *fileReader) sum(steps []step) host.Change {
	before, after := r.side(steps[0].Before), ownResult(steps, r.side)
	change := host.Change{Path: r.name, Before: steps[0].Before, After: steps[len(steps)-1].After}
	if r.lacking {
		return change
	}
	change.Content, change.After = &host.Content{}, host.Version{}
	if before != nil {
		change.Content.Before = before.Data
	}
	if after != nil {
		change.Content.After, change.After = after.Data, host.VersionOf(after.Mode, after.Data)
	}
	return change
}

// unbroken returns how many steps follow each other with no change by someone else between them.
func unbroken(steps []step) int {
	n := 1
	for n < len(steps) && (steps[n-1].After == asOnDisk || steps[n].Before == steps[n-1].After) {
		n++
	}
	return n
}

// ownResult returns what the steps make of the first version, without what someone else did between them.
func ownResult(steps []step, side func(host.Version) *diff.Side) *diff.Side {
	n := unbroken(steps)
	result := side(steps[n-1].After)
	for steps = steps[n:]; len(steps) > 0; steps = steps[n:] {
		n = unbroken(steps)
		base, after := side(steps[0].Before), side(steps[n-1].After)
		if result == nil || base == nil || after == nil || !after.Mode.IsRegular() || !result.Mode.IsRegular() {
			result = after
			continue
		}
		if base.Mode != after.Mode {
			result.Mode = after.Mode
		}
		result.Data, _ = diff.Merge(base.Data, after.Data, result.Data) // in a clash the step wins, as it was made on top of the other work
	}
	return result
}
