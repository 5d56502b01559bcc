package terminal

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

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/text"
)

// A Style is an SGR code.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Stream is stdout or stderr. All that passes through it loses keys and control characters,
// so neither a model nor a file can drive the terminal.
type Stream struct {
	secrets  *redact.Masker
	file     *os.File // nil if the writer is not one
	terminal bool
	colour   bool
	Quiet    bool // warnings are not wanted

	mu      sync.Mutex
	to      io.Writer
	midLine bool
	failure error // of the first write that failed
}

func newStream(to io.Writer, hidden *redact.Masker) *Stream {
	s := &Stream{to: to, secrets: hidden}
	s.file, _ = to.(*os.File)
	s.terminal = s.file != nil && term.IsTerminal(int(s.file.Fd()))
	s.colour = s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(p), s.write(Plain, string(p))
}

func (s *Stream) write(look Style, content string) error {
	if content = s.secrets.Mask(s.clean(content)); content == "" {
		return nil
	}
	s.midLine = !strings.HasSuffix(content, "\n")
	body := strings.TrimSuffix(content, "\n")
	_, err := io.WriteString(s.to, s.styled(look, body)+content[len(body):])
	if s.failure == nil {
		s.failure = err
	}
	return err
}

// Err returns the error of the first write that failed, so that a command whose output was lost does not end as a success.
func (s *Stream) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

func (s *Stream) styled(look Style, content string) string {
	if !s.colour || look == Plain || content == "" {
		return content
	}
	return "\x1b[" + string(look) + "m" + content + "\x1b[0m"
}

// divert sends the stream through another writer for a while.
func (s *Stream) divert(to io.Writer) (undo func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.to
	s.to = to
	return func() { s.divert(before) }
}

// hold keeps back what is written until release, so that it does not land in the middle of a question.
func (s *Stream) hold() (release func()) {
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
func (s *Stream) clean(content string) string {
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

// Print writes text as it is. A closed stream is no reason to stop the work, so its error waits for [Stream.Err].
func (s *Stream) Print(look Style, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.write(look, content)
}

// Printf writes formatted text as it is.
func (s *Stream) Printf(format string, args ...any) { s.Print(Plain, fmt.Sprintf(format, args...)) }

// Line writes text on a line of its own.
func (s *Stream) Line(look Style, format string, args ...any) {
	s.EndLine()
	s.Print(look, strings.TrimRight(fmt.Sprintf(format, args...), "\n")+"\n")
}

// EndLine finishes a line that is half written.
func (s *Stream) EndLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		_ = s.write(Plain, "\n")
	}
}

// Warn writes a warning, unless the stream is quiet.
func (s *Stream) Warn(format string, args ...any) {
	if !s.Quiet {
		s.Line(Yellow, "warning: "+format, args...)
	}
}

// Table writes rows in aligned columns.
func (s *Stream) Table(rows [][]string) {
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = OneLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // into memory
	for line := range strings.Lines(out.String()) {
		s.Printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// JSON writes a value on one line, or indented.
func (s *Stream) JSON(value any, indent string) error {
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
func (s *Stream) sameAs(other *Stream) bool {
	if s.file == nil || other.file == nil {
		return false
	}
	mine, err := s.file.Stat()
	theirs, otherErr := other.file.Stat()
	return s.terminal && other.terminal || err == nil && otherErr == nil && os.SameFile(mine, theirs)
}

// OneLine joins all the words of s with single spaces.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Clip fits text on one line of about limit bytes.
func Clip(s string, limit int) string {
	if s = OneLine(text.Head(s, 4*limit)); len(s) > limit {
		return text.Head(s, limit-1) + "…"
	}
	return s
}

// atLineStart records that something else ended the line.
func (s *Stream) atLineStart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.midLine = false
}

// Unfiltered returns the writer itself, for a protocol that must pass byte for byte.
func (s *Stream) Unfiltered() io.Writer { return s.to }
