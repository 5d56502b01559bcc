package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/architect-sdk/architect/internal/text"
)

// A style is an SGR code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A stream is stdout or stderr. All that passes through it loses keys and control characters,
// so neither a model nor a file can drive the terminal.
type stream struct {
	secrets  *secrets
	file     *os.File // nil if the writer is not one
	terminal bool
	colour   bool
	quiet    bool // warnings are not wanted

	mu      sync.Mutex
	to      io.Writer
	midLine bool
}

func newStream(to io.Writer, hidden *secrets) *stream {
	s := &stream{to: to, secrets: hidden}
	s.file, _ = to.(*os.File)
	s.terminal = s.file != nil && term.IsTerminal(int(s.file.Fd()))
	s.colour = s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(p), s.write(plain, string(p))
}

func (s *stream) write(look style, content string) error {
	if content = s.secrets.mask(s.clean(content)); content == "" {
		return nil
	}
	s.midLine = !strings.HasSuffix(content, "\n")
	body := strings.TrimSuffix(content, "\n")
	_, err := io.WriteString(s.to, s.styled(look, body)+content[len(body):])
	return err
}

func (s *stream) styled(look style, content string) string {
	if !s.colour || look == plain || content == "" {
		return content
	}
	return "\x1b[" + string(look) + "m" + content + "\x1b[0m"
}

// divert sends the stream through another writer for a while.
func (s *stream) divert(to io.Writer) (undo func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.to
	s.to = to
	return func() { s.divert(before) }
}

// hold keeps back what is written until release, so that it does not land in the middle of a question.
func (s *stream) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var held bytes.Buffer
	before := s.to
	s.to = &held
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.to = before
		_, _ = held.WriteTo(before) // dropped as in print
	}
}

// clean is gentler with a file or a pipe, where carriage returns and direction marks may be part of an answer.
func (s *stream) clean(content string) string {
	if s.terminal {
		return text.Printable(content)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, content)
}

// print writes text as it is. A closed stream is no reason to stop the work, so its error is dropped.
func (s *stream) print(look style, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.write(look, content)
}

func (s *stream) printf(format string, args ...any) { s.print(plain, fmt.Sprintf(format, args...)) }

// line writes text on a line of its own.
func (s *stream) line(look style, format string, args ...any) {
	s.endLine()
	s.print(look, strings.TrimRight(fmt.Sprintf(format, args...), "\n")+"\n")
}

func (s *stream) endLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		_ = s.write(plain, "\n")
	}
}

func (s *stream) warn(format string, args ...any) {
	if !s.quiet {
		s.line(yellow, "warning: "+format, args...)
	}
}

// table writes rows in aligned columns.
func (s *stream) table(rows [][]string) {
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // into memory
	for line := range strings.Lines(out.String()) {
		s.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// json writes a value on one line, or indented.
func (s *stream) json(value any, indent string) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// What cleaning would remove is escaped instead, so that the value arrives whole.
	var escaped bytes.Buffer
	for _, r := range out.String() {
		if r > '~' && text.Unprintable(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := s.Write(escaped.Bytes())
	return err
}

// sameAs reports whether both streams end up in one place, such as one terminal.
func (s *stream) sameAs(other *stream) bool {
	if s.file == nil || other.file == nil {
		return false
	}
	mine, err := s.file.Stat()
	theirs, otherErr := other.file.Stat()
	return s.terminal && other.terminal || err == nil && otherErr == nil && os.SameFile(mine, theirs)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// clip fits text on one line of about limit bytes.
func clip(s string, limit int) string {
	if s = oneLine(text.Head(s, 4*limit)); len(s) > limit {
		return text.Head(s, limit-1) + "…"
	}
	return s
}

// atLineStart records that something else ended the line.
func (s *stream) atLineStart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.midLine = false
}
