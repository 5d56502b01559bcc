package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"
)

func sessionFlag() cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: "continue the session `ID`: give its id, the start of its id, or last"}
}

func (a *app) sessionsCommand() *cli.Command {
	list := a.action(func(ctx context.Context, cmd *cli.Command) error {
		if !cmd.Bool("json") {
			return a.ListSessions(ctx)
		}
		sessions, err := a.Config.Summaries(ctx)
		if err != nil {
			return err
		}
		return a.Stdout.JSON(sessions, "  ")
	})
	return &cli.Command{
		Name: "sessions", Usage: "List, show or delete saved sessions", Flags: []cli.Flag{jsonFlag()}, Action: list,
		Commands: []*cli.Command{
			{Name: "list", Usage: "List them, the last updated first", Action: list},
			{
				Name: "show", Usage: "Print a session as the chat showed it", ArgsUsage: "ID", Action: a.action(a.showSession),
				Flags: []cli.Flag{switchFlag("full", "cut no argument, output or diff")},
			},
			{Name: "delete", Usage: "Delete a session", ArgsUsage: "ID", Action: a.action(a.deleteSession)},
		},
	}
}

func (a *app) showSession(ctx context.Context, cmd *cli.Command) error {
	session, err := a.Config.OpenSession(ctx, cmp.Or(cmd.Args().First(), " "))
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.Stdout.JSON(session, "  ")
	}
	page, err := a.Config.Report(ctx, session)
	if page != nil {
		a.Stdout.Replay(page, cmd.Bool("full"))
	}
	return err
}

func (a *app) deleteSession(ctx context.Context, cmd *cli.Command) error {
	id, err := a.Config.FindSession(ctx, cmd.Args().First())
	if err == nil {
		err = a.Config.Store().Delete(ctx, id)
	}
	if err == nil {
		a.Stdout.Printf("deleted %s\n", id)
	}
	return err
}
