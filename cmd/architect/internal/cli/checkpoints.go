package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "Print what a session changed, as a patch for git apply", ArgsUsage: "[PATH…]",
		Flags: []cli.Flag{
			otherSessionFlag(), switchFlag("stat", "print only how many lines each file gained and lost"),
			&cli.StringFlag{Name: "checkpoint", Usage: "print only what the checkpoint `ID` changed"},
		},
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			changes, err := a.changes(ctx, cmd)
			if err != nil {
				return err
			}
			return a.ShowChanges(changes, cmd.Bool("stat"))
		}),
	}
}

func (a *app) changes(ctx context.Context, cmd *cli.Command) ([]tool.Change, error) {
	paths := cmd.Args().Slice()
	if cmd.IsSet("checkpoint") {
		a.Config.Checkpoints.Enabled = true
		return a.Config.CheckpointChanges(ctx, cmd.String("checkpoint"), paths...)
	}
	session, err := a.Config.OpenSession(ctx, cmp.Or(cmd.String("session"), "last"))
	if err != nil {
		return nil, err
	}
	changes, err := a.Config.Changes(ctx, session, paths...)
	if _, notNumber := strconv.Atoi(cmd.Args().First()); err == nil && len(changes) == 0 && notNumber == nil {
		return nil, report.Usagef("no file of that name has changed. For a checkpoint, use --checkpoint %s", paths[0])
	}
	return changes, err
}

func (a *app) undoCommand() *cli.Command {
	return a.revertCommand("undo", "[PATH…]", "Revert the agent's newest change, or what its last turn did to some files",
		switchFlag("turn", "revert all that the last turn changed"))
}

func (a *app) redoCommand() *cli.Command {
	return a.revertCommand("redo", "", "Bring back what the newest undo, rewind or guardrail reverted")
}

func (a *app) rewindCommand() *cli.Command {
	return a.revertCommand("rewind", "ID [PATH…]", "Revert a checkpoint's change and every later one")
}

func (a *app) revertCommand(name, arguments, usage string, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Usage: usage,
		Flags: append(flags, switchFlag("force", "revert even a file that you have changed since; your version is stored first")),
		Action: a.withCheckpoints(func(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
			what := terminal.Reversal{Paths: cmd.Args().Slice(), Redo: name == "redo", Force: cmd.Bool("force")}
			what.Turn = name == "undo" && (cmd.Bool("turn") || cmd.NArg() > 0)
			if name == "rewind" {
				what.Since, what.Paths = cmd.Args().First(), cmd.Args().Tail()
			}
			if name == "rewind" && what.Since == "" {
				return report.Usagef("the checkpoint's ID is empty")
			}
			_, err := a.Revert(ctx, ws, what)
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
