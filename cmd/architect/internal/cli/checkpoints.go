package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) undoCommand() *cli.Command {
	return a.revertCommand("undo", "", "Revert the agent's newest change to the workspace")
}

func (a *app) rewindCommand() *cli.Command {
	return a.revertCommand("rewind", "ID", "Revert a checkpoint's change and every later one")
}

func (a *app) revertCommand(name, arguments, usage string) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Usage: usage, Description: terminal.CheckpointScope,
		Flags: []cli.Flag{switchFlag("force", "revert files that have been changed since, and lose those changes")},
		Action: a.withCheckpoints(func(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
			if arguments != "" && cmd.Args().First() == "" {
				return setup.Usagef("the checkpoint's ID is empty")
			}
			_, err := a.Revert(ctx, ws, cmd.Args().First(), cmd.Bool("force"))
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
		Name: "checkpoints", Usage: "List or clear the workspace's checkpoints", Description: terminal.CheckpointScope, Action: list,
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
		ws, err := a.Workspace()
		if err != nil {
			return err
		}
		return do(ctx, cmd, ws)
	})
}
