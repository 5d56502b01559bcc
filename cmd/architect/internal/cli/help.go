package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

// examples start the help of the command with that name.
var examples = map[string][][2]string{
	"architect": {
		{`$ architect`, "chat in this folder"},
		{`$ architect --continue`, "go on where you left off"},
		{`$ architect run "fix the failing test"`, "hand over one task; -p does the same"},
		{`$ architect run "make it pass" -m autonomous`, "let it work alone"},
		{`$ git diff | architect run - -a review`, "review a change"},
		{`$ architect undo --turn`, "revert the last turn"},
	},
	"run": {
		{`$ architect run "fix the failing test"`, "ask before each change"},
		{`$ architect run "make it pass" -m autonomous`, "work alone"},
		{`$ architect run "rename Ledger" --dry-run`, "only show the diff"},
		{`$ make 2>&1 | architect run "why?" --attach -`, "send output along"},
	},
	"chat": {
		{`$ architect chat "explain @main.go"`, "start with a message"},
		{`$ architect chat -a plan`, "plan first"},
		{`$ architect chat --continue`, "go on where you left off"},
	},
}

// groupStarts gives the heading of each group of commands or settings, by the name of its first member.
var groupStarts = map[string]string{
	"run": "Work", "diff": "Review and revert", "agents": "Look up and extend", "acp": "Serve", "init": "Set up",
	"--config": "Options for the run", "--model": "Options for the model", "--allow-commands": "Options for what it may do",
	"--show-costs": "Options for output", "--api-key": "Other options",
}

func (a *app) helpCommand() *cli.Command {
	return &cli.Command{
		Name: "help", Usage: "Explain a command", ArgsUsage: "[COMMAND]",
		Action: func(_ context.Context, cmd *cli.Command) error {
			about := cmd.Root()
			for _, name := range cmd.Args().Slice() {
				if about = about.Command(name); about == nil {
					return report.Usagef("there is no command %q: architect help lists them", name)
				}
			}
			a.Stdout.Printf("%s", helpOf(a.Stdout, about))
			return nil
		},
	}
}

func (a *app) versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "Print the version", Action: a.printVersion}
}

func (a *app) printVersion(_ context.Context, cmd *cli.Command) error {
	a.Stdout.Printf("architect version %s\n", cmd.Root().Version)
	return nil
}

// A helpSection is a table under a heading.
type helpSection struct {
	heading string
	rows    [][2]string
}

func helpOf(out *terminal.Stream, cmd *cli.Command) string {
	root, usage := cmd.Root(), cmd.ArgsUsage
	if len(cmd.VisibleCommands()) > 0 {
		usage = "COMMAND"
	}
	sections := []helpSection{{"Examples", examples[strings.TrimPrefix(cmd.FullName(), root.Name+" ")]}}
	add := func(heading string, row [2]string) {
		if heading != "" {
			sections = append(sections, helpSection{heading: heading})
		}
		sections[len(sections)-1].rows = append(sections[len(sections)-1].rows, row)
	}
	if cmd != root {
		sections = append(sections, helpSection{heading: "Commands"})
	}
	for _, sub := range cmd.VisibleCommands() {
		add(groupStarts[strings.TrimPrefix(sub.FullName(), root.Name+" ")], [2]string{sub.Name, sub.Usage})
	}
	if cmd != root {
		sections = append(sections, helpSection{heading: "Options"})
		for _, flag := range cmd.VisibleFlags() {
			add("", flagRow(flag))
		}
	}
	footer := "\nFor the options that every command takes, see architect help.\n"
	if cmd == root || cmd == root.Command("run") {
		for _, flag := range root.VisibleFlags() {
			if cmd == root || !slices.Contains([]string{"help", "version"}, flag.Names()[0]) {
				add(groupStarts["--"+flag.Names()[0]], flagRow(flag))
			}
		}
		footer = ""
	}

	text := cmd.FullName() + ": " + cmd.Usage + "\n"
	for i, section := range sections {
		if len(section.rows) > 0 {
			text += "\n" + section.heading + ":\n" + out.Columns("   ", section.rows)
		}
		if i == 0 {
			text += "\n" + strings.TrimSpace("Usage: "+strings.TrimSpace(cmd.FullName()+" "+usage)+" [OPTIONS]\n"+cmd.Description) + "\n"
		}
	}
	return text + footer
}

// flagRow returns a flag's names and value, and what it does.
func flagRow(flag cli.Flag) [2]string {
	var names []string
	for _, name := range flag.Names() {
		names = append(names, "--"[:min(len(name), 2)]+name)
	}
	left, usage := strings.Join(names, ", "), ""
	if documented, ok := flag.(cli.DocGenerationFlag); ok {
		usage = documented.GetUsage()
	}
	if _, quoted, ok := strings.Cut(usage, "`"); ok {
		value, _, _ := strings.Cut(quoted, "`")
		if strings.Contains(usage, "=`") {
			left += "[=" + value + "]"
		} else {
			left += " " + value
		}
	}
	return [2]string{left, strings.ReplaceAll(usage, "`", "")}
}
