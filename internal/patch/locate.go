package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// locate returns the index of the line where the hunk starts. The hunk before it ended at after.
func (t *target) locate(h *Hunk, after int) (int, reindent, error) {
	old := h.side('+')
	if len(old) == 0 {
		at, err := t.locateInsertion(h, after)
		return at, reindent{}, err
	}
	if len(t.lines) == 0 {
		return 0, reindent{}, errors.New("the file is new or empty, so every line must start with +")
	}
	if at := h.start - 1; !h.atEnd && t.holds(old, at) {
		return at, reindent{}, nil
	}
	starts := t.narrow(h, occurrences(t.shown, old), len(old), after)
	exact := len(starts) > 0
	if !exact {
		if t.squeezed == nil {
			t.squeezed = squeezeAll(t.shown)
		}
		starts = t.narrow(h, occurrences(t.squeezed, squeezeAll(old)), len(old), after)
	}
	if len(starts) > 1 {
		return 0, reindent{}, fmt.Errorf("it matches in more than one place (lines %s): add context lines, or give the right line number", lineList(starts))
	}
	if exact {
		return starts[0], reindent{}, nil
	}
	if len(starts) == 1 {
		if rule, ok := inferIndent(old, t.shown[starts[0]:starts[0]+len(old)], h.side('-'), t.shown); ok {
			return starts[0], rule, nil
		}
	}
	return 0, reindent{}, fmt.Errorf("its context and removed lines are not in the file where it says. %s", nearest(t.shown, old))
}

func (t *target) holds(lines []string, at int) bool {
	return at >= 0 && at+len(lines) <= len(t.shown) && slices.Equal(t.shown[at:at+len(lines)], lines)
}

// narrow keeps the places that agree with what the hunk says about where it is.
func (t *target) narrow(h *Hunk, starts []int, length, after int) []int {
	keep := func(wanted func(start int) bool) []int {
		return slices.DeleteFunc(slices.Clone(starts), func(start int) bool { return !wanted(start) })
	}
	if h.atEnd {
		starts = keep(func(start int) bool { return start+length == len(t.lines) })
	}
	if slices.Contains(starts, h.start-1) {
		return []int{h.start - 1}
	}
	if from, to, ok := t.anchored(h); ok {
		starts = keep(func(start int) bool { return start+length > from })
		if inside := keep(func(start int) bool { return start < to }); len(inside) > 0 {
			starts = inside
		}
	}
	if later := keep(func(start int) bool { return start >= after }); h.ordered && len(later) > 0 {
		return later
	}
	return starts
}

// anchored returns the block that the hunk's anchors name: the last one's line, and those indented below it.
func (t *target) anchored(h *Hunk) (from, to int, ok bool) {
	to = len(t.shown)
	for _, anchor := range h.anchors {
		var found []int
		for i := from; i < to; i++ {
			if strings.HasPrefix(squeeze(t.shown[i]), anchor) {
				found = append(found, i)
			}
		}
		if len(found) != 1 {
			break
		}
		from, to, ok = found[0], found[0]+1, true
		for to < len(t.shown) && (squeeze(t.shown[to]) == "" || len(indentOf(t.shown[to])) > len(indentOf(t.shown[from]))) {
			to++
		}
	}
	return from, to, ok
}

// locateInsertion places a hunk that has only added lines, where there is nothing to check its position against.
func (t *target) locateInsertion(h *Hunk, after int) (int, error) {
	from, _, anchored := t.anchored(h)
	switch {
	case len(t.lines) == 0 || h.atEnd:
		return len(t.lines), nil
	case h.start == 0 && t.repeatedBy(h.side('-')):
		return 0, errors.New("it is written for an empty file, and would repeat what this one holds: patch the present content, or use write_file")
	case h.oldCount == 0 && h.start <= len(t.lines):
		return h.start, nil
	case anchored:
		return from + 1, nil
	case h.ordered && len(h.anchors) == 0 && after == 0:
		return len(t.lines), nil // what the *** Begin Patch form means by it
	}
	return 0, errors.New("its place in the file is unknown: add context lines")
}

// repeatedBy reports whether added holds at least half of the file's lines, as a new version of it would.
func (t *target) repeatedBy(added []string) bool {
	adds := map[string]bool{}
	for _, line := range added {
		adds[line] = true
	}
	repeated, all := 0, 0
	for _, line := range t.shown {
		if squeeze(line) == "" {
			continue
		}
		if all++; adds[line] {
			repeated++
		}
	}
	return repeated > 0 && 2*repeated >= all
}
