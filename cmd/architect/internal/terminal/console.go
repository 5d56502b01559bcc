package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/architect-sdk/architect/internal/text"
)

// ErrInterrupt is Ctrl+C, which a raw terminal sends as a key.
var ErrInterrupt = errors.New("interrupted")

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
	return &Editor{in: in, screen: u.Stderr.file, out: u.Stderr, turn: make(chan struct{}, 1), yield: make(chan chan struct{})}
}

// An Editor reads lines from a terminal. A question takes the keyboard from a conversation that is being typed.
type Editor struct {
	in, screen *os.File
	out        *Stream

	asking sync.Mutex
	turn   chan struct{}      // held by whoever reads
	yield  chan chan struct{} // asks the holder to wait until the channel that it is sent closes

	// These belong to the holder of the turn.
	pending chan keys // a read that is under way
	unread  []byte
	recent  string // the last few bytes, in which to see a paste begin and end
	pasting bool
	typedAt time.Time // of the last key of a line that is not finished
}

type keys struct {
	data []byte
	err  error
}

const (
	typingPause = 3 * time.Second
	ctrlC       = 3
	pasteStart  = "\x1b[200~"
	pasteEnd    = "\x1b[201~"
	clearLine   = "\r\x1b[K"
)

// raw has the terminal pass on each key as it is pressed.
func (e *Editor) raw() (restore func(), err error) {
	before, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return nil, err
	}
	return func() { _ = term.Restore(int(e.in.Fd()), before) }, nil
}

// fit gives a line editor the screen's present size.
func (e *Editor) fit(line *term.Terminal) {
	if width, height, err := term.GetSize(int(e.screen.Fd())); err == nil && width > 0 {
		_ = line.SetSize(width, height) // it fails only if the screen is gone
	}
}

func (e *Editor) ask(ctx context.Context, prompt string, choices ...string) (string, error) {
	return e.question(ctx, func(line *term.Terminal) (string, error) {
		line.SetPrompt(e.out.styled(Bold, text.Printable(prompt)))
		for i := range choices {
			line.History.Add(text.Printable(OneLine(choices[len(choices)-1-i])))
		}
		return line.ReadLine()
	})
}

// AskHidden is ask with no echo.
func (e *Editor) AskHidden(ctx context.Context, prompt string) (string, error) {
	return e.question(ctx, func(line *term.Terminal) (string, error) { return line.ReadPassword(prompt) })
}

func (e *Editor) question(ctx context.Context, read func(*term.Terminal) (string, error)) (string, error) {
	e.asking.Lock()
	defer e.asking.Unlock()
	answered := make(chan struct{})
	defer close(answered)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case e.yield <- answered:
	}
	e.out.EndLine()
	defer e.out.hold()()
	restore, err := e.raw()
	if err != nil {
		return "", err
	}
	defer restore()
	_, _ = e.screen.WriteString(clearLine) // of half-typed text, which must not become the answer
	line := term.NewTerminal(&keyboard{Editor: e, ctx: ctx}, "")
	e.fit(line)
	answer, err := read(line)
	if errors.Is(err, term.ErrPasteIndicator) {
		err = nil
	}
	if err != nil {
		_, _ = e.screen.WriteString("\r\n")
	}
	return strings.TrimSpace(answer), err
}

// A keyboard is an editor as a line editor sees it. It gives one byte at a time, so that none is left in the buffer
// of one line editor when another takes over.
type keyboard struct {
	*Editor
	ctx    context.Context
	yields chan chan struct{} // nil for a question, which gives way to nothing
}

func (k *keyboard) Write(p []byte) (int, error) { return k.screen.Write(p) }

func (k *keyboard) Read(p []byte) (int, error) {
	for len(k.unread) == 0 {
		if err := k.fill(); err != nil {
			return 0, err
		}
	}
	key := k.unread[0]
	k.unread = k.unread[1:]
	afterReturn := strings.HasSuffix(k.recent, "\r")
	k.recent = k.recent[max(0, len(k.recent)-len(pasteStart)+1):] + string([]byte{key})
	k.pasting = k.recent == pasteStart || k.pasting && k.recent != pasteEnd
	if k.typedAt = time.Now(); key == '\r' || key == '\n' || key == ctrlC {
		k.typedAt = time.Time{}
	}
	switch {
	case key == ctrlC:
		return 0, ErrInterrupt
	case key == '\n' && afterReturn:
		return k.Read(p)
	}
	p[0] = key
	return 1, nil
}

// fill waits for keys. Nothing is read unless someone waits, so what is typed ahead is left for the shell.
func (k *keyboard) fill() error {
	if k.pending == nil {
		k.pending = make(chan keys, 1)
		go func(in io.Reader, to chan<- keys) {
			data := make([]byte, 4096)
			n, err := in.Read(data)
			to <- keys{data[:n], err}
		}(k.in, k.pending)
	}
	// A question waits for a pause in the typing, or the last letter of a word could be taken for its answer.
	yields, paused := k.yields, (<-chan time.Time)(nil)
	if wait := time.Until(k.typedAt.Add(typingPause)); wait > 0 {
		yields, paused = nil, time.After(wait)
	}
	select {
	case <-paused:
	case got := <-k.pending:
		k.pending, k.unread = nil, got.data
		if got.err != nil {
			return io.EOF
		}
	case answered := <-yields:
		<-answered
	case <-k.ctx.Done():
		return k.ctx.Err()
	}
	return nil
}
