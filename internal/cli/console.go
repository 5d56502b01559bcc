package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// A console is a person who can be asked.
type console interface {
	// ask shows a prompt and returns the line that is typed. It gives io.EOF if no more will come.
	ask(ctx context.Context, prompt string) (string, error)
}

// terminal returns the person at the terminal, or nil if there is none. Once the prompt has used up a piped stdin,
// answers come from the terminal itself.
func (a *app) terminal(stdinUsed bool) console {
	in, _ := a.stdin.(*os.File)
	if !a.stderr.terminal {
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
	return &lineConsole{in: bufio.NewReader(in), out: a.stderr}
}

// A lineConsole leaves editing to the terminal, and reads only while it asks.
type lineConsole struct {
	in  *bufio.Reader
	out *stream

	mu      sync.Mutex
	pending chan typedLine // a read that a cancelled question left under way
}

type typedLine struct {
	text string
	err  error
}

func (c *lineConsole) ask(ctx context.Context, prompt string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.endLine()
	c.out.print(bold, prompt)
	if c.pending == nil {
		c.pending = make(chan typedLine, 1)
		go func(to chan<- typedLine) {
			text, err := c.in.ReadString('\n')
			to <- typedLine{text, err}
		}(c.pending)
	}
	select {
	case line := <-c.pending:
		c.pending = nil
		if line.err != nil {
			return "", io.EOF
		}
		c.out.atLineStart() // the terminal echoed the line end
		return strings.TrimSpace(line.text), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
