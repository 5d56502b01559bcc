package text

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Excerpt takes a text of any length, and keeps at most about Limit bytes of it: the start, the end, and the first
// lines between them that report a failure, with the lines around those.
type Excerpt struct {
	Limit int

	head, tail []byte
	picked     []byte // from the middle, with a mark for each gap
	gap        int64  // bytes left out since the last line that was picked
	owed       int    // lines still to pick after a failure
	cut        bool
}

// A failure is shown with these lines around it, each cut at longestPicked bytes.
const (
	linesBefore, linesAfter = 2, 4
	longestPicked           = 400
)

// Shorten returns s if it has at most limit bytes, and else its [Excerpt].
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	e := Excerpt{Limit: limit}
	_, _ = e.Write([]byte(s)) // it cannot fail
	return e.String()
}

func (e *Excerpt) Write(p []byte) (int, error) {
	const piece = 64 << 10
	for rest := range slices.Chunk(p, piece) {
		e.tail = append(e.tail, rest...)
		if len(e.tail) > e.Limit+piece {
			e.shed(len(e.tail) - e.Limit)
		}
	}
	return len(p), nil
}

// Cut reports whether String leaves something out.
func (e *Excerpt) Cut() bool { return e.cut || len(e.tail) > e.Limit }

// String returns the excerpt as valid UTF-8. Write no more after it.
func (e *Excerpt) String() string {
	for e.Cut() && len(e.tail) > 0 {
		over := len(e.head) + len(e.picked) + len(gapMark(e.gap)) + len(e.tail) - e.Limit
		if over <= 0 {
			break
		}
		e.shed(over)
	}
	return strings.ToValidUTF8(string(e.head)+string(e.picked)+gapMark(e.gap)+string(e.tail), "\uFFFD")
}

func gapMark(size int64) string {
	if size == 0 {
		return ""
	}
	return fmt.Sprintf("[... %d bytes left out ...]\n", size)
}

// shed takes about n bytes off the start of the tail. The first time, those become the head.
func (e *Excerpt) shed(n int) {
	if !e.cut {
		n = breakBefore(e.tail, e.Limit/4)
		e.head, e.cut = bytes.Clone(e.tail[:n]), true
		if n > 0 && e.head[n-1] != '\n' {
			e.head = append(e.head, '\n')
		}
	} else {
		n = breakAfter(e.tail, min(n, len(e.tail)))
		e.pick(e.tail[:n])
	}
	e.tail = append(e.tail[:0], e.tail[n:]...)
}

// breakBefore and breakAfter return a place near n: the start of a line if one is close, and else of a character.
func breakBefore(text []byte, n int) int {
	if start := bytes.LastIndexByte(text[:n], '\n') + 1; start > 0 && n-start <= longestPicked {
		return start
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}

func breakAfter(text []byte, n int) int {
	if end := bytes.IndexByte(text[n-1:min(len(text)-1, n+longestPicked)], '\n'); end >= 0 {
		return n + end
	}
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n++
	}
	return n
}

// pick keeps the failures in a piece of the middle, while there is room for them.
func (e *Excerpt) pick(piece []byte) {
	room := e.Limit * 3 / 8
	if len(e.picked) >= room || e.owed == 0 && !mayReportFailure(piece) {
		e.gap += int64(len(piece))
		return
	}
	var held [][]byte // the lines before this one that were not picked
	for line := range bytes.Lines(piece) {
		if len(e.picked) < room && ReportsFailure(string(line[:min(len(line), 4*longestPicked)])) {
			for _, before := range held {
				e.gap -= int64(len(before))
			}
			for _, before := range held {
				e.keep(before, room)
			}
			held, e.owed = held[:0], 1+linesAfter
		}
		if e.owed > 0 {
			e.owed--
			e.keep(line, room)
			continue
		}
		e.gap += int64(len(line))
		if len(held) == linesBefore {
			held = slices.Delete(held, 0, 1)
		}
		held = append(held, line)
	}
}

func (e *Excerpt) keep(line []byte, room int) {
	shown := Head(string(line), longestPicked)
	if len(e.picked)+len(gapMark(e.gap))+len(shown) > room {
		e.gap += int64(len(line))
		return
	}
	e.picked = append(append(e.picked, gapMark(e.gap)...), strings.TrimSuffix(shown, "\n")+"\n"...)
	e.gap = int64(len(line) - len(shown))
}
