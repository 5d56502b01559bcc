package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/tool/workspace"
)

const checkpointScope = "Checkpoints cover the file tools, not what a command changed."

func (a *app) undoCommand() *cli.Command {
	return a.revertCommand("undo", "", "Revert the agent's newest change to the workspace")
}

func (a *app) rewindCommand() *cli.Command {
	return a.revertCommand("rewind", "ID", "Revert a checkpoint's change and every later one")
}

func (a *app) revertCommand(name, arguments, usage string) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Usage: usage, Description: checkpointScope,
		Flags: []cli.Flag{switchFlag("force", "revert files that have been changed since, and lose those changes")},
		Action: a.withCheckpoints(func(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
			if arguments != "" && cmd.Args().First() == "" {
				return usagef("the checkpoint's ID is empty")
			}
			_, err := a.revert(ctx, ws, cmd.Args().First(), cmd.Bool("force"))
			return err
		}),
	}
}

func (a *app) checkpointsCommand() *cli.Command {
	list := a.withCheckpoints(func(_ context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
		if cmd.Name == "clear" || cmd.Bool("clear") {
			return ws.ClearCheckpoints()
		}
		return a.listCheckpoints(ws)
	})
	return &cli.Command{
		Name: "checkpoints", Usage: "List or clear the workspace's checkpoints", Description: checkpointScope, Action: list,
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
		a.cfg.Checkpoints.Enabled = true
		ws, err := a.workspace()
		if err != nil {
			return err
		}
		return do(ctx, cmd, ws)
	})
}

// revert goes back to before a checkpoint, or the newest if id is "". It returns the files that it changed.
func (a *app) revert(ctx context.Context, ws *workspace.Workspace, id string, force bool) (files []string, err error) {
	if ws.IsDryRun() {
		return nil, usagef("a dry run changes no file, so it cannot revert one")
	}
	reverted := make([]workspace.Checkpoint, 1)
	if id == "" {
		reverted[0], err = ws.Undo(ctx, workspace.RevertOptions{Force: force})
	} else {
		reverted, err = ws.Rewind(ctx, id, workspace.RevertOptions{Force: force})
	}
	if _, conflict := errors.AsType[*workspace.ConflictError](err); conflict {
		return nil, fmt.Errorf("%w; nothing was reverted (--force reverts anyway)", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w. %s", err, checkpointScope)
	}
	for _, checkpoint := range reverted {
		a.stdout.line(plain, "reverted %s: %s", checkpoint.Label, strings.Join(checkpoint.Files, ", "))
		files = append(files, checkpoint.Files...)
	}
	a.stdout.line(dim, checkpointScope)
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (a *app) listCheckpoints(ws *workspace.Workspace) error {
	checkpoints, err := ws.Checkpoints()
	var rows [][]string
	for _, c := range checkpoints {
		rows = append(rows, []string{c.ID, c.Time.Local().Format(time.DateTime), c.Label, strings.Join(c.Files, ", ")})
	}
	if len(rows) == 0 && err == nil {
		a.stderr.line(plain, "no checkpoints")
	}
	a.stdout.table(rows)
	return err
}
