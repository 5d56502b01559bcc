package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/architect-sdk/architect/internal/text"
)

var (
	// ErrInterrupt is Ctrl+C or Esc.
	ErrInterrupt = errors.New("interrupted")
	// ErrEscape is an [ErrInterrupt] that came from Esc.
	ErrEscape = fmt.Errorf("%w", ErrInterrupt)
)

// Terminal returns the person at the terminal, or nil if there is none. Once the prompt has used up a piped stdin,
// answers come from the terminal itself.
func (u *UI) Terminal(stdinUsed bool) *Editor {
	in, _ := u.Stdin.(*os.File)
	if !u.Stderr.terminal {
		return nil
	}
	if in == nil || !term.IsTerminal(int(in.Fd())) {
		if !stdinUsed {
			return nil
		}
		var err error
		if in, err = os.Open("/dev/tty"); err != nil {
			return nil
		}
	}
	return &Editor{in: in, out: u.Stderr}
}

// An Editor reads a person's answers: on the chat's screen if one is open, and otherwise with the terminal's own
// line editing, which works on a dumb terminal too.
type Editor struct {
	in     *os.File
	out    *Stream
	screen *Screen

	asking  sync.Mutex
	pending chan reply // a read that is under way
}

// A reply is a line that the person typed, or why there is none.
type reply struct {
	text  string
	shown string // the text as the editor showed it, for a message
	err   error
}

// ask returns the answer to a question. On the chat's screen, the arrow keys pick one of the choices.
func (e *Editor) ask(ctx context.Context, prompt string, choices ...string) (string, error) {
	q := &question{prompt: prompt}
	for _, choice := range choices {
		q.choices = append(q.choices, Choice{Value: choice, Label: choice})
	}
	return e.put(ctx, q)
}

func (e *Editor) put(ctx context.Context, q *question) (string, error) {
	e.asking.Lock()
	defer e.asking.Unlock()
	q.prompt = text.Printable(q.prompt)
	prompt := q.prompt
	if e.screen != nil {
		return e.screen.put(ctx, q)
	}
	if strings.HasSuffix(prompt, "\n") {
		prompt += "> "
	}
	defer e.out.prompt(prompt)()
	answer, err := e.readLine(ctx)
	if err != nil {
		_, _ = e.out.file.WriteString("\n") // no Enter was echoed
	}
	if ctx.Err() != nil {
		return "", ErrInterrupt
	}
	return strings.TrimSpace(answer), err
}

// readLine reads no further than one line, so that what is typed ahead is left for the next question or the shell.
func (e *Editor) readLine(ctx context.Context) (string, error) {
	if e.pending == nil {
		e.pending = make(chan reply, 1)
		go func(to chan<- reply) {
			var line []byte
			for key := make([]byte, 1); ; line = append(line, key[0]) {
				if _, err := io.ReadFull(e.in, key); err != nil {
					to <- reply{err: io.EOF}
					return
				}
				if key[0] == '\n' {
					to <- reply{text: strings.TrimSuffix(string(line), "\r")}
					return
				}
			}
		}(e.pending)
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case got := <-e.pending:
		e.pending = nil
		return got.text, got.err
	}
}

// AskHidden reads a line with no echo. The terminal's own editing is not used, as it may cut a long key short.
func (e *Editor) AskHidden(ctx context.Context, prompt string) (string, error) {
	before, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), before) }()
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e.in, e.out.file}, "")
	answer, err := unlessCancelled(ctx, func() (string, error) { return line.ReadPassword(prompt) })
	if errors.Is(err, term.ErrPasteIndicator) {
		err = nil
	}
	if err != nil {
		_, _ = e.out.file.WriteString("\r\n")
	}
	return strings.TrimSpace(answer), err
}
