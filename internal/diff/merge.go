package diff

import (
	"bytes"
	"slices"
	"strings"
)

// Merge makes in target the edits that turn base into edited. Clean is false if target differs from base in the same
// lines, or in the ones next to them. The edit wins there.
func Merge(base, edited, target []byte) (merged []byte, clean bool) {
	switch {
	case bytes.Equal(base, edited), bytes.Equal(edited, target):
		return target, true
	case bytes.Equal(base, target):
		return edited, true
	case bytes.IndexByte(base, 0) >= 0, bytes.IndexByte(edited, 0) >= 0, bytes.IndexByte(target, 0) >= 0:
		return edited, false
	}
	from, to, other := Split(string(base)), Split(string(edited)), Split(string(target))
	edits, differences := Edits(from, to), Edits(from, other)
	clean = true
	var out strings.Builder
	at := 0
	replace := func(e Edit, with []string) {
		out.WriteString(strings.Join(from[at:e.Start], ""))
		out.WriteString(strings.Join(with[e.ReplStart:e.ReplEnd], ""))
		at = e.End
	}
	for _, e := range edits {
		for ; len(differences) > 0 && differences[0].Start <= e.End; differences = differences[1:] {
			d := differences[0]
			if d.End < e.Start {
				replace(d, other)
				continue
			}
			same := d.Start == e.Start && d.End == e.End && slices.Equal(other[d.ReplStart:d.ReplEnd], to[e.ReplStart:e.ReplEnd])
			clean = clean && same
			if !same && d.End == e.Start && d.Start < d.End { // just before the edit, so both fit
				replace(d, other)
			}
			if !same && d.Start == e.End && e.Start < e.End { // just after it
				break
			}
		}
		replace(e, to)
	}
	for _, d := range differences {
		replace(d, other)
	}
	out.WriteString(strings.Join(from[at:], ""))
	return []byte(out.String()), clean
}
