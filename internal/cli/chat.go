package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
)

func (a *app) chatCommand() *cli.Command {
	return &cli.Command{
		Name: "chat", Usage: "Talk with the agent",
		Flags:  []cli.Flag{sessionFlag()},
		Action: a.action(a.chat),
	}
}

// A chat is one conversation with a person, or with a script on stdin.
type chat struct {
	*rig
	input   chatInput
	typed   bool
	display *progress
	worker  architect.Agent
	session *agent.Session
	held    []string // commands typed during a turn
}

func (a *app) chat(ctx context.Context, cmd *cli.Command) (err error) {
	person := a.terminal(false)
	c := &chat{input: newPipedInput(a.stdin), display: a.progress(true)}
	if c.rig, err = a.rig(ctx, person); err != nil {
		return err
	}
	if err := c.checkFolders(ctx); err != nil {
		return err
	}
	c.asker = &approvals{app: a, person: person, mode: a.profile().Mode}
	if err := c.rebuild(); err != nil {
		return err
	}
	if c.session, err = a.openSession(ctx, cmd.String("session"), c.ws.Dir()); err != nil {
		return err
	}
	if e, ok := person.(*editor); ok {
		if c.input, err = a.typedInput(e); err != nil {
			return err
		}
		c.typed = true
		a.stderr.line(dim, "%s · %s · %s · /help lists the commands", c.modelName(ctx), a.cfg.Run.Agent, c.asker.mode)
	}
	err = c.converse(ctx)
	if c.ws.IsDryRun() {
		diff, diffErr := c.session.Diff()
		a.printDiff(diff)
		err = errors.Join(err, diffErr)
	}
	return err
}

func (c *chat) rebuild() error {
	options := []architect.Option{architect.WithHooks(c.display)}
	if c.cfg.Sessions.Save {
		options = append(options, architect.WithStore(c.sessions()))
	}
	worker, err := c.agent(c.profile(), options...)
	if err == nil {
		c.worker = worker
	}
	return err
}

func (c *chat) modelName(ctx context.Context) string {
	if c.cfg.LLM.Model == "auto" && !c.switched {
		return "auto"
	}
	return provider.Describe(ctx, c.model, &provider.Request{}).String()
}

// converse takes messages until the input ends. A script has nobody to notice a failure, so there the first one ends it.
func (c *chat) converse(ctx context.Context) error {
	for {
		message, err := c.next(ctx)
		switch {
		case errors.Is(err, errInterrupt):
			c.stderr.line(dim, "Ctrl+D or /exit leaves")
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case c.isCommand(message):
			err = c.command(ctx, message)
		case strings.TrimSpace(message) != "":
			c.session.Say(c.secrets.mask(message))
			err = c.turn(ctx)
		}
		switch {
		case errors.Is(err, errLeave):
			return nil
		case err != nil && (!c.typed || ctx.Err() != nil):
			return err
		case errors.Is(err, context.Canceled):
			c.stderr.line(yellow, "stopped")
			if !c.session.Answered() && len(c.session.Messages()) > 0 {
				c.session.Note("stop", "The user stopped you here. Do not go on with that request unless they ask again.")
			}
		case err != nil:
			c.stderr.line(red, "error: %v", err)
		}
	}
}

func (c *chat) next(ctx context.Context) (message string, err error) {
	if len(c.held) > 0 {
		message, c.held = c.held[0], c.held[1:]
		return message, nil
	}
	c.stderr.endLine()
	return c.input.read(ctx, "> ")
}

func (c *chat) turn(ctx context.Context) error {
	before := c.spent()
	var err error
	for err == nil && !c.session.Answered() { // steering may come too late for the run that it was meant for
		err = c.attend(ctx, func(ctx context.Context) error { return c.worker.Run(ctx, c.session) })
		err = errors.Join(err, c.printAnswer(c.session.Answer(), c.display, err))
	}
	if after := c.spent(); c.cfg.Costs.Enabled && !c.stderr.quiet && after.Total > before.Total {
		c.stderr.line(dim, "%s", after.since(before))
	}
	return err
}

func (c *chat) spent() *costs { return costsOf(c.prices.Total(c.session.Spend())) }

// attend does work while it listens: a message steers the run, Ctrl+C cancels it, and a command waits its turn.
func (c *chat) attend(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.quit = cancel
	if !c.typed {
		return work(ctx)
	}
	done := make(chan error, 1)
	go func() {
		defer cancel()
		done <- work(ctx)
	}()
	for ctx.Err() == nil {
		switch message, err := c.input.read(ctx, ""); {
		case errors.Is(err, io.EOF):
			c.held = append(c.held, "/exit")
			return <-done
		case err != nil:
			cancel()
		case c.isCommand(message), len(c.held) > 0:
			c.held = append(c.held, message)
		case strings.TrimSpace(message) != "":
			c.session.Say(c.secrets.mask(message))
			c.stderr.line(dim, "(the agent gets that at its next step)")
		}
	}
	return <-done
}
