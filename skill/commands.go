package skill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/frontmatter"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Command is a saved prompt or a skill that the user can call as /NAME. Its text comes from a file, so filter it
// before it reaches a terminal.
type Command struct {
	// Name has no slash. That of a prompt in a subfolder is FOLDER:NAME.
	Name        string
	Description string
	// Hint describes the arguments, as in "[ticket]". It may be empty.
	Hint string
	// Path is the file: relative to the workspace, unless it is the user's own.
	Path string

	body          string
	argumentNames []string
	skill         *Skill // nil for a saved prompt
	err           error
}

// ErrNoCommand is the error of [Library.Expand] for an ordinary message.
var ErrNoCommand = errors.New("the message names no saved prompt or skill")

// Commands returns, by name, the skills that a user may call and the saved prompts in .architect/commands,
// .claude/commands and the personal folder. Of two with one name, the earlier in that list counts.
func (l *Library) Commands(ctx context.Context) (usable []Command) {
	for _, c := range l.commands(ctx) {
		if c.err == nil && !slices.ContainsFunc(usable, c.sameName) {
			usable = append(usable, c)
		}
	}
	slices.SortFunc(usable, func(a, b Command) int { return strings.Compare(a.Name, b.Name) })
	return usable
}

// Expand turns a message of the form "/NAME arguments" into the prompt that it stands for. It runs nothing.
// For any other message it returns [ErrNoCommand].
//
// $ARGUMENTS in the file becomes all the arguments, and $1, $2 and so on become one each. If the file has none of these,
// the arguments follow its text.
func (l *Library) Expand(ctx context.Context, message string) (string, error) {
	name, isCall := strings.CutPrefix(strings.TrimSpace(message), "/")
	if !isCall {
		return "", ErrNoCommand
	}
	arguments := ""
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	c, err := findCommand(l.commands(ctx), name)
	if err != nil {
		return "", err
	}
	body := c.body
	if c.skill != nil {
		body = strings.ReplaceAll(body, "${CLAUDE_SKILL_DIR}", c.skill.Dir)
	}
	prompt := fill(body, arguments, c.argumentNames)
	if strings.Contains(" "+strings.ReplaceAll(body, "\n", " "), " !`") || strings.Contains(body, "```!") {
		prompt += "\n\n(The commands marked above with ! have not been run. Run those whose output you need.)"
	}
	if c.skill != nil {
		prompt = c.skill.heading() + prompt + c.skill.otherFiles(ctx)
	}
	return prompt, nil
}

// findCommand also takes a name without its folder, if only one prompt has it.
func findCommand(commands []Command, name string) (Command, error) {
	i := slices.IndexFunc(commands, Command{Name: name}.sameName)
	if i < 0 {
		var full []string
		for j, c := range commands {
			if strings.HasSuffix(strings.ToLower(c.Name), ":"+strings.ToLower(name)) && !slices.Contains(full, "/"+c.Name) {
				i, full = j, append(full, "/"+c.Name)
			}
		}
		if len(full) > 1 {
			return Command{}, fmt.Errorf("/%s could be any of %s", name, strings.Join(full, ", "))
		}
	}
	switch {
	case i < 0:
		return Command{}, ErrNoCommand
	case commands[i].err != nil:
		return Command{}, fmt.Errorf("/%s cannot be used: %s: %w", name, commands[i].Path, commands[i].err)
	}
	return commands[i], nil
}

func (c Command) sameName(other Command) bool { return strings.EqualFold(c.Name, other.Name) }

// commands lists them in their order of precedence, with those that cannot be used.
func (l *Library) commands(ctx context.Context) (commands []Command) {
	for _, s := range l.skills(ctx) {
		if !s.ModelOnly {
			commands = append(commands, Command{Name: typeable(s.Name), Description: s.Description, Hint: s.hint, Path: s.file, body: s.Body, argumentNames: s.argumentNames, skill: &s})
		}
	}
	if ws := workspace.From(ctx); ws != nil {
		p := projectOf(ctx, ws)
		for _, dir := range slices.Backward(append(p.above(), p.prefix)) {
			for _, folder := range []string{path.Join(dir, ".architect/commands"), path.Join(dir, ".claude/commands")} {
				for _, file := range frontmatter.ReadAll(p, folder, ".md") {
					commands = append(commands, savedPrompt(file, folder, p.shown(file.Path)))
				}
			}
		}
	}
	if l.personal != "" {
		for _, file := range frontmatter.ReadAll(os.DirFS(l.personal), "commands", ".md") {
			commands = append(commands, savedPrompt(file, "commands", path.Join(filepath.ToSlash(l.personal), file.Path)))
		}
	}
	return commands
}

func savedPrompt(file frontmatter.File, folder, shown string) Command {
	name := strings.TrimSuffix(strings.TrimPrefix(file.Path, folder+"/"), path.Ext(file.Path))
	c := Command{Name: typeable(strings.ReplaceAll(name, "/", ":")), Path: shown, err: file.Err}
	if c.err != nil {
		return c
	}
	s, err := parse(file.Content, file.Stem())
	if err == nil && s.Body == "" {
		err = errors.New("it has no text")
	}
	c.Description, c.Hint, c.body, c.argumentNames, c.err = s.Description, s.hint, s.Body, s.argumentNames, err
	return c
}

// typeable makes a name one word.
func typeable(name string) string { return strings.Join(strings.Fields(name), "-") }

// wasCalled reports whether the user has called a skill in this session. The model may then read its other files.
func wasCalled(ctx context.Context, s Skill) bool {
	session := agent.Current(ctx)
	return session != nil && slices.ContainsFunc(session.Messages(), func(m provider.Message) bool {
		return m.IsRequest() && strings.HasPrefix(m.Text(), s.heading())
	}) && session.Parent() == nil // a sub-agent's request is written by a model
}
