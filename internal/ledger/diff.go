package ledger

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/tool"
)

const notLookedAt = "not-looked-at"

// A Source is where a ledger finds what it does not hold.
type Source struct {
	// Peek gives what is at a path now.
	Peek func(name string) (journal.Version, []byte)
	// Content gives a version from the journal.
	Content func(journal.Version, journal.Path) ([]byte, error)
}

// Changes returns the session's own changes, one for each file. With the zero Source it relies on the session alone.
func (l Ledger) Changes(source Source) (changes []tool.Change, err error) {
	for _, name := range l.paths() {
		h, _, err := l.history(name)
		if err != nil {
			return nil, err
		}
		now, present := journal.Version{ID: notLookedAt}, []byte(nil)
		if source.Peek != nil {
			now, present = source.Peek(string(name))
		}
		steps, err := l.steps(name, h, now)
		if err != nil {
			return nil, err
		}
		complete := true
		side := func(v journal.Version) *diff.Side {
			if v.ID == asOnDisk {
				v = now
			}
			if !v.IsFile() {
				return nil
			}
			data, err := present, error(nil)
			if !v.Same(now) || now.Unstored() || now.ID == notLookedAt {
				data, err = l.Content(v, present)
			}
			if err != nil && source.Content != nil {
				data, err = source.Content(v, name)
			}
			complete = complete && err == nil
			return &diff.Side{Mode: v.Mode, Data: data}
		}
		if len(steps) == 0 || !(history{First: steps[0].Before, Last: steps[len(steps)-1].After}).changed() && unbroken(steps) == len(steps) {
			continue
		}
		file := diff.File{Name: string(name), Before: side(steps[0].Before), After: ownResult(steps, side)}
		if file.Before != nil || file.After != nil {
			change := changeOf(file)
			change.Unread = !complete
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// unbroken returns how many steps follow each other with no change by someone else between them.
func unbroken(steps []journal.File) (n int) {
	for n = 1; n < len(steps) && (steps[n-1].After.ID == asOnDisk || steps[n].Before == steps[n-1].After); {
		n++
	}
	return n
}

// ownResult returns what the steps make of the first version, without what someone else did between them.
func ownResult(steps []journal.File, side func(journal.Version) *diff.Side) *diff.Side {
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

// Sides returns a file before and after a change.
func Sides(change tool.Change) diff.File {
	file := diff.File{Name: change.Path}
	if change.Op != tool.Create {
		file.Before = &diff.Side{Mode: change.Mode, Data: change.Before}
	}
	if change.Op != tool.Delete {
		file.After = &diff.Side{Mode: cmp.Or(change.NewMode, change.Mode), Data: change.After}
	}
	return file
}

func changeOf(file diff.File) tool.Change {
	change := tool.Change{Op: tool.Modify, Path: file.Name}
	if file.Before != nil {
		change.Mode, change.Before = file.Before.Mode, file.Before.Data
	}
	switch {
	case file.After == nil:
		change.Op = tool.Delete
	case file.Before == nil:
		change.Op, change.Mode, change.After = tool.Create, file.After.Mode, file.After.Data
	case file.After.Mode != change.Mode:
		change.NewMode, change.After = file.After.Mode, file.After.Data
	default:
		change.After = file.After.Data
	}
	return change
}
