package ledger

import (
	"bytes"
	"slices"
	"strings"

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
		steps, err := l.steps(name)
		if err != nil {
			return nil, err
		}
		if !l.Has(string(name)) {
			continue
		}
		steps = slices.DeleteFunc(steps, func(s step) bool { return s.Undone })
		r := &fileReader{ledger: l, source: source, name: name, complete: true}
		before, after := r.side(steps[0].Before), ownResult(steps, r.side)
		if before != nil || after != nil {
			changes = append(changes, r.change(before, after, steps))
		}
	}
	return changes, nil
}

// A fileReader finds the versions of one file.
type fileReader struct {
	ledger   Ledger
	source   Source
	name     host.Path
	complete bool // it has found all that it was asked for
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
	r.complete = r.complete && found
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
	if data, err := r.ledger.Content(version, present); err == nil {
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

func (r *fileReader) change(before, after *diff.Side, steps []step) host.Change {
	change := host.Change{Path: r.name, Before: steps[0].Before, After: steps[len(steps)-1].After}
	if !r.complete {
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
		result.Data = carryOver(base.Data, after.Data, result.Data)
	}
	return result
}

// carryOver makes in target the edits that turn base into edited. Where target differs from base in the same lines,
// the edit wins, as it was made on top of that difference.
func carryOver(base, edited, target []byte) []byte {
	if bytes.Equal(base, edited) {
		return target
	}
	if bytes.IndexByte(base, 0) >= 0 {
		return edited
	}
	from, to, other := diff.Split(string(base)), diff.Split(string(edited)), diff.Split(string(target))
	edits, differences := diff.Edits(from, to), diff.Edits(from, other)
	var out strings.Builder
	write := func(lines []string) { out.WriteString(strings.Join(lines, "")) }
	at := 0
	for len(edits) > 0 || len(differences) > 0 {
		takeEdit := len(differences) == 0 || len(edits) > 0 && edits[0].Start < max(differences[0].End, differences[0].Start+1)
		if takeEdit {
			e := edits[0]
			write(from[at:e.Start])
			write(to[e.ReplStart:e.ReplEnd])
			at, edits = e.End, edits[1:]
			continue
		}
		d := differences[0]
		if differences = differences[1:]; d.Start >= at {
			write(from[at:d.Start])
			write(other[d.ReplStart:d.ReplEnd])
			at = d.End
		}
	}
	write(from[at:])
	return []byte(out.String())
}
