package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/tool/workspace"
)

var errLeave = errors.New("leave the chat")

type slashCommand struct {
	name, argument, help string
	run                  func(ctx context.Context, argument string) error
}

func (c *chat) slashCommands() []slashCommand {
	return []slashCommand{
		{"/help", "", "list these commands", c.help},
		{"/model", "[NAME]", "show the model, or go on with another", c.switchModel},
		{"/cost", "", "show what the session has cost", func(context.Context, string) error { c.Stdout.Line(terminal.Plain, "%s", c.spent()); return nil }},
		{"/compact", "", "summarise the older steps now", c.compactNow},
		{"/diff", "", "show what the session changed", c.showDiff},
		{"/undo", "", "revert the newest change", func(ctx context.Context, _ string) error { return c.revertFiles(ctx, "") }},
		{"/rewind", "[ID]", "list the checkpoints, or revert all since one", c.rewind},
		{"/sessions", "", "list the saved sessions", func(ctx context.Context, _ string) error { return c.ListSessions(ctx) }},
		{"/resume", "ID", "go on with a saved session", c.resume},
		{"/memory", "", "show the project's notes", c.showMemory},
		{"/reset", "", "begin a new session", c.reset},
		{"/exit", "", "leave", func(context.Context, string) error { return errLeave }},
	}
}

// isCommand tells a command, or a mistyped one, from a message that starts with a path.
func (c *chat) isCommand(ctx context.Context, message string) bool {
	words := strings.Fields(strings.ToLower(message))
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return false
	}
	known := slices.ContainsFunc(c.slashCommands(), func(command slashCommand) bool { return command.name == words[0] })
	return known || c.IsSavedPrompt(ctx, message) || len(words) <= 2 && !strings.ContainsFunc(words[0][1:], func(r rune) bool { return !unicode.IsLetter(r) })
}

func (c *chat) command(ctx context.Context, line string) error {
	name, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	if name = strings.ToLower(name); name == "/quit" {
		return errLeave
	}
	var names []string
	for _, command := range c.slashCommands() {
		if command.name == name {
			return command.run(ctx, strings.TrimSpace(argument))
		}
		names = append(names, command.name)
	}
	if c.IsSavedPrompt(ctx, line) {
		prompt, err := c.Expand(ctx, line)
		if err != nil {
			return err
		}
		c.session.Say(prompt)
		return c.turn(ctx)
	}
	c.Stderr.Line(terminal.Yellow, "there is no command %s. %s", name, config.Suggest(name, names))
	return nil
}

func (c *chat) help(ctx context.Context, _ string) error {
	var rows [][]string
	for _, command := range c.slashCommands() {
		rows = append(rows, []string{command.name + " " + command.argument, command.help})
	}
	for _, saved := range c.SavedPrompts(ctx) {
		rows = append(rows, []string{"/" + saved.Name + " " + saved.Hint, terminal.Clip(saved.Description, 60)})
	}
	c.Stdout.Table(rows)
	c.Stdout.Line(terminal.Dim, "End a line with \\ to go on in the next. Type during a turn to steer it.\nCtrl+C stops the turn.")
	return nil
}

func (c *chat) switchModel(ctx context.Context, name string) error {
	if name == "auto" || name == "free" {
		return fmt.Errorf("name one model here: to route, start the chat with --model %s", name)
	}
	if name != "" {
		if err := c.UseModel(name, c.rebuild); err != nil {
			return err
		}
	}
	c.Stdout.Line(terminal.Plain, "model: %s", c.modelName(ctx))
	return nil
}

func (c *chat) compactNow(ctx context.Context, _ string) error {
	if len(c.session.Messages()) == 0 {
		c.Stdout.Line(terminal.Plain, "nothing to compact")
		return nil
	}
	before := c.session.Tokens()
	err := c.attend(ctx, func(ctx context.Context) error { return c.Compact(hook.With(ctx, c.display), c.session) })
	if err == nil && c.session.Tokens() == before {
		c.Stdout.Line(terminal.Plain, "nothing to compact")
	}
	return err
}

func (c *chat) showDiff(context.Context, string) error { return c.ShowDiff(c.session) }

func (c *chat) rewind(ctx context.Context, id string) error {
	if id == "" {
		return c.ListCheckpoints(c.WS)
	}
	return c.revertFiles(ctx, id)
}

func (c *chat) revertFiles(ctx context.Context, id string) error {
	files, err := c.Revert(c.session.Context(ctx), c.WS, terminal.Reversal{Since: id})
	if len(files) > 0 {
		c.session.Note("undo", "The user reverted changes to these files, so read them again before you rely on them: "+strings.Join(files, ", "))
	}
	return err
}

func (c *chat) resume(ctx context.Context, typed string) error {
	if typed == "" {
		return errors.New("say which session: /resume ID, or /resume last")
	}
	session, err := c.OpenSession(ctx, typed, c.WS.Dir())
	if err != nil {
		return err
	}
	c.session = session
	c.Stdout.Line(terminal.Plain, "%s", fmt.Sprintf("resumed %s, of %d messages\n%s", session.ID(), len(session.Messages()), terminal.Clip(session.Answer(), terminal.FailureShown)))
	return nil
}

func (c *chat) showMemory(ctx context.Context, _ string) error {
	notes, err := memory.File().Notes(workspace.With(ctx, c.WS))
	for _, note := range notes {
		c.Stdout.Line(terminal.Plain, "- %s", note.Text)
	}
	if c.Memory == nil {
		c.Stdout.Line(terminal.Dim, "memory is off: memory.enabled turns it on")
	} else if len(notes) == 0 && err == nil {
		c.Stdout.Line(terminal.Plain, "no notes")
	}
	return err
}

func (c *chat) reset(context.Context, string) error {
	c.session = agent.NewSession()
	c.Stdout.Line(terminal.Plain, "new session")
	return nil
}
