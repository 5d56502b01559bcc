package chat

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

var errLeave = errors.New("leave the chat")

type slashCommand struct {
	name, argument, help string
	run                  func(ctx context.Context, argument string) error
}

func (c *chat) slashCommands() []slashCommand {
	return []slashCommand{
		{"/help", "", "list the commands and keys", c.help},
		{"/agent", "[NAME]", "go on with another agent, such as plan", c.switchAgent},
		{"/mode", "[MODE]", "change what needs approval", c.switchMode},
		{"/model", "[NAME]", "show the model, or go on with another", c.switchModel},
		{"/diff", "", "show what the session changed", c.showDiff},
		{"/undo", "", "revert the last turn's changes", c.undo},
		{"/redo", "", "bring back what was just reverted", c.redo},
		{"/rewind", "[ID]", "go back to an earlier message or checkpoint", c.rewind},
		{"/clear", "", "begin a new conversation", c.clear},
		{"/resume", "[ID]", "go on with a saved conversation", c.resume},
		{"/sessions", "", "list the saved conversations", func(ctx context.Context, _ string) error { return c.ListSessions(ctx) }},
		{"/compact", "", "summarise the older steps now", c.compactNow},
		{"/cost", "", "show what the session has cost", func(context.Context, string) error {
			c.Stdout.Line(terminal.Plain, "%s", c.spent().InFull())
			return nil
		}},
		{"/jobs", "[ID]", "list the running jobs, or stop one", c.jobs},
		{"/mcp", "", "list the MCP servers and their tools", c.showServers},
		{"/memory", "", "show the project's notes", c.showMemory},
		{"/init", "", "write a config that suits this project", c.initProject},
		{"/exit", "", "leave", func(context.Context, string) error { return errLeave }},
	}
}

// otherNames are the commands that have a second name.
var otherNames = map[string]string{"/quit": "/exit", "/reset": "/clear", "/new": "/clear"}

func (c *chat) commandChoices(ctx context.Context) (list []terminal.Choice) {
	for _, command := range c.slashCommands() {
		list = append(list, terminal.Choice{Value: command.name, Label: command.name + " " + command.argument, Detail: command.help})
	}
	for _, saved := range c.Config.SkillLibrary().Commands(c.Reading(ctx)) {
		list = append(list, terminal.Choice{Value: "/" + saved.Name, Label: "/" + saved.Name + " " + saved.Hint, Detail: terminal.Clip(saved.Description, 60)})
	}
	return list
}

// isCommand tells a command, or a mistyped one, from a message that starts with a path.
func (c *chat) isCommand(ctx context.Context, message string) bool {
	words := strings.Fields(strings.ToLower(message))
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return false
	}
	known := slices.ContainsFunc(c.slashCommands(), func(command slashCommand) bool { return command.name == words[0] })
	return known || c.isSavedPrompt(ctx, message) || len(words) <= 2 && !strings.ContainsFunc(words[0][1:], func(r rune) bool { return !unicode.IsLetter(r) })
}

// isSavedPrompt reports whether a message calls a saved prompt or a skill.
func (c *chat) isSavedPrompt(ctx context.Context, message string) bool {
	_, err := c.Config.SkillLibrary().Expand(c.Reading(ctx), message)
	return !errors.Is(err, skill.ErrNoCommand)
}

func (c *chat) command(ctx context.Context, line string) error {
	name, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	name = strings.ToLower(name)
	name = cmp.Or(otherNames[name], name)
	var names []string
	for _, command := range c.slashCommands() {
		if command.name == name {
			return command.run(ctx, strings.TrimSpace(argument))
		}
		names = append(names, command.name)
	}
	if c.isSavedPrompt(ctx, line) {
		prompt, err := c.Expand(ctx, line)
		if err != nil {
			return err
		}
		return c.turn(ctx, tool.Part{Text: prompt, Quoted: true})
	}
	c.Stderr.Line(terminal.Yellow, "there is no command %s. %s", name, text.Suggest(name, names))
	return nil
}

func (c *chat) help(ctx context.Context, _ string) error {
	var rows [][]string
	for _, command := range c.commandChoices(ctx) {
		rows = append(rows, []string{command.Label, command.Detail})
	}
	rows = append(rows, []string{"@PATH", "attach a file"})
	if c.person != nil {
		rows = append(rows, []string{"!COMMAND", "run it yourself; the model sees the output"}, []string{`\ Enter`, "start a new line"})
	}
	if c.screen != nil {
		rows = append(rows, []string{"Esc", "stop the turn; typing steers it"}, []string{"Tab", "complete a command or a path"},
			[]string{"Up, Ctrl+R", "recall or search earlier messages"}, []string{"Ctrl+Z, Ctrl+D", "suspend, leave"})
	}
	c.Stdout.Table(rows)
	return nil
}

func (c *chat) compactNow(ctx context.Context, _ string) error {
	if len(c.session.Messages()) == 0 {
		c.Stdout.Line(terminal.Plain, "nothing to compact")
		return nil
	}
	before := c.session.Tokens()
	err := c.await(ctx, func(ctx context.Context) error { return c.worker.Compact(hook.With(ctx, c.display), c.session) })
	if err == nil && c.session.Tokens() == before {
		c.Stdout.Line(terminal.Plain, "nothing to compact")
	}
	return err
}

func (c *chat) showDiff(context.Context, string) error { return c.ShowDiff(c.session) }

func (c *chat) showMemory(ctx context.Context, _ string) error {
	notes, err := memory.File().Notes(workspace.With(ctx, c.worker.Workspace))
	for _, note := range notes {
		c.Stdout.Line(terminal.Plain, "- %s", note.Text)
	}
	if !c.Config.Memory.Enabled {
		c.Stdout.Line(terminal.Dim, "memory is off: memory.enabled turns it on")
	} else if len(notes) == 0 && err == nil {
		c.Stdout.Line(terminal.Plain, "no notes")
	}
	return err
}

func (c *chat) showServers(ctx context.Context, _ string) error {
	var rows [][]string
	for _, server := range c.Config.MCPTools(ctx) {
		var names []string
		for _, t := range server.Tools {
			names = append(names, t.Spec().Name)
		}
		rows = append(rows, []string{server.Name, cmp.Or(strings.Join(names, ", "), "not connected, or has no tools")})
	}
	if len(rows) == 0 {
		c.Stdout.Line(terminal.Plain, "no MCP servers: mcp.servers in the config adds them")
	}
	c.Stdout.Table(rows)
	return nil
}

func (c *chat) initProject(ctx context.Context, _ string) error {
	path, content, err := c.Config.Init(ctx)
	switch {
	case errors.Is(err, fs.ErrExist):
		c.Stdout.Line(terminal.Plain, "%s exists already, and was left as it is", path)
	case err != nil:
		return err
	case c.Config.Run.DryRun:
		c.Stdout.Printf("%s", content)
	default:
		c.Stdout.Printf("%s", content)
		c.Stdout.Line(terminal.Dim, "wrote %s. Check it, run architect trust, and start the chat again.", path)
	}
	return nil
}
