package cli

import (
	"context"
	"errors"
	"io/fs"

	"github.com/urfave/cli/v3"
)

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "Write a project config with gates and a formatter that suit the project",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			path, content, err := a.Config.Init(ctx)
			switch {
			case errors.Is(err, fs.ErrExist):
				a.Stdout.Printf("%s exists already, and was left as it is\n", path)
			case err != nil:
				return err
			case a.Config.Run.DryRun:
				a.Stdout.Printf("%s", content)
			default:
				a.Stdout.Printf("wrote %s:\n\n%s\nCheck it, and then run: architect trust\n", path, content)
			}
			return nil
		}),
	}
}
