package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func sessionFlag() cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: "continue the session `ID`: give its id, the start of its id, or last"}
}

func (a *app) sessionsCommand() *cli.Command {
	list := a.action(func(ctx context.Context, cmd *cli.Command) error {
		if !cmd.Bool("json") {
			return a.ListSessions(ctx)
		}
		sessions, err := a.Config.Store().List(ctx)
		if err != nil {
			return err
		}
		return a.Stdout.JSON(sessions, "  ")
	})
	return &cli.Command{
		Name: "sessions", Usage: "List, show or delete saved sessions", Flags: []cli.Flag{jsonFlag()}, Action: list,
		Commands: []*cli.Command{
			{Name: "list", Usage: "List them, the last updated first", Action: list},
			{Name: "show", Usage: "Print a session's whole transcript", ArgsUsage: "ID", Action: a.action(a.showSession)},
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
	for _, message := range session.Messages() {
		who := cmp.Or(message.Origin, string(message.Role))
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				a.Stdout.Line(terminal.Cyan, "› %s %s", part.Call.Name, part.Call.Args)
			case part.Result != nil:
				a.Stdout.Line(terminal.Dim, "%s", part.Result.Text())
			case part.Image != nil:
				a.Stdout.Line(terminal.Dim, "%s: (%s)", who, part.Image.MediaType)
			case part.Document != nil:
				a.Stdout.Line(terminal.Dim, "%s: (%s %s)", who, part.Document.MediaType, part.Document.Name)
			case part.Text != "":
				a.Stdout.Print(terminal.Bold, who+": ")
				a.Stdout.Printf("%s\n", part.Text)
			}
		}
	}
	return nil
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
