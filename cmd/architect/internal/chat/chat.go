// Package chat is the conversation of architect chat, and its slash commands.
package chat

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/attach"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Start says how a conversation begins.
type Start struct {
	// Resume names a saved session to go on with, and Prompt is the first message. Either may be "".
	Resume, Prompt string
	// Pick has a person choose the session from a list.
	Pick bool
}

// A chat is one conversation with a person, or with a script on stdin.
type chat struct {
	*terminal.UI
	input      terminal.ChatInput
	person     *terminal.Editor // nil for a script
	screen     *terminal.Screen // nil on a dumb terminal too
	display    *terminal.Progress
	worker     *config.Agent
	session    *agent.Session
	waiting    waitingList
	typed      string // what the person saw of the command that is being carried out
	beforePlan string // the agent that /plan took over from
	escaped    bool   // Esc ended the latest work
}

// Converse holds a conversation until its input ends.
func Converse(ctx context.Context, a *terminal.UI, start Start) (err error) {
	ctx, end := tool.WithLifetime(ctx) // jobs and /tmp last from one message to the next
	defer end()
	c := &chat{UI: a, person: a.Terminal(false), input: terminal.NewPipedInput(a.Stdin), display: a.Progress(true)}
	c.waiting.display = c.display
	if err := c.open(ctx, start.Resume); err != nil {
		return err
	}
	switch {
	case c.person != nil && a.Stderr.CanRedraw():
		screen, closeScreen := a.OpenScreen(ctx, c.person, c.display)
		defer closeScreen() // after a panic too
		c.screen, c.input = screen, screen
	case c.person != nil:
		c.input = terminal.NewPlainInput(ctx, c.person)
	}
	c.refresh(ctx)
	if c.person != nil {
		a.Stderr.Line(terminal.Dim, "%s · /help lists the commands", c.title(ctx))
		c.showAbilities(ctx)
		c.recap()
	}
	if start.Pick {
		start.Prompt = "/resume"
	}
	err = c.converse(ctx, start.Prompt)
	if c.worker.Workspace.IsDryRun() {
		diff, diffErr := c.session.Diff()
		a.PrintDiff(diff)
		err = errors.Join(err, diffErr)
	}
	if c.person != nil && c.Config.Sessions.Save && c.session.Workspace() != "" {
		a.Stderr.Line(terminal.Dim, "architect --continue goes on from here")
	}
	return err
}

func (c *chat) open(ctx context.Context, resume string) (err error) {
	front, err := c.FrontEnd(c.person, architect.WithHooks(c.display), architect.WithStepMiddleware(c.steer))
	if err != nil {
		return err
	}
	if c.session, err = c.Config.ResumeSession(ctx, resume); err != nil {
		return err
	}
	saved := c.savedChoices(ctx)
	if !c.Config.IsSet("llm.model") && !c.Config.IsSet("llm.provider") {
		c.Config.LLM.Model = saved.Model // without it, there may be no model to start with
	}
	if c.person != nil {
		c.Config.Attend(ctx, config.Person)
	}
	if err := c.offerToStoreKey(ctx); err != nil {
		return err
	}
	if c.worker, err = c.Config.Open(ctx, front); err != nil {
		return err
	}
	c.restore(ctx, saved)
	return nil
}

func (c *chat) modelName(ctx context.Context) string {
	if c.Config.LLM.Model == "auto" && c.worker.Choice().Model == "" {
		return "auto"
	}
	return provider.Describe(ctx, c.worker.Model, &provider.Request{}).String()
}

func (c *chat) title(ctx context.Context) string {
	_, name, qualified := strings.Cut(c.modelName(ctx), "/")
	if !qualified {
		name = c.modelName(ctx)
	}
	return c.Config.Run.Agent + " · " + string(c.Config.Profile().Mode) + " · " + name
}

func (c *chat) showAbilities(ctx context.Context) {
	c.Stderr.Line(terminal.Dim, "%s", strings.Join(c.Config.Abilities(ctx), " · "))
}

// refresh tells the screen of what the last message or command may have changed.
func (c *chat) refresh(ctx context.Context) {
	if c.screen == nil {
		return
	}
	reading := c.Reading(ctx)
	c.display.Measure(workspace.With(ctx, c.worker.Workspace), c.session, provider.Describe(ctx, c.worker.Model, &provider.Request{}))
	c.screen.Set(terminal.Setting{
		Title: c.title(ctx), Commands: c.commandChoices(ctx),
		Files:  sync.OnceValue(func() []string { return pathsIn(reading) }),
		Pasted: func(text string) string { return attach.AsMentions(reading, text) },
		Output: func() string {
			output, _ := shell.Log(reading, 0)
			return output
		},
	})
}

// converse takes messages until the input ends. A script has nobody to notice a failure, so there the first one ends it.
func (c *chat) converse(ctx context.Context, first string) (err error) {
	if strings.TrimSpace(first) != "" {
		if c.person != nil {
			c.Stderr.Echo(first)
		}
		err = c.handle(ctx, terminal.Message{Text: first})
	}
	for {
		switch {
		case errors.Is(err, errLeave):
			return nil
		case err != nil && (c.person == nil || ctx.Err() != nil):
			return err
		case errors.Is(err, context.Canceled):
			if !c.escaped && c.screen != nil {
				c.giveBack()
			}
			c.Stderr.Line(terminal.Yellow, "stopped")
		case errors.Is(err, terminal.ErrInterrupt): // nothing was under way
		case err != nil:
			c.Stderr.Line(terminal.Red, "error: %v", err)
		}
		c.refresh(ctx)
		var message terminal.Message
		switch message, err = c.next(ctx); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, terminal.ErrInterrupt):
		case err != nil:
			return err
		default:
			err = c.handle(ctx, message)
		}
	}
}

func (c *chat) next(ctx context.Context) (message terminal.Message, err error) {
	waited, found := c.waiting.take(always)
	message = waited.Message
	if !found {
		c.Stderr.EndLine()
		message, err = c.input.Read(ctx, false)
	}
	if err == nil && c.screen != nil && message.Text != terminal.NextMode {
		c.Stderr.Echo(message.Shown)
	}
	return message, err
}

// handle acts on a message. Only one that a person typed here can run a command or attach a file from outside the
// workspace, as other text may come from anywhere.
func (c *chat) handle(ctx context.Context, message terminal.Message) error {
	switch {
	case message.Shown != "" && terminal.IsShellLine(message.Text):
		return c.runShell(ctx, strings.TrimSpace(message.Text[1:]))
	case c.isCommand(ctx, message.Text):
		return c.command(ctx, message)
	case strings.TrimSpace(message.Text) == "":
		return nil
	}
	return c.turn(ctx, tool.Part{Text: message.Text}, message.Shown)
}

// longTurn is how long a turn must take for its end to ring the bell.
const longTurn = 10 * time.Second

func (c *chat) turn(ctx context.Context, message tool.Part, typed string) error {
	parts, attached, err := c.withMentions(c.session.Context(ctx), message, typed)
	if err != nil {
		return err
	}
	c.showAttached(attached)
	err = c.recordTurn(ctx)
	c.session.SayParts(parts...)
	before, began := c.spent(), time.Now()
	if err == nil {
		err = c.attend(ctx, func(ctx context.Context) error { return c.worker.Run(eval.InConversation(ctx), c.session) })
		err = errors.Join(err, c.PrintAnswer(report.Output(c.session), c.display, err))
	}
	switch {
	case !errors.Is(err, context.Canceled) && c.person != nil && time.Since(began) > longTurn:
		c.Stderr.Ring()
	case !errors.Is(err, context.Canceled), c.session.Answered():
	case c.escaped && c.waiting.hasSteering():
		c.session.Note("stop", "The user interrupted you here, to say what follows.")
	default:
		c.session.Note("stop", "The user stopped you here. Do not go on with that request unless they ask again.")
	}
	// The screen has the cost in its status line.
	if after := c.spent(); c.screen == nil && c.Config.Costs.Enabled && !c.Stderr.Quiet && after.Total > before.Total {
		c.Stderr.Line(terminal.Dim, "%s", after.Since(before))
	}
	return err
}

func (c *chat) spent() *report.Costs { return report.CostsOf(c.session, c.worker.Prices) }
