package text

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Screen passes on a program's output as a terminal would leave it: without colours, and with only the last state of
// what was redrawn, such as a progress bar. What has scrolled far up is written to Out, and the rest at Flush.
//
// It never lets a program erase the whole screen, as a build that clears it would hide its earlier errors.
type Screen struct {
	Out io.Writer

	rows    []byte // what can still be redrawn
	cursor  int    // an offset in rows
	escape  []byte // the sequence that has begun
	skipped int    // bytes of a title or a link
	pending []byte // the start of a character
}

const (
	esc = 0x1b
	// redrawable is how many bytes stay within the cursor's reach.
	redrawable = 8 << 10
	// longestEscape and longestString end a sequence that never ends, which would swallow all later output.
	longestEscape, longestString = 64, 4096
	farthestMove                 = 500
)

func (s *Screen) Write(p []byte) (int, error) {
	n := len(p)
	if len(s.pending) > 0 {
		p, s.pending = append(s.pending, p...), nil
	}
	for len(p) > 0 {
		if len(s.escape) > 0 {
			if s.continueEscape(p[0]) {
				p = p[1:]
			}
			continue
		}
		plain := s.plainStart(p)
		if plain == len(p) {
			plain = wholeCharacters(p)
			s.pending = bytes.Clone(p[plain:])
			p = p[:plain]
		}
		s.print(p[:plain])
		if plain < len(p) {
			s.control(p[plain])
			plain++
		}
		p = p[plain:]
		if err := s.scroll(); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// Flush writes all that is on the screen.
func (s *Screen) Flush() error {
	s.rows, s.pending = append(s.rows, s.pending...), nil
	return s.FlushWhole()
}

// FlushWhole is Flush for a program that is still running: it keeps back a character that is not complete yet.
func (s *Screen) FlushWhole() error {
	_, err := s.Out.Write(s.rows)
	s.rows, s.cursor = s.rows[:0], 0
	return err
}

func wholeCharacters(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

// plainStart returns how many bytes can be printed in one go. At the end of the screen, that includes line feeds.
func (s *Screen) plainStart(p []byte) int {
	atEnd := s.cursor == len(s.rows)
	for i, c := range p {
		if c <= esc && (c == esc || c == '\r' || c == '\b' || c == '\a' || c == '\n' && !atEnd) {
			return i
		}
	}
	return len(p)
}

func (s *Screen) scroll() error {
	if len(s.rows) <= 4*redrawable {
		return nil
	}
	gone := len(s.rows) - redrawable
	_, err := s.Out.Write(s.rows[:gone])
	s.rows, s.cursor = append(s.rows[:0], s.rows[gone:]...), max(0, s.cursor-gone)
	return err
}

func (s *Screen) rowStart() int { return bytes.LastIndexByte(s.rows[:s.cursor], '\n') + 1 }

func (s *Screen) rowEnd() int {
	if i := bytes.IndexByte(s.rows[s.cursor:], '\n'); i >= 0 {
		return s.cursor + i
	}
	return len(s.rows)
}

// print writes over as many characters of the row as the text has.
func (s *Screen) print(text []byte) {
	end := s.cursor
	if end < len(s.rows) {
		rowEnd := s.rowEnd()
		for n := utf8.RuneCount(text); n > 0 && end < rowEnd; n-- {
			_, size := utf8.DecodeRune(s.rows[end:rowEnd])
			end += size
		}
	}
	s.rows = slices.Replace(s.rows, s.cursor, end, text...)
	s.cursor += len(text)
}

func (s *Screen) control(c byte) {
	switch c {
	case esc:
		s.escape, s.skipped = append(s.escape, c), 0
	case '\r':
		s.cursor = s.rowStart()
	case '\b':
		s.moveTo(s.column() - 1)
	case '\n':
		s.down()
	}
}

func (s *Screen) column() int { return utf8.RuneCount(s.rows[s.rowStart():s.cursor]) }

// moveTo puts the cursor in a column, from 0, and fills the row up to there.
func (s *Screen) moveTo(column int) {
	s.cursor = s.rowStart()
	end := s.rowEnd()
	for ; column > 0 && s.cursor < end; column-- {
		_, size := utf8.DecodeRune(s.rows[s.cursor:end])
		s.cursor += size
	}
	s.print(bytes.Repeat([]byte{' '}, max(0, column)))
}

// down goes to the start of the next row.
func (s *Screen) down() {
	s.cursor = s.rowEnd()
	if s.cursor == len(s.rows) {
		s.rows = append(s.rows, '\n')
	}
	s.cursor++
}

// up goes to the start of an earlier row. Programs that redraw begin there anyway.
func (s *Screen) up(rows int) {
	s.cursor = s.rowStart()
	for ; rows > 0 && s.cursor > 0; rows-- {
		s.cursor--
		s.cursor = s.rowStart()
	}
}

// continueEscape takes the next byte of a sequence, and reports false if that is no part of it.
func (s *Screen) continueEscape(c byte) bool {
	if len(s.escape) > 1 && strings.IndexByte("]P_^X", s.escape[1]) >= 0 { // a string, such as a title or a link's address
		s.skipped++
		if c == '\a' || c == esc || c == '\n' || s.skipped > longestString {
			s.escape = s.escape[:0]
			return c == '\a'
		}
		return true
	}
	if c < ' ' || c > '~' || len(s.escape) > longestEscape {
		s.escape = s.escape[:0]
		return false
	}
	s.escape = append(s.escape, c)
	switch isControlSequence := s.escape[1] == '['; {
	case len(s.escape) == 2 && strings.IndexByte("[]P_^X", c) >= 0:
	case isControlSequence && c >= '@':
		s.obey(string(s.escape[2:len(s.escape)-1]), c)
		s.escape = s.escape[:0]
	case !isControlSequence && c >= '0':
		s.escape = s.escape[:0]
	}
	return true
}

func (s *Screen) obey(parameter string, command byte) {
	given, _ := strconv.Atoi(parameter) // none is 0
	count := min(max(given, 1), farthestMove)
	switch command {
	case 'A', 'F':
		s.up(count)
	case 'B', 'E':
		for range count {
			s.down()
		}
	case 'C':
		s.moveTo(s.column() + count)
	case 'D':
		s.moveTo(s.column() - count)
	case 'G':
		s.moveTo(count - 1)
	case 'K':
		end := s.rowEnd()
		if given == 1 {
			end = s.cursor
		}
		if given != 0 {
			s.cursor = s.rowStart()
		}
		s.rows = slices.Delete(s.rows, s.cursor, end)
	case 'J':
		if given == 0 {
			s.rows = s.rows[:s.cursor]
		}
	}
}
