package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "Print what a session changed, as a patch for git apply",
		Flags: []cli.Flag{otherSessionFlag()},
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			session, err := a.Config.OpenSession(ctx, cmp.Or(cmd.String("session"), "last"))
			if err != nil {
				return err
			}
			return a.ShowPatch(a.Config.Diff(ctx, session))
		}),
	}
}

func (a *app) undoCommand() *cli.Command {
	return a.revertCommand("undo", "", "Revert the agent's newest change, whether an edit or a command made it",
		switchFlag("turn", "revert all that the last request changed"))
}

func (a *app) redoCommand() *cli.Command {
	return a.revertCommand("redo", "", "Bring back what the newest undo, rewind or guardrail reverted")
}

func (a *app) rewindCommand() *cli.Command {
	return a.revertCommand("rewind", "ID", "Revert a checkpoint's change and every later one")
}

func (a *app) revertCommand(name, arguments, usage string, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Usage: usage,
		Flags: append(flags, switchFlag("force", "revert even a file that you have changed since; your version is stored first")),
		Action: a.withCheckpoints(func(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
			if arguments != "" && cmd.Args().First() == "" {
				return report.Usagef("the checkpoint's ID is empty")
			}
			_, err := a.Revert(ctx, ws, terminal.Reversal{
				Since: cmd.Args().First(), Turn: name == "undo" && cmd.Bool("turn"), Redo: name == "redo", Force: cmd.Bool("force"),
			})
			return err
		}),
	}
}

func (a *app) checkpointsCommand() *cli.Command {
	list := a.withCheckpoints(func(_ context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
		if cmd.Name == "clear" || cmd.Bool("clear") {
			return ws.ClearCheckpoints()
		}
		return a.ListCheckpoints(ws)
	})
	return &cli.Command{
		Name: "checkpoints", Usage: "List or clear the workspace's checkpoints", Action: list,
		Flags: []cli.Flag{switchFlag("clear", "the same as the clear command")},
		Commands: []*cli.Command{
			{Name: "list", Usage: "List them, newest first", Action: list},
			{Name: "clear", Usage: "Delete them, and leave the files as they are", Action: list},
		},
	}
}

// withCheckpoints opens the workspace with the checkpoints that it has, even if no new ones are to be made.
func (a *app) withCheckpoints(do func(context.Context, *cli.Command, *workspace.Workspace) error) cli.ActionFunc {
	return a.action(func(ctx context.Context, cmd *cli.Command) error {
		a.Config.Checkpoints.Enabled = true
		ws, err := a.Config.OpenWorkspace(ctx)
		if err != nil {
			return err
		}
		return do(ctx, cmd, ws)
	})
}
