package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// Context that has lost its mark has lost a space of its indentation to it. A loose match would shift the added lines.
	if old := suited.side('+'); len(old) > 0 && !t.holds(old, h.start-1) && len(occurrences(t.shown, old)) == 0 {
		bare := suited
		bare.lines = slices.Clone(suited.lines)
		for i, line := range bare.lines {
			if line.op == ' ' && !line.unmarked && line.text != "" {
				bare.lines[i].text = " " + line.text
			}
		}
		if len(occurrences(t.shown, bare.side('+'))) > 0 {
			return &bare
		}
	}
	return &suited
}

// leavesUnended reports whether a hunk that reaches the end of the file leaves it without a final line end.
func (h *Hunk) leavesUnended(wasUnended bool) bool {
	for _, line := range slices.Backward(h.lines) {
		if line.op != '-' && line.noNewline {
			return true
		} else if line.op != '-' {
			break
		}
	}
	saysSo := slices.ContainsFunc(h.lines, func(line hunkLine) bool { return line.op == '-' && line.noNewline })
	return wasUnended && !saysSo && h.lines[len(h.lines)-1].op != '-'
}

func (t *target) splices(h *Hunk, at int, rule reindent) ([]splice, error) {
	explicitEnds := h.meansEnds(t.lines[at:])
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
		if explicitEnds && line.crlf {
			eol = "\r\n"
		} else if !explicitEnds && len(t.lines) > 0 {
			eol = ending(t.lines[max(0, min(s.start+len(s.lines), at-1))])
		}
		s.lines = append(s.lines, rule.line(line.text)+eol)
	}
	for _, s := range made {
		for i, line := range s.lines {
			var err error
			if s.lines[i], err = unshow(line, t.lines[s.start:s.end]); err != nil {
				return nil, err
			}
		}
	}
	return made, nil
}

// meansEnds reports whether the hunk's carriage returns are content: it is right about those in the lines that it
// stands on, and either adds some or changes nothing else.
func (h *Hunk) meansEnds(lines []string) bool {
	var had, adds bool
	for _, line := range h.lines {
		if line.op == '+' {
			adds = adds || line.crlf
			continue
		}
		if line.crlf && ending(lines[0]) != "\r\n" {
			return false
		}
		had, lines = had || line.crlf, lines[1:]
	}
	return adds || had && slices.Equal(h.side('+'), h.side('-'))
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
