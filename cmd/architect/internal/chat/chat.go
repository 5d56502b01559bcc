// Package chat is the conversation of architect chat, and its slash commands.
package chat

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A chat is one conversation with a person, or with a script on stdin.
type chat struct {
	*terminal.UI
	*setup.Rig
	input   terminal.ChatInput
	typed   bool
	display *terminal.Progress
	worker  architect.Agent
	session *agent.Session
	held    []string // commands typed during a turn
}

// Converse holds a conversation until its input ends. Resume names a saved session to go on with, or is "".
func Converse(ctx context.Context, a *terminal.UI, resume string) (err error) {
	ctx, end := tool.WithLifetime(ctx) // jobs and /tmp last from one message to the next
	defer end()
	person := a.Terminal(false)
	c := &chat{UI: a, input: terminal.NewPipedInput(a.Stdin), display: a.Progress(true)}
	if c.Rig, err = a.Connect(ctx, person); err != nil {
		return err
	}
	if err := c.CheckFolders(ctx); err != nil {
		return err
	}
	c.ApproveWith(a.Approvals(person, a.Profile().Mode))
	if err := c.rebuild(); err != nil {
		return err
	}
	if c.session, err = a.OpenSession(ctx, resume, c.WS.Dir()); err != nil {
		return err
	}
	if person != nil {
		if c.input, err = a.TypedInput(person); err != nil {
			return err
		}
		c.typed = true
		a.Stderr.Line(terminal.Dim, "%s · %s · %s · /help lists the commands", c.modelName(ctx), a.Config.Run.Agent, a.Profile().Mode)
	}
	err = c.converse(ctx)
	if c.WS.IsDryRun() {
		diff, diffErr := c.session.Diff()
		a.PrintDiff(diff)
		err = errors.Join(err, diffErr)
	}
	return err
}

func (c *chat) rebuild() error {
	options := []architect.Option{architect.WithHooks(c.display)}
	if c.Config.Sessions.Save {
		options = append(options, architect.WithStore(c.Sessions()))
	}
	worker, err := c.Agent(c.Profile(), options...)
	if err == nil {
		c.worker = worker
	}
	return err
}

func (c *chat) modelName(ctx context.Context) string {
	if c.Config.LLM.Model == "auto" && !c.Switched {
		return "auto"
	}
	return provider.Describe(ctx, c.Model, &provider.Request{}).String()
}

// converse takes messages until the input ends. A script has nobody to notice a failure, so there the first one ends it.
func (c *chat) converse(ctx context.Context) error {
	for {
		message, err := c.next(ctx)
		switch {
		case errors.Is(err, terminal.ErrInterrupt):
			c.Stderr.Line(terminal.Dim, "Ctrl+D or /exit leaves")
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case c.isCommand(ctx, message):
			err = c.command(ctx, message)
		case strings.TrimSpace(message) != "":
			c.session.Say(message)
			err = c.turn(ctx)
		}
		switch {
		case errors.Is(err, errLeave):
			return nil
		case err != nil && (!c.typed || ctx.Err() != nil):
			return err
		case errors.Is(err, context.Canceled):
			c.Stderr.Line(terminal.Yellow, "stopped")
			if !c.session.Answered() && len(c.session.Messages()) > 0 {
				c.session.Note("stop", "The user stopped you here. Do not go on with that request unless they ask again.")
			}
		case err != nil:
			c.Stderr.Line(terminal.Red, "error: %v", err)
		}
	}
}

func (c *chat) next(ctx context.Context) (message string, err error) {
	if len(c.held) > 0 {
		message, c.held = c.held[0], c.held[1:]
		return message, nil
	}
	c.Stderr.EndLine()
	return c.input.Read(ctx, "> ")
}

func (c *chat) turn(ctx context.Context) error {
	before := c.spent()
	var err error
	for err == nil && !c.session.Answered() { // steering may come too late for the run that it was meant for
		err = c.attend(ctx, func(ctx context.Context) error { return c.worker.Run(eval.InConversation(ctx), c.session) })
		err = errors.Join(err, c.PrintAnswer(report.Output(c.session), c.display, err))
	}
	if after := c.spent(); c.Config.Costs.Enabled && !c.Stderr.Quiet && after.Total > before.Total {
		c.Stderr.Line(terminal.Dim, "%s", after.Since(before))
	}
	return err
}

func (c *chat) spent() *report.Costs { return report.CostsOf(c.Prices.Total(c.session.Spend())) }

// attend does work while it listens: a message steers the run, Ctrl+C cancels it, and a command waits its turn.
func (c *chat) attend(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.Quit = cancel
	if !c.typed {
		return work(ctx)
	}
	done := make(chan error, 1)
	go func() {
		defer cancel()
		done <- work(ctx)
	}()
	for ctx.Err() == nil {
		switch message, err := c.input.Read(ctx, ""); {
		case errors.Is(err, io.EOF):
			c.held = append(c.held, "/exit")
			return <-done
		case err != nil:
			cancel()
		case c.isCommand(ctx, message), len(c.held) > 0:
			c.held = append(c.held, message)
		case strings.TrimSpace(message) != "":
			c.session.Say(message)
			c.Stderr.Line(terminal.Dim, "(the agent gets that at its next step)")
		}
	}
	return <-done
}
