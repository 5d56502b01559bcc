package terminal

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A Message is what the user has sent.
type Message struct {
	Text string
	// Shown is what they saw of it, in which a long paste is only a placeholder. It is empty if nobody typed it.
	Shown string
}

// A ChatInput gives what the user says.
type ChatInput interface {
	// Read returns the next message, [ErrInterrupt], or io.EOF at the end. Working says that a turn is under way.
	Read(ctx context.Context, working bool) (Message, error)
}

// plainInput is a conversation on a dumb terminal. Nothing is read during a turn, so that questions get the keyboard.
type plainInput struct {
	person *Editor
	ctrlC  <-chan struct{}
}

// NewPlainInput reads a conversation line by line. From now on Ctrl+C goes to the conversation, and does not end ctx.
func NewPlainInput(ctx context.Context, person *Editor) ChatInput {
	p := plainInput{person: person}
	if keys, ok := ctx.Value(interruptsKey{}).(*interrupts); ok {
		keys.taken.Store(true)
		p.ctrlC = keys.pressed
	}
	return p
}

func (p plainInput) Read(outer context.Context, working bool) (Message, error) {
	message, err := p.read(outer, working)
	return Message{Text: message, Shown: message}, err
}

func (p plainInput) read(outer context.Context, working bool) (message string, err error) {
	ctx, cancel := context.WithCancelCause(outer)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel(nil)
	watching.Go(func() {
		select {
		case <-p.ctrlC:
			cancel(ErrInterrupt)
		case <-ctx.Done():
		}
	})
	if working {
		<-ctx.Done()
		return "", context.Cause(ctx)
	}
	for {
		line, err := p.person.ask(ctx, "> ")
		rest, goesOn := strings.CutSuffix(line, `\`)
		if err != nil || !goesOn {
			return message + line, cmp.Or(outer.Err(), err)
		}
		message += rest + "\n"
	}
}

// pipedInput is a conversation from a file or a pipe, one message a line.
type pipedInput struct{ lines *bufio.Scanner }

// NewPipedInput reads a conversation from a file or a pipe.
func NewPipedInput(in io.Reader) ChatInput {
	lines := bufio.NewScanner(textfile.NewReader(in))
	lines.Buffer(nil, maxPrompt)
	return pipedInput{lines}
}

func (p pipedInput) Read(ctx context.Context, _ bool) (Message, error) {
	return unlessCancelled(ctx, func() (Message, error) {
		var message strings.Builder
		for p.lines.Scan() {
			rest, goesOn := strings.CutSuffix(p.lines.Text(), `\`)
			if message.WriteString(rest + "\n"); !goesOn {
				break
			}
		}
		if err := p.lines.Err(); err != nil || message.Len() == 0 {
			return Message{}, cmp.Or(err, io.EOF)
		}
		return Message{Text: strings.TrimSuffix(message.String(), "\n")}, nil
	})
}
