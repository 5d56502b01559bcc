// Package cli is the architect command. It only parses, wires and prints: what it does, it does through the SDK's
// public packages.
package cli

import (
	"cmp"
	"context"
	"io"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/chat"
	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

// version is set by the linker in release builds.
var version string

func currentVersion() string {
	built := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		built = info.Main.Version
	}
	return cmp.Or(version, built, "dev")
}

// An app is one invocation.
type app struct{ *terminal.UI }

// Main runs the command line in args, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{terminal.New(stdin, stdout, stderr)}
	root := a.root()
	err := root.Run(ctx, arrange(root, args))
	a.Close()
	if err == nil {
		err = a.Stdout.Err()
	}
	if err == nil {
		return 0
	}
	a.Stderr.Line(terminal.Red, "error: %v", err)
	return report.EndingOf(err).Exit
}

func (a *app) root() *cli.Command {
	root := &cli.Command{
		Name: "architect", Usage: "a coding agent for the terminal and CI", Version: currentVersion(),
		Flags:    settingFlags(),
		Commands: a.commands(),
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Bool("version") {
				a.Stdout.Printf("architect version %s\n", cmd.Version)
				return nil
			}
			return showCommands(cmd)
		},
		Reader: a.Stdin, Writer: a.Stdout, ErrWriter: io.Discard,
		EnableShellCompletion: true, HideVersion: true,
		ConfigureShellCompletionCommand: func(c *cli.Command) { c.Hidden = false },
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
	}
	root.Flags = append(root.Flags, &cli.BoolFlag{Name: "version", Usage: "print the version", Local: true, HideDefault: true})
	configure(root)
	return root
}

func (a *app) commands() []*cli.Command {
	return []*cli.Command{
		a.runCommand(), a.chatCommand(), a.sessionsCommand(),
		a.diffCommand(), a.applyCommand(), a.undoCommand(), a.redoCommand(), a.rewindCommand(), a.checkpointsCommand(),
		a.agentsCommand(), a.toolsCommand(), a.modelsCommand(), a.providersCommand(), a.routeCommand(),
		a.skillCommand(), a.pluginsCommand(),
		a.serveCommand(), a.keysCommand(), a.mcpCommand(), a.scheduleCommand(),
		a.initCommand(), a.trustCommand(), a.authCommand(), a.validateCommand(), a.doctorCommand(), a.updateCommand(),
	}
}

// briefHelp leaves out the settings, which every command takes but few need.
const briefHelp = `NAME:
   {{template "helpNameTemplate" .}}

USAGE:
   {{.FullName}}{{if .VisibleCommands}} COMMAND{{end}} {{.ArgsUsage}}{{if .Description}}

{{template "descriptionTemplate" .}}{{end}}{{if .VisibleCommands}}

COMMANDS:{{template "visibleCommandTemplate" .}}{{end}}{{if .VisibleFlags}}

OPTIONS:{{template "visibleFlagTemplate" .}}{{end}}

For the options that every command takes, see architect --help.
`

// configure sets what the library needs on every command.
func configure(cmd *cli.Command) {
	cmd.UseShortOptionHandling, cmd.HideHelpCommand, cmd.DisableSliceFlagSeparator = true, true, true
	if cmd.OnUsageError == nil {
		cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error { return usageHint(cmd, err) }
	}
	if cmd.Action == nil {
		cmd.Action = func(_ context.Context, cmd *cli.Command) error { return showCommands(cmd) }
	}
	for _, sub := range cmd.Commands {
		if sub.Name != "run" {
			sub.CustomHelpTemplate = briefHelp
		}
		configure(sub)
	}
}

func showCommands(cmd *cli.Command) error {
	if name := cmd.Args().First(); name != "" {
		var names []string
		for _, sub := range cmd.VisibleCommands() {
			names = append(names, sub.Name)
		}
		return setup.Usagef("there is no command %q. %s", name, config.Suggest(name, names))
	}
	if cmd == cmd.Root() {
		return cli.ShowRootCommandHelp(cmd)
	}
	return cli.ShowSubcommandHelp(cmd)
}

// action loads the configuration and checks the arguments against the command's ArgsUsage before it calls do.
func (a *app) action(do cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := a.prepare(cmd); err != nil {
			return err
		}
		return do(ctx, cmd)
	}
}

func (a *app) prepare(cmd *cli.Command) (err error) {
	a.APIKey = a.AddKey(cmd.String("api-key"))
	most := len(strings.Fields(cmd.ArgsUsage))
	if n := cmd.NArg(); n > most || n < most-strings.Count(cmd.ArgsUsage, "[") {
		return setup.Usagef("usage: %s (put text that has spaces in quotes)", strings.TrimSpace(cmd.FullName()+" "+cmd.ArgsUsage))
	}
	if a.Config, err = config.Load(cmd.StringSlice("config"), settingsFrom(cmd)); err != nil {
		return setup.Usage(err)
	}
	a.Stderr.Quiet = a.Config.Run.Quiet || a.Config.Logging.Level == "error"
	if cmd.Name != "trust" && cmd.Name != "doctor" { // these say it at length
		a.WarnOfLeftOut()
	}
	return nil
}

func usageHint(cmd *cli.Command, err error) error {
	return setup.Usagef("%v: see %s --help", err, cmd.FullName())
}

func (a *app) chatCommand() *cli.Command {
	return &cli.Command{
		Name: "chat", Usage: "Talk with the agent",
		Flags: []cli.Flag{sessionFlag()},
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			return chat.Converse(ctx, a.UI, cmd.String("session"))
		}),
	}
}
