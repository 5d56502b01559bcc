package patch

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/diff"
)

// maxResult stops a replacement of many places by a long text before it takes all memory.
const maxResult = 64 << 20

// A span is a range of bytes in the content, and the text that takes its place.
type span struct {
	start, end int
	text       string
}

// Replace returns content with text in the place of old, which must occur once unless all is set.
// It tries an exact match, then one that ignores line ends, then one that ignores the style of indentation.
func Replace(content, old, text string, all bool) (string, error) {
	mark, content := cutBOM(content)
	if mark != "" {
		old, text = strings.TrimPrefix(old, bom), strings.TrimPrefix(text, bom)
	}
	if old = valid(old); old == "" { // half a character must not match
		return "", errors.New("old_str is empty: give the text to replace, or use write_file")
	}
	// Line ends follow the file, unless the change is about them.
	spelled, aboutEnds := strings.Contains(old, "\r") && strings.Contains(content, old), lf(old) == lf(text) || strings.Contains(lf(old), "\r")
	if !aboutEnds && (strings.Contains(old, "\r\n") || strings.Contains(content, "\r\n")) {
		text = lf(text)
	}
	var spans []span
	if spelled {
		spans = matches(content, old, text, all)
	} else {
		old = lf(old)
		spans = shownMatches(content, old, text, all)
	}
	if len(spans) == 0 {
		lines, want := diff.Split(content), shownLines(diff.Split(old))
		if spans = looseMatches(lines, old, text); len(spans) == 0 {
			return "", fmt.Errorf("old_str is not in the file. %s", nearest(shownLines(lines), want))
		}
	}
	if len(spans) > 1 && !all {
		var at []int
		for _, s := range spans[:min(len(spans), 9)] {
			at = append(at, strings.Count(content[:s.start], "\n"))
		}
		return "", fmt.Errorf("old_str matches more than once (lines %s): include more of the lines around it, or set replace_all", lineList(at))
	}
	if len(spans)*len(text) > maxResult {
		return "", errors.New("the result would be too large")
	}
	var out strings.Builder
	out.WriteString(mark)
	done, eol, eolUntil := 0, "", -1
	for _, s := range spans {
		if s.start < done {
			continue
		}
		if s.start > eolUntil {
			line, _, _ := strings.Cut(content[s.start:], "\n")
			eol, eolUntil = endingNear(content, s.start), s.start+len(line)
		}
		if !spelled || !aboutEnds {
			var err error
			if s.text, err = restyle(content[s.start:s.end], s.text, eol); err != nil {
				return "", err
			}
		}
		out.WriteString(content[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	out.WriteString(content[done:])
	return out.String(), nil
}

// matches finds old in content. Unless all is set, matches may overlap, as each is a place that may have been meant.
func matches(content, old, text string, all bool) []span {
	const enoughToRefuse = 100
	var spans []span
	for from := 0; all || len(spans) < enoughToRefuse; {
		i := strings.Index(content[from:], old)
		if i < 0 {
			break
		}
		spans = append(spans, span{from + i, from + i + len(old), text})
		if from += i + 1; all {
			from += len(old) - 1
		}
	}
	return spans
}

// shownMatches finds old in the content as a model sees it. Of several matches, a single exact one wins.
func shownMatches(content, old, text string, all bool) []span {
	shown := valid(lf(content))
	spans := matches(shown, old, text, all)
	if shown == content {
		return spans
	}
	if exact := matches(content, old, text, false); !all && len(spans) > 1 && len(exact) == 1 {
		if s := &exact[0]; old[0] == '\n' && strings.HasSuffix(content[:s.start], "\r") {
			s.start--
		}
		return exact
	}
	starts, ends := cursor{content: content}, cursor{content: content}
	for i, s := range spans {
		spans[i].start, spans[i].end = starts.seek(s.start), ends.seek(s.end)
	}
	return spans
}

// A cursor turns rising offsets in the content as shown into offsets in its bytes.
type cursor struct {
	content    string
	raw, shown int
}

func (c *cursor) seek(shown int) int {
	for c.shown < shown {
		r, size := utf8.DecodeRuneInString(c.content[c.raw:])
		if strings.HasPrefix(c.content[c.raw:], "\r\n") {
			size++
		}
		c.raw, c.shown = c.raw+size, c.shown+utf8.RuneLen(r)
	}
	return c.raw
}

// looseMatches finds old as whole lines, whatever their indentation and trailing space, and indents text to suit.
func looseMatches(lines []string, old, text string) []span {
	const mostPlaces = 1000
	shown, want := shownLines(lines), shownLines(diff.Split(old))
	starts := occurrences(squeezeAll(shown), squeezeAll(want))
	if strings.TrimSpace(old) == "" || len(starts) > mostPlaces {
		return nil
	}
	var spans []span
	offset, counted := 0, 0
	for _, start := range starts {
		for ; counted < start; counted++ {
			offset += len(lines[counted])
		}
		found := lines[start : start+len(want)]
		s := span{start: offset, end: offset + len(strings.Join(found, ""))}
		replacement := text
		if last := found[len(found)-1]; ending(old) == "" {
			s.end -= len(ending(last))
		} else if ending(last) == "" {
			replacement = diff.Bare(text)
		}
		var ok bool
		if s.text, ok = indentLike(want, shown[start:start+len(want)], replacement, shown); !ok {
			return nil // to take another of several places that look alike would be a guess
		}
		spans = append(spans, s)
	}
	return spans
}

// indentLike returns text indented as found is, where want is how the model wrote found.
func indentLike(want, found []string, text string, file []string) (string, bool) {
	const sample = 2000 // lines that tell a file's style
	file = file[:min(len(file), sample)]
	lines := diff.Split(text)
	added := shownLines(lines)
	rule, ok := inferIndent(want, found, added, file)
	// Models often begin at the first word of a line, and indent only the lines after it.
	midLine := !ok && len(want) > 1 && len(added) > 0 && indentOf(want[0]) == ""
	if midLine {
		rule, ok = inferIndent(want[1:], found[1:], added[1:], file)
		ok = ok && rule.add == "" && rule.remove == ""
	}
	out := make([]string, len(added))
	for i, line := range added {
		out[i] = rule.line(line)
	}
	if midLine {
		out[0] = indentOf(found[0]) + added[0]
	}
	// Lines that the model left as they were keep their trailing space.
	i, j := 0, 0
	for _, edit := range append(diff.Edits(want, added), diff.Edit{Start: len(want)}) {
		copy(out[j:], found[i:edit.Start])
		i, j = edit.End, edit.ReplEnd
	}
	for i, line := range lines {
		out[i] += ending(line)
	}
	return strings.Join(out, ""), ok
}
