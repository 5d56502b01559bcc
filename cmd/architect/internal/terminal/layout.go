package terminal

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/architect-sdk/architect/internal/text"
)

// A row is one line of the screen, with its styles. Rows are not filtered again, so all text in them must have
// passed through [Stream.safe].

const tab = "    "

// size returns the terminal's columns and rows, or the usual ones if they are not known.
func (s *Stream) size() (width, height int) {
	if s.terminal {
		if width, height, err := term.GetSize(int(s.file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// width leaves the last column free, as terminals differ on what a character there does to the cursor.
func (s *Stream) width() int {
	width, _ := s.size()
	return max(width-1, 8)
}

// safe makes text fit for a row. It masks first, because a key that has been wrapped or cut is no longer found.
func (s *Stream) safe(content string) string {
	return strings.ReplaceAll(s.secrets.Mask(text.Printable(content)), "\t", tab)
}

// row makes one row of a line, and cuts off what does not fit.
func (s *Stream) row(look Style, line string) string {
	return s.styled(look, ansi.Truncate(strings.ReplaceAll(s.safe(line), "\n", " "), s.width(), "…"))
}

// rows prints rows.
func (s *Stream) rows(rows ...string) {
	if len(rows) == 0 {
		return
	}
	s.EndLine()
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.send(strings.Join(rows, "\n") + "\n") // dropped as in Print
}

// wrap breaks styled text between words. First starts its first row, and next every other.
func (s *Stream) wrap(first, next, styled string) []string {
	width := max(s.width()-ansi.StringWidth(first), 4)
	rows := keepStyles(strings.Split(ansi.Hardwrap(ansi.Wrap(styled, width, ""), width, true), "\n"))
	for i, row := range rows {
		rows[i], first = first+row, next
	}
	return rows
}

// keepStyles ends a style at the end of its row, and starts it again on the next.
func keepStyles(rows []string) []string {
	open := ""
	for i, row := range rows {
		row, open = open+row, ""
		if at := strings.LastIndex(row, "\x1b["); at >= 0 { // styles do not nest, so the last code is the one that holds
			if code := row[at : at+strings.IndexByte(row[at:], 'm')+1]; code != reset {
				row, open = row+reset, code
			}
		}
		rows[i] = row
	}
	return rows
}

const reset = "\x1b[0m"

// wrapLastColumn keeps a table's last column aligned, or on a narrow screen moves it to rows of its own.
// Crowded says that some row of the table is too long, so that all are treated alike.
func (s *Stream) wrapLastColumn(line string, crowded bool) []string {
	const leastRoom = 20
	at := strings.LastIndex(line, "  ")
	if at < 0 || !crowded && ansi.StringWidth(line) <= s.width() {
		return s.wrap("", "", line)
	}
	head, last := line[:at+2], line[at+2:]
	if indent := ansi.StringWidth(head); s.width()-indent >= leastRoom {
		return s.wrap(head, strings.Repeat(" ", indent), last)
	}
	return append(s.wrap("", "", strings.TrimRight(head, " ")), s.wrap(tab+"  ", tab+"  ", last)...)
}

// Columns returns a table as text. On a terminal, its last column is wrapped to fit.
func (s *Stream) Columns(indent string, table [][2]string) string {
	widest := 0
	for _, cells := range table {
		widest = max(widest, len(cells[0]))
	}
	var rows []string
	for _, cells := range table {
		if line := fmt.Sprintf("%s%-*s  %s", indent, widest, cells[0], OneLine(cells[1])); s.terminal {
			rows = append(rows, s.wrapLastColumn(line, false)...)
		} else {
			rows = append(rows, line)
		}
	}
	return strings.Join(rows, "\n") + "\n"
}

func lastOf[T any](items []T, n int) []T { return items[max(0, len(items)-max(n, 0)):] }
