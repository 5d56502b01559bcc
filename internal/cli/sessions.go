package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

const titleShown = 30

func sessionFlag() cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: "continue the session `ID`: its start will do, or last"}
}

func (a *app) sessionsCommand() *cli.Command {
	list := a.action(func(ctx context.Context, cmd *cli.Command) error {
		if !cmd.Bool("json") {
			return a.listSessions(ctx)
		}
		sessions, err := a.sessions().List(ctx)
		if err != nil {
			return err
		}
		return a.stdout.json(sessions, "  ")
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

func (a *app) listSessions(ctx context.Context) error {
	sessions, err := a.sessions().List(ctx)
	var rows [][]string
	for _, s := range sessions {
		rows = append(rows, []string{s.ID, s.Updated.Local().Format(minuteLayout), clip(filepath.Base(s.Workspace), 12), clip(s.Title, titleShown)})
	}
	if len(rows) == 0 && err == nil {
		a.stderr.line(plain, "no saved sessions")
	}
	a.stdout.table(rows)
	return err
}

// openSession loads the session that the user named, or begins one.
func (a *app) openSession(ctx context.Context, typed, workspace string) (*agent.Session, error) {
	if typed == "" {
		return agent.NewSession(), nil
	}
	id, err := a.findSession(ctx, typed, workspace)
	if err != nil {
		return nil, err
	}
	return a.sessions().Load(ctx, id)
}

func (a *app) findSession(ctx context.Context, typed, workspace string) (string, error) {
	if workspace == "" && typed == "last" {
		ws, err := a.workspace()
		if err != nil {
			return "", err
		}
		workspace = ws.Dir()
	}
	id, err := store.Find(ctx, a.sessions(), typed, workspace)
	if err != nil {
		return "", usagef("%w (architect sessions lists them)", err)
	}
	return id, nil
}

func (a *app) showSession(ctx context.Context, cmd *cli.Command) error {
	session, err := a.openSession(ctx, cmp.Or(cmd.Args().First(), " "), "")
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.stdout.json(session, "  ")
	}
	for _, message := range session.Messages() {
		who := cmp.Or(message.Origin, string(message.Role))
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				a.stdout.line(cyan, "› %s %s", part.Call.Name, part.Call.Args)
			case part.Result != nil:
				a.stdout.line(dim, "%s", part.Result.Text())
			case part.Image != nil:
				a.stdout.line(dim, "%s: (%s)", who, part.Image.MediaType)
			case part.Text != "":
				a.stdout.print(bold, who+": ")
				a.stdout.printf("%s\n", part.Text)
			}
		}
	}
	return nil
}

func (a *app) deleteSession(ctx context.Context, cmd *cli.Command) error {
	id, err := a.findSession(ctx, cmd.Args().First(), "")
	if err == nil {
		err = a.sessions().Delete(ctx, id)
	}
	if err == nil {
		a.stdout.printf("deleted %s\n", id)
	}
	return err
}
