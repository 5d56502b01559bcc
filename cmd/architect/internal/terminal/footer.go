package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// A footer keeps live rows below all other output of architect run. Unlike the chat's screen it reads no keys and
// changes no setting of the terminal, so typing ahead, Ctrl+Z and a run in the background work as for any command.
type footer struct {
	out *Stream

	mu      sync.Mutex
	rows    []string
	drawn   bool
	midLine bool // a line is half written, such as a question, so the rows stay away
}

// openFooter draws what rows returns, until it is closed.
func (u *UI) openFooter(rows func() []string) (closeFooter func()) {
	f := &footer{out: u.Stderr}
	u.Stderr.EndLine()
	undoErr, undoOut := u.Stderr.divert(f), func() {}
	if u.Stdout.sameAs(u.Stderr) {
		undoOut = u.Stdout.divert(f)
	}
	closed := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-closed:
				f.show(nil)
				return
			case <-frames:
				f.show(rows())
			}
		}
	})
	closeFooter = sync.OnceFunc(func() {
		close(closed)
		drawing.Wait()
		undoOut()
		undoErr()
	})
	u.OnClose(closeFooter)
	return closeFooter
}

func (f *footer) show(rows []string) {
	if !inForeground(f.out.file) {
		rows = nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rows = rows
	_ = f.paint("") // the next real write reports a terminal that is gone
}

func (f *footer) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.midLine = !strings.HasSuffix(string(p), "\n") && !strings.HasSuffix(string(p), "\r")
	f.rows = lastOf(f.rows, 1) // the others may be what is being printed now
	return len(p), f.paint(string(p))
}

// paint erases the rows, writes content, and draws them again. It leaves the cursor at their start.
func (f *footer) paint(content string) error {
	if f.drawn {
		// This erases from the second column on. From the screen's very first cell, tmux would save the rows in its history.
		content = "\r\x1b[K \x1b[J\r" + content
	}
	if f.drawn = !f.midLine && len(f.rows) > 0; f.drawn {
		content += strings.Join(f.rows, "\n") + "\r"
		if up := len(f.rows) - 1; up > 0 {
			content += fmt.Sprintf("\x1b[%dA", up)
		}
	}
	if content == "" {
		return nil
	}
	_, err := io.WriteString(f.out.file, content)
	return err
}
