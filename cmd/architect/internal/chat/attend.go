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
			c.held = append(c.held, "/exit")
			return
		case err != nil:
			return
		case !steers, len(c.held) > 0, terminal.IsShellLine(message), c.isCommand(ctx, message):
			c.held = append(c.held, message)
			c.Stderr.Line(terminal.Dim, "(that waits for the end of this turn)")
		default:
			c.session.SayParts(c.withMentions(ctx, tool.Part{Text: message})...)
			c.Stderr.Line(terminal.Dim, "(the agent gets that at its next step)")
		}
	}
}
