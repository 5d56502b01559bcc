package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A ChatInput gives what the user says.
type ChatInput interface {
	// Read returns the next message, errInterrupt for Ctrl+C, or io.EOF at the end.
	Read(ctx context.Context, prompt string) (string, error)
}

// TypedInput is a conversation at a terminal, with editing and history. Output goes through it, so that a line
// which is being typed survives what a running turn prints.
type typedInput struct {
	keyboard *keyboard
	line     *term.Terminal
	earlier  []string // the finished lines of a message that goes on
}

// TypedInput takes over the terminal for a conversation, until the UI is closed.
func (u *UI) TypedInput(e *Editor) (ChatInput, error) {
	restore, err := e.raw()
	if err != nil {
		return nil, err
	}
	t := &typedInput{keyboard: &keyboard{Editor: e, yields: e.yield}}
	t.line = term.NewTerminal(t.keyboard, "")
	t.line.SetBracketedPasteMode(true)
	undoErr, undoOut := u.Stderr.divert(t.line), func() {}
	if u.Stdout.terminal {
		undoOut = u.Stdout.divert(t.line)
	}
	u.OnClose(func() {
		t.line.SetBracketedPasteMode(false)
		undoOut()
		undoErr()
		restore()
	})
	return t, nil
}

// wipe is what typing End and Ctrl+U sends.
const wipe = "\x05\x15"

func (t *typedInput) Read(ctx context.Context, prompt string) (string, error) {
	k := t.keyboard
	k.turn <- struct{}{}
	defer func() { <-k.turn }()
	k.ctx = ctx
	for {
		if len(t.earlier) > 0 && prompt != "" {
			prompt = "… "
		}
		k.fit(t.line)
		t.setPrompt(prompt)
		line, err := t.line.ReadLine()
		if errors.Is(err, ErrInterrupt) {
			t.earlier, k.unread = nil, append([]byte(wipe), k.unread...)
		}
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			t.setPrompt("")
			return "", err
		}
		k.out.atLineStart()
		if rest, goesOn := strings.CutSuffix(line, `\`); k.pasting {
			t.earlier = append(t.earlier, line)
		} else if goesOn {
			t.earlier = append(t.earlier, rest)
		} else {
			line, t.earlier = strings.Join(append(t.earlier, line), "\n"), nil
			return line, nil
		}
	}
}

func (t *typedInput) setPrompt(prompt string) {
	t.line.SetPrompt(t.keyboard.out.styled(Bold, prompt))
	_, _ = t.line.Write(nil) // draws again a line that is half typed
}

// pipedInput is a conversation from a file or a pipe, one message a line.
type pipedInput struct{ lines *bufio.Scanner }

// NewPipedInput reads a conversation from a file or a pipe.
func NewPipedInput(in io.Reader) ChatInput {
	lines := bufio.NewScanner(textfile.NewReader(in))
	lines.Buffer(nil, maxPrompt)
	return pipedInput{lines}
}

func (p pipedInput) Read(ctx context.Context, _ string) (string, error) {
	return unlessCancelled(ctx, func() (string, error) {
		var message strings.Builder
		for p.lines.Scan() {
			rest, goesOn := strings.CutSuffix(p.lines.Text(), `\`)
			if message.WriteString(rest + "\n"); !goesOn {
				break
			}
		}
		if err := p.lines.Err(); err != nil || message.Len() == 0 {
			return "", cmp.Or(err, io.EOF)
		}
		return strings.TrimSuffix(message.String(), "\n"), nil
	})
}
