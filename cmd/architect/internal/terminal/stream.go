package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/charmbracelet/x/ansi"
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
	Italic Style = "3"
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
	redraws  bool // it is a terminal that can move its cursor
	colour   bool
	Quiet    bool // warnings are not wanted

	mu      sync.Mutex
	to      io.Writer
	wraps   bool // lines are wrapped between words
	midLine bool
	failure error // of the first write that failed
}

func newStream(to io.Writer, hidden *redact.Masker) *Stream {
	s := &Stream{to: to, secrets: hidden}
	s.file, _ = to.(*os.File)
	s.terminal = s.file != nil && term.IsTerminal(int(s.file.Fd()))
	s.redraws = s.terminal && os.Getenv("TERM") != "dumb"
	s.colour = s.redraws && os.Getenv("NO_COLOR") == ""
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
	return s.send(s.styled(look, content))
}

// send writes text that is already clean and masked.
func (s *Stream) send(content string) error {
	s.midLine = !strings.HasSuffix(content, "\n")
	_, err := io.WriteString(s.to, content)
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
	lines := strings.Split(content, "\n") // each stands alone, as other output may come between two
	for i, line := range lines {
		if line != "" {
			lines[i] = "\x1b[" + string(look) + "m" + line + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
}

// divert sends the stream through a footer or a screen for a while, and wraps its lines.
func (s *Stream) divert(to io.Writer) (undo func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.to
	s.to, s.wraps = to, true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.to, s.wraps = before, false
	}
}

// prompt writes a question, and keeps other output back until the person has answered it.
func (s *Stream) prompt(question string) (answered func()) {
	s.EndLine()
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.write(Bold, question) // dropped as in Print
	var held bytes.Buffer
	before := s.to
	s.to, s.midLine = &held, false
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.to = before
		_, _ = io.WriteString(before, "\r"+held.String()) // the return tells a footer that the line has ended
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
	line := strings.TrimRight(fmt.Sprintf(format, args...), "\n")
	if s.wrapping() {
		s.rows(s.wrap("", "", s.styled(look, s.safe(line)))...)
		return
	}
	s.exact(look, line)
}

// exact is Line for text in which every space counts, such as a command.
func (s *Stream) exact(look Style, line string) {
	s.EndLine()
	s.Print(look, line+"\n")
}

func (s *Stream) wrapping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wraps
}

// EndLine finishes a line that is half written.
func (s *Stream) EndLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		_ = s.write(Plain, "\n")
	}
}

// Ring sounds the terminal's bell, for a person who may have turned to other work. ARCHITECT_BELL=0 turns that off.
func (s *Stream) Ring() {
	if s.redraws && os.Getenv("ARCHITECT_BELL") != "0" {
		_, _ = s.file.WriteString("\a") // dropped as in Print
	}
}

// Echo prints a message of the user's.
func (s *Stream) Echo(message string) {
	s.rows(append([]string{""}, s.wrap(s.styled(Bold, "> "), "  ", s.styled(Bold, s.safe(message)))...)...)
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
	crowded := slices.ContainsFunc(strings.Split(out.String(), "\n"), func(line string) bool { return ansi.StringWidth(line) > s.width() })
	for line := range strings.Lines(out.String()) {
		if line = strings.TrimRight(line, " \n"); s.wrapping() {
			s.rows(s.wrapLastColumn(s.safe(line), crowded)...)
		} else {
			s.Printf("%s\n", line)
		}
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

// Unfiltered returns the writer itself, for a protocol that must pass byte for byte.
func (s *Stream) Unfiltered() io.Writer { return s.to }

// IsTerminal reports whether a person watches the stream.
func (s *Stream) IsTerminal() bool { return s.terminal }
