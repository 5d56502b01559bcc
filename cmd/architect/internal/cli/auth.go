package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func (a *app) authCommand() *cli.Command {
	return &cli.Command{
		Name: "auth", Usage: "Store providers' keys", Action: a.action(a.listKeys),
		Commands: []*cli.Command{
			{Name: "set", Usage: "Store a key, from stdin or a hidden prompt", ArgsUsage: "PROVIDER", Action: a.action(a.setKey)},
			{Name: "list", Usage: "List the providers that have a key, and where it is", Action: a.action(a.listKeys)},
			{Name: "unset", Usage: "Forget a stored key", ArgsUsage: "PROVIDER", Action: a.action(a.unsetKey)},
		},
	}
}

func (a *app) setKey(ctx context.Context, cmd *cli.Command) error {
	file, err := a.Config.StoreKey(ctx, cmd.Args().First(), func() (string, error) {
		if person := a.Terminal(false); person != nil {
			return person.AskHidden(ctx, "Key (not shown): ")
		}
		return a.ReadStdin(ctx)
	})
	if err == nil {
		a.Stdout.Printf("stored in %s\n", file)
	}
	return err
}

func (a *app) unsetKey(ctx context.Context, cmd *cli.Command) error {
	return a.Config.ForgetKey(ctx, cmd.Args().First())
}

func (a *app) listKeys(context.Context, *cli.Command) error {
	keys, err := a.Config.KeySources()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, key := range keys {
		rows = append(rows, []string{key.For, key.Where})
	}
	if len(rows) == 0 {
		a.Stderr.Line(terminal.Plain, "no keys: store one with architect auth set PROVIDER")
	}
	a.Stdout.Table(rows)
	return nil
}
