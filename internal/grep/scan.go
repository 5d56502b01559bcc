package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	bufferSize = 128 << 10
	// MaxLine is the length of the longest line that is searched whole. A longer one is searched in pieces.
	MaxLine     = 2 << 20
	pieceShared = 4 << 10 // bytes that each piece has of the one before it
	shownBytes  = 300
)

// ErrBinary says that a file was not searched, as it is not text.
var ErrBinary = errors.New("a binary file")

// A Line is a line that matched, or is near one. Text is the part of a long line that is around the match.
type Line struct {
	Number int
	Text   string
	Match  bool
}

// A Scanner searches one file after another with one buffer. It is not safe for concurrent use.
type Scanner struct {
	Pattern *Pattern
	// Context is the number of lines to give before and after each match.
	Context int
	// Pieces says that the last file had a line longer than MaxLine.
	Pieces bool

	buffer  []byte
	next    []int  // where each needle next occurs in the chunk
	found   []Line // in this file
	earlier []Line // the last lines of the chunks before this one
	number  int    // of the line that the search has reached
	wanted  int    // matches still to find
	trail   int    // lines of context still owed to the last match
}

// Scan returns at most limit matching lines of a file, with their context, in order.
func (s *Scanner) Scan(ctx context.Context, r io.Reader, limit int) ([]Line, error) {
	if s.buffer == nil {
		s.buffer, s.next = make([]byte, bufferSize), make([]int, len(s.Pattern.needles))
	}
	s.found, s.earlier, s.number, s.wanted, s.trail, s.Pieces = nil, nil, 1, limit, 0, false
	buffer := s.buffer[:bufferSize]
	held, err := io.ReadFull(r, buffer)
	if textfile.IsBinary(buffer[:held]) {
		return nil, ErrBinary
	}
	if textfile.IsUTF16(buffer[:held]) || bytes.HasPrefix(buffer[:held], []byte("\uFEFF")) {
		r = textfile.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer[:held])), r))
		held, err = io.ReadFull(r, buffer)
	}
	for err == nil {
		end := bytes.LastIndexByte(buffer, '\n') + 1
		switch {
		case end > 0:
			s.chunk(buffer[:end], true)
		case len(buffer) < MaxLine:
			s.buffer = slices.Grow(s.buffer[:held], MaxLine-held)
			buffer = s.buffer[:MaxLine]
		default:
			s.chunk(buffer, true)
			s.Pieces, end = true, held-pieceShared
		}
		if s.wanted == 0 && s.trail == 0 || ctx.Err() != nil {
			return s.found, ctx.Err()
		}
		held = copy(buffer, buffer[end:held])
		var n int
		n, err = io.ReadFull(r, buffer[held:])
		held += n
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return s.found, err
	}
	s.chunk(buffer[:held], false)
	return s.found, nil
}

var newline = []byte{'\n'}

// chunk searches whole lines, or one piece of a long line. Lines are counted only as far as they must be.
func (s *Scanner) chunk(data []byte, more bool) {
	for i := range s.next {
		s.next[i] = -1
	}
	for at := 0; ; {
		start, end := len(data), len(data)
		if s.wanted > 0 {
			start, end = s.match(data, at)
		}
		for s.trail > 0 && at < start {
			stop := lineEnd(data, at)
			if s.add(Line{Number: s.number, Text: excerpt(bare(data[at:stop]), 0)}) {
				s.trail--
			}
			s.number, at = s.number+bytes.Count(data[stop-1:stop], newline), stop
		}
		if start == len(data) && !more {
			return
		}
		s.number += bytes.Count(data[at:start], newline)
		s.remember(data[at:start])
		if start == len(data) {
			return
		}
		for _, line := range s.earlier {
			s.add(line)
		}
		line := bare(data[start:end])
		column := 0
		if len(line) > shownBytes {
			column = s.Pattern.re.FindIndex(line)[0]
		}
		if s.add(Line{Number: s.number, Text: excerpt(line, column), Match: true}) {
			s.wanted, s.trail = s.wanted-1, s.Context
		}
		s.number, at, s.earlier = s.number+bytes.Count(data[end-1:end], newline), end, nil
	}
}

// add reports whether the line is new: the pieces of a long line share a number.
func (s *Scanner) add(line Line) bool {
	if last := len(s.found) - 1; last >= 0 && s.found[last].Number >= line.Number {
		if !line.Match || s.found[last].Match {
			return false
		}
		s.found = s.found[:last]
	}
	s.found = append(s.found, line)
	return true
}

// remember keeps the last lines of passed, which ends where line s.number starts, as context for the next match.
func (s *Scanner) remember(passed []byte) {
	at := len(s.earlier)
	for n := 1; n <= s.Context && bytes.HasSuffix(passed, newline); n++ {
		start := bytes.LastIndexByte(passed[:len(passed)-1], '\n') + 1
		s.earlier = slices.Insert(s.earlier, at, Line{Number: s.number - n, Text: excerpt(bare(passed[start:]), 0)})
		passed = passed[:start]
	}
	s.earlier = s.earlier[max(0, len(s.earlier)-s.Context):]
}

// match returns the bounds of the first matching line at or after from, or len(data) twice.
func (s *Scanner) match(data []byte, from int) (start, end int) {
	for from < len(data) {
		hit := from
		if len(s.next) > 0 {
			for i, at := range s.next {
				if at < from {
					s.next[i] = from + s.Pattern.needles[i].index(data[from:])
				}
			}
			if hit = slices.Min(s.next); hit == len(data) {
				break
			}
		}
		start, end = from+bytes.LastIndexByte(data[from:hit], '\n')+1, lineEnd(data, hit)
		if s.Pattern.re.Match(bare(data[start:end])) {
			return start, end
		}
		from = end
	}
	return len(data), len(data)
}

func lineEnd(data []byte, from int) int {
	if i := bytes.IndexByte(data[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(data)
}

func bare(line []byte) []byte {
	if line, ok := bytes.CutSuffix(line, newline); ok {
		return bytes.TrimSuffix(line, []byte{'\r'})
	}
	return line
}

// excerpt returns a line, or the part of a long one that is around a column.
func excerpt(line []byte, column int) string {
	boundary := func(i int) int {
		for n := 1; n < utf8.UTFMax && i > 0 && i < len(line) && !utf8.RuneStart(line[i]); n++ {
			i--
		}
		return i
	}
	start := boundary(max(0, column-shownBytes/3))
	end := boundary(min(len(line), start+shownBytes))
	text := strings.ToValidUTF8(string(line[start:end]), "\uFFFD")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
