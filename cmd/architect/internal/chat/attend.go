package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool"
)

// attend does work while it listens: a message steers the run, an interrupt cancels it, and a command waits its turn.
func (c *chat) attend(ctx context.Context, work func(context.Context) error) error {
	return c.listenDuring(ctx, work, true)
}

// await is attend for work that no message can steer.
func (c *chat) await(ctx context.Context, work func(context.Context) error) error {
	return c.listenDuring(ctx, work, false)
}

func (c *chat) listenDuring(ctx context.Context, work func(context.Context) error, steers bool) error {
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	c.Quit = cancel
	if c.person == nil {
		return work(working)
	}
	if c.screen != nil {
		c.display.Begin()
		defer c.display.End()
	}
	c.escaped = false
	// Both goroutines' panics must pass through Converse, which restores the terminal.
	panicked := make(chan string, 1)
	go func() {
		defer close(panicked)
		defer cancel()
		defer func() {
			if p := recover(); p != nil {
				panicked <- fmt.Sprintf("%v\n%s", p, debug.Stack())
			}
		}()
		c.listen(ctx, working, steers)
	}()
	err := work(working)
	cancel()
	if report := <-panicked; report != "" {
		panic(report)
	}
	return err
}

// listen takes messages until the work ends, or the user stops it.
func (c *chat) listen(ctx, working context.Context, steers bool) {
	for working.Err() == nil {
		switch message, err := c.input.Read(working, true); {
		case errors.Is(err, io.EOF):
			c.waiting.replaceWith(waiting{Message: terminal.Message{Text: "/exit", Shown: "/exit"}})
			c.escaped = true // so that it is carried out, and not given back
			return
		case errors.Is(err, terminal.ErrEscape):
			c.escaped = true
			return
		case err != nil:
			return
		case !steers, terminal.IsShellLine(message.Text), c.isCommand(ctx, message.Text):
			c.waiting.add(waiting{Message: message})
		default:
			parts, names, err := c.withMentions(ctx, tool.Part{Text: message.Text}, message.Shown)
			if err != nil {
				c.Stderr.Line(terminal.Red, "error: %v", err)
				continue
			}
			c.waiting.add(waiting{message, parts, names})
		}
	}
}
