// Package cli is the architect command. It only parses, wires and prints: what it does, it does through the SDK's
// public packages.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/internal/text"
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
		Action:   a.withoutCommand,
		Reader:   a.Stdin, Writer: a.Stdout, ErrWriter: io.Discard,
		EnableShellCompletion: true, HideVersion: true,
		ConfigureShellCompletionCommand: func(c *cli.Command) { c.Hidden = false },
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
	}
	root.Flags = append(root.Flags, &cli.BoolFlag{Name: "version", Usage: "print the version", Local: true, HideDefault: true})
	a.configure(root)
	return root
}

// withoutCommand opens the chat on a terminal, and prints the help anywhere else.
func (a *app) withoutCommand(ctx context.Context, cmd *cli.Command) error {
	switch words := strings.Fields(strings.Join(cmd.Args().Slice(), " ")); {
	case cmd.Bool("version"):
		return a.printVersion(ctx, cmd)
	case len(words) == 0 && a.Terminal(false) != nil && a.Stdout.IsTerminal():
		return a.action(a.chat)(ctx, cmd)
	case len(words) == 0:
		return a.showCommands(cmd)
	case len(words) > 1 && cmd.NArg() == 1:
		return report.Usagef("to hand the agent a task, use: architect run %q", terminal.Clip(cmd.Args().First(), 60))
	}
	return fmt.Errorf("%w\nTo hand the agent a task, use: architect run \"TASK\"", a.showCommands(cmd))
}

func (a *app) commands() []*cli.Command {
	return []*cli.Command{
		a.runCommand(), a.chatCommand(), a.resumeCommand(), a.reviewCommand(), a.evalCommand(), a.sessionsCommand(),
		a.diffCommand(), a.reportCommand(), a.applyCommand(), a.undoCommand(), a.redoCommand(), a.rewindCommand(), a.checkpointsCommand(),
		a.agentsCommand(), a.toolsCommand(), a.modelsCommand(), a.providersCommand(), a.routeCommand(),
		a.skillCommand(), a.pluginsCommand(),
		a.acpCommand(), a.hostCommand(), a.serveCommand(), a.keysCommand(), a.mcpCommand(), a.scheduleCommand(),
		a.initCommand(), a.trustCommand(), a.authCommand(), a.validateCommand(), a.doctorCommand(), a.cleanCommand(), a.updateCommand(),
		a.helpCommand(), a.versionCommand(),
	}
}

// configure sets what the library needs on every command.
func (a *app) configure(cmd *cli.Command) {
	cmd.UseShortOptionHandling, cmd.HideHelpCommand, cmd.DisableSliceFlagSeparator = true, true, true
	if cmd.OnUsageError == nil {
		cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error { return usageHint(cmd, err) }
	}
	if cmd.Action == nil {
		cmd.Action = func(_ context.Context, cmd *cli.Command) error { return a.showCommands(cmd) }
	}
	for _, sub := range cmd.Commands {
		a.configure(sub)
	}
}

// elsewhere says, for commands that other agents have, what does their work here.
var elsewhere = map[string]string{
	"architect login": "To store a key, use architect auth set PROVIDER.", "architect logout": "To forget a key, use architect auth unset PROVIDER.",
	"architect config": "To see the settings, use architect validate-config.", "architect continue": "Use architect --continue.",
	"architect plan": `Use architect run "TASK" -a plan.`,
}

func (a *app) showCommands(cmd *cli.Command) error {
	if name := cmd.Args().First(); name != "" {
		var names []string
		for _, sub := range cmd.VisibleCommands() {
			names = append(names, sub.Name)
		}
		return report.Usagef("there is no command %q. %s", name, cmp.Or(elsewhere[cmd.Name+" "+name], text.Suggest(name, names)))
	}
	a.Stdout.Printf("%s", helpOf(a.Stdout, cmd))
	return nil
}

// action loads the configuration and checks the arguments against the command's ArgsUsage before it calls do.
func (a *app) action(do cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := a.prepare(ctx, cmd); err != nil {
			return err
		}
		return do(ctx, cmd)
	}
}

func (a *app) prepare(ctx context.Context, cmd *cli.Command) error {
	a.Secrets.AddKey(cmd.String("api-key"))
	most := len(strings.Fields(cmd.ArgsUsage))
	if n := cmd.NArg(); n > most && !strings.Contains(cmd.ArgsUsage, "…") || n < most-strings.Count(cmd.ArgsUsage, "[") {
		return report.Usagef("usage: %s (put text that has spaces in quotes)", strings.TrimSpace(cmd.FullName()+" "+cmd.ArgsUsage))
	}
	if err := a.Load(ctx, sourcesFrom(cmd)); err != nil {
		return err
	}
	a.Stderr.Quiet = a.Config.Run.Quiet || a.Config.Logging.Level == "error"
	if cmd.Name != "trust" && cmd.Name != "doctor" { // these say it at length
		a.Config.WarnOfLeftOut()
	}
	return nil
}

func usageHint(cmd *cli.Command, err error) error {
	return report.Usagef("%v: see %s --help", err, cmd.FullName())
}
