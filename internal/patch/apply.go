package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/architect-sdk/architect/internal/diff"
)

// A target is the content that hunks are applied to.
type target struct {
	lines           []string // with their ends, even the last
	shown, squeezed []string
	marked          bool // it has a BOM, which is not in lines
	unended         bool // the last line's end is not really there
}

// A splice replaces the lines from start to end.
type splice struct {
	start, end int
	lines      []string
}

// Apply returns content with all of the file's hunks applied, or an error that shows why one does not fit.
func (f *File) Apply(content string) (string, error) {
	mark, content := cutBOM(content)
	t := &target{marked: mark != "", unended: content != "" && ending(content) == ""}
	if t.unended {
		eol := endingNear(content, len(content))
		if strings.HasSuffix(content, "\r") {
			eol = "\r\n" // or the two would read as one line end
		}
		content += eol
	}
	t.lines = diff.Split(content)
	t.shown = shownLines(t.lines)

	var splices []splice
	unended, after := t.unended, 0
	for n, h := range f.Hunks {
		h = h.suit(t)
		at, rule, err := t.locate(h, after)
		var made []splice
		if err == nil {
			made, err = t.splices(h, at, rule)
		}
		if err != nil {
			return "", fmt.Errorf("hunk %d of %d: %w", n+1, len(f.Hunks), err)
		}
		splices, after = append(splices, made...), at+len(h.side('+'))
		if after == len(t.lines) {
			unended = h.leavesUnended(t.unended)
		}
	}

	file, err := t.fragments(splices)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if err := gitdiff.Apply(&out, strings.NewReader(content), file); err != nil {
		return "", err
	}
	if unended {
		return mark + diff.Bare(out.String()), nil
	}
	return mark + out.String(), nil
}

// suit returns the hunk as it must be meant for this target.
func (h *Hunk) suit(t *target) *Hunk {
	suited := *h
	suited.lines = slices.Clone(h.lines)
	for i, line := range suited.lines {
		if len(t.lines) == 0 && line.unmarked && line.text == "" {
			suited.lines[i].op = '+' // an empty file has no context
		}
		if t.marked && h.start <= 1 {
			suited.lines[i].text = strings.TrimPrefix(line.text, bom)
		}
		suited.atEnd = suited.atEnd || line.noNewline
	}
	return &suited
}

// leavesUnended reports whether a hunk that reaches the end of the file leaves it without a final line end.
func (h *Hunk) leavesUnended(wasUnended bool) bool {
	saysSo := false
	for _, line := range slices.Backward(h.lines) {
		if line.op != '-' && line.noNewline {
			return true
		} else if line.op != '-' {
			break
		}
	}
	for _, line := range h.lines {
		saysSo = saysSo || line.op == '-' && line.noNewline
	}
	return wasUnended && !saysSo && h.lines[len(h.lines)-1].op != '-'
}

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
	if at := h.start - 1; at >= 0 && at+len(old) <= len(t.shown) && !h.atEnd && slices.Equal(t.shown[at:at+len(old)], old) {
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
		return 0, reindent{}, fmt.Errorf("it fits in more than one place (lines %s): add context lines, or give the right line number", lineList(starts))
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
	case h.oldCount == 0 && h.start <= len(t.lines):
		return h.start, nil
	case anchored:
		return from + 1, nil
	case h.ordered && len(h.anchors) == 0 && after == 0:
		return len(t.lines), nil // what the *** Begin Patch form means by it
	}
	return 0, errors.New("nothing says where its lines go: add context lines")
}

func (t *target) splices(h *Hunk, at int, rule reindent) ([]splice, error) {
	explicitEnds := slices.ContainsFunc(h.lines, func(line hunkLine) bool { return line.crlf })
	var made []splice
	for i, line := range h.lines {
		if line.op == ' ' {
			at++
			continue
		}
		if i == 0 || h.lines[i-1].op == ' ' {
			made = append(made, splice{start: at, end: at})
		}
		s := &made[len(made)-1]
		if line.op == '-' {
			at++
			s.end = at
			continue
		}
		eol := "\n"
		if line.crlf {
			eol = "\r\n"
		} else if !explicitEnds && len(t.lines) > 0 {
			eol = ending(t.lines[max(0, min(s.start+len(s.lines), at-1))])
		}
		s.lines = append(s.lines, rule.line(line.text)+eol)
	}
	for _, s := range made {
		if !utf8.ValidString(strings.Join(t.lines[s.start:s.end], "")) && strings.Contains(strings.Join(s.lines, ""), "\uFFFD") {
			return nil, errLossy
		}
	}
	return made, nil
}

// fragments gives go-gitdiff what it needs to be right: exact positions, exact counts and the file's own bytes.
func (t *target) fragments(splices []splice) (*gitdiff.File, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	file := &gitdiff.File{}
	for i, s := range splices {
		if i > 0 && (s.start < splices[i-1].end || s.end == splices[i-1].start) {
			return nil, fmt.Errorf("two hunks change line %d: join them into one", s.start+1)
		}
		fragment := &gitdiff.TextFragment{OldPosition: int64(s.start + 1), NewPosition: int64(s.start + 1)}
		diff.Append(fragment, gitdiff.OpDelete, t.lines[s.start:s.end]...)
		diff.Append(fragment, gitdiff.OpAdd, s.lines...)
		file.TextFragments = append(file.TextFragments, fragment)
	}
	return file, nil
}
