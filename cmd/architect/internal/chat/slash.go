package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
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
		{"/plan", "[TASK]", "plan without changing anything; again goes back", c.plan},
		{"/review", "[WHAT]", "have the uncommitted changes reviewed", c.review},
		{"/agent", "[NAME]", "go on with another agent, such as plan", c.switchAgent},
		{"/mode", "[MODE]", "change what needs approval", c.switchMode},
		{"/model", "[NAME]", "go on with another model", c.switchModel},
		{"/diff", "[--stat] [PATH…]", "show what the session changed", c.showDiff},
		{"/undo", "[PATH…]", "revert the last turn, or only some files", c.undo},
		{"/redo", "", "bring back what was just reverted", c.redo},
		{"/rewind", "[ID]", "go back to an earlier message or checkpoint", c.rewind},
		{"/clear", "", "begin a new session", c.clear},
		{"/resume", "[ID]", "go on with a saved session", c.resume},
		{"/sessions", "", "list the saved sessions", func(ctx context.Context, _ string) error { return c.ListSessions(ctx) }},
		{"/compact", "", "summarise the older steps now", c.compactNow},
		{"/cost", "", "show what the session has cost", func(context.Context, string) error {
			c.Stdout.Line(terminal.Plain, "%s", c.spent().InFull())
			return nil
		}},
		{"/jobs", "[ID]", "list the running jobs, or stop one", c.jobs},
		{"/log", "[ID]", "show a job's output, or the last command's", c.showLog},
		{"/approvals", "[clear]", "list or forget the saved approvals", c.approvals},
		{"/status", "", "show what is on", func(ctx context.Context, _ string) error {
			c.Stdout.Line(terminal.Plain, "%s · session %s", c.title(ctx), c.session.ID())
			c.showAbilities(ctx)
			return nil
		}},
		{"/mcp", "", "list the MCP servers and their tools", c.showServers},
		{"/memory", "", "show the project's notes", c.showMemory},
		{"/init", "", "write a config that suits this project", c.initProject},
		{"/exit", "", "leave", func(context.Context, string) error { return errLeave }},
	}
}

// otherNames are the commands that have a second name.
var otherNames = map[string]string{"/quit": "/exit", "/reset": "/clear", "/new": "/clear", "/permissions": "/approvals", "/continue": "/resume", "/usage": "/cost"}

// elsewhere says, for commands that other agents have, what does their work here.
var elsewhere = map[string]string{
	"/login": "architect auth set PROVIDER stores a key", "/logout": "architect auth unset PROVIDER forgets a key",
	"/config": "architect validate-config shows the settings", "/doctor": "run architect doctor in a shell",
	"/export": "architect report FILE writes the session", "/context": "the status line shows how much of the context is in use",
}

func (c *chat) commandChoices(ctx context.Context) (list []terminal.Choice) {
	for _, command := range c.slashCommands() {
		if !c.isReplaced(ctx, command.name) {
			list = append(list, terminal.Choice{Value: command.name, Label: command.name + " " + command.argument, Detail: command.help})
		}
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

// isReplaced reports whether the project's own prompt takes the place of a command, as it may for those with common names.
func (c *chat) isReplaced(ctx context.Context, name string) bool {
	return slices.Contains([]string{"/plan", "/review", "/log", "/status", "/approvals"}, name) && c.isSavedPrompt(ctx, name)
}

func (c *chat) command(ctx context.Context, message terminal.Message) error {
	line := message.Text
	name, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	name, c.typed = strings.ToLower(name), message.Shown
	if !c.isSavedPrompt(ctx, name) || slices.Contains([]string{"/quit", "/reset", "/new"}, name) {
		name = cmp.Or(otherNames[name], name)
	}
	for _, command := range c.slashCommands() {
		if command.name == name && !c.isReplaced(ctx, name) {
			return command.run(ctx, strings.TrimSpace(argument))
		}
	}
	if c.isSavedPrompt(ctx, line) {
		prompt, err := c.Expand(ctx, line)
		if err != nil {
			return err
		}
		return c.turn(ctx, tool.Part{Text: prompt, Quoted: true}, message.Shown)
	}
	var names []string
	for _, choice := range c.commandChoices(ctx) {
		names = append(names, choice.Value)
	}
	hint := text.Suggest(name, names)
	if !strings.HasSuffix(hint, "?") {
		hint = "/help lists them"
	}
	c.Stderr.Line(terminal.Yellow, "there is no command %s. %s", name, cmp.Or(elsewhere[name], hint))
	return nil
}

func (c *chat) help(ctx context.Context, _ string) error {
	var rows [][]string
	for _, command := range c.commandChoices(ctx) {
		rows = append(rows, []string{command.Label, command.Detail})
	}
	rows = append(rows, []string{"@PATH[:FROM-TO]", "attach a file, or some of its lines"})
	if c.person != nil {
		rows = append(rows, []string{"!COMMAND", "run it yourself; the model sees the output"}, []string{`\ Enter`, "start a new line"})
	}
	if c.screen != nil {
		rows = append(rows, []string{"Esc", "stop the turn, and send what waits"}, []string{"Tab", "complete a command or a path"},
			[]string{"Shift+Tab", "go on in the next mode"}, []string{"Ctrl+O", "show all of the last command's output"},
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

func (c *chat) showDiff(_ context.Context, argument string) error {
	paths, stat := cutFlag(argument, "--stat")
	changes, err := c.session.Changes()
	if err == nil {
		changes, err = workspace.Only(changes, c.worker.Workspace.Dir(), paths...)
	}
	if err != nil {
		return err
	}
	return c.ShowChanges(changes, stat)
}

func (c *chat) showLog(ctx context.Context, argument string) error {
	id, err := strconv.Atoi(cmp.Or(argument, "0"))
	output, found := shell.Log(workspace.With(ctx, c.worker.Workspace), id)
	switch {
	case !found && argument == "":
		return errors.New("no command has run yet")
	case !found || err != nil:
		return fmt.Errorf("there is no job %s: /jobs lists those that run", argument)
	}
	c.Stdout.ShowOutput(output)
	return nil
}

func (c *chat) approvals(ctx context.Context, argument string) error {
	saved, err := c.Config.Consents(ctx)
	switch {
	case err != nil:
		return err
	case argument == "clear":
		err = saved.Clear()
	case argument != "":
		return errors.New("use /approvals, or /approvals clear")
	}
	covered, listErr := saved.List()
	for _, covers := range covered {
		c.Stdout.Line(terminal.Plain, "- %s", covers)
	}
	if len(covered) == 0 {
		c.Stdout.Line(terminal.Plain, "no approvals are saved for this project")
	}
	return errors.Join(err, listErr)
}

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
