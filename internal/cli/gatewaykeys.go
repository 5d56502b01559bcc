package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/gateway"
)

func (a *app) keysCommand() *cli.Command {
	return &cli.Command{
		Name: "keys", Usage: "Manage the keys that architect serve accepts", Flags: []cli.Flag{jsonFlag()}, Action: a.action(a.listGatewayKeys),
		Commands: []*cli.Command{
			{Name: "new", Usage: "Make a key, and print it this once", ArgsUsage: "NAME", Action: a.forReal(a.newGatewayKey)},
			{Name: "list", Usage: "List the keys by name", Action: a.action(a.listGatewayKeys)},
			{Name: "revoke", Usage: "Revoke a key, at once", ArgsUsage: "NAME", Action: a.forReal(a.revokeGatewayKey)},
		},
	}
}

func (a *app) gatewayKeys() *gateway.Keys { return gateway.NewKeys(a.cfg.Run.KeysFile) }

func (a *app) newGatewayKey(_ context.Context, cmd *cli.Command) error {
	name := cmd.Args().First()
	secret, err := a.gatewayKeys().Create(name)
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.stdout.json(map[string]string{"name": name, "key": secret}, "  ")
	}
	if !a.stderr.quiet {
		defer a.stderr.line(dim, "copy it now: only its hash is stored")
	}
	_, err = fmt.Fprintln(a.stdout, secret)
	return err
}

func (a *app) listGatewayKeys(_ context.Context, cmd *cli.Command) error {
	known, err := a.gatewayKeys().List()
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.stdout.json(known, "  ")
	}
	var rows [][]string
	for _, key := range known {
		rows = append(rows, []string{key.Name, key.Start + "…", key.Created.Local().Format(time.DateOnly)})
	}
	if len(rows) == 0 {
		a.stderr.line(plain, "no keys: make one with architect keys new NAME")
	}
	a.stdout.table(rows)
	return nil
}

func (a *app) revokeGatewayKey(_ context.Context, cmd *cli.Command) error {
	if err := a.gatewayKeys().Revoke(cmd.Args().First()); err != nil {
		return fmt.Errorf("%w (architect keys lists them)", err)
	}
	a.stdout.printf("revoked %s\n", cmd.Args().First())
	return nil
}
