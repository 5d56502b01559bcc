package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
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

func (a *app) gatewayKeys() *gateway.Keys { return gateway.NewKeys(a.Config.Run.KeysFile) }

func (a *app) newGatewayKey(_ context.Context, cmd *cli.Command) error {
	name := cmd.Args().First()
	secret, err := a.gatewayKeys().Create(name)
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.Stdout.JSON(map[string]string{"name": name, "key": secret}, "  ")
	}
	if !a.Stderr.Quiet {
		defer a.Stderr.Line(terminal.Dim, "copy it now: only its hash is stored")
	}
	_, err = fmt.Fprintln(a.Stdout, secret)
	return err
}

func (a *app) listGatewayKeys(_ context.Context, cmd *cli.Command) error {
	known, err := a.gatewayKeys().List()
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.Stdout.JSON(known, "  ")
	}
	var rows [][]string
	for _, key := range known {
		rows = append(rows, []string{key.Name, key.Start + "…", key.Created.Local().Format(time.DateOnly)})
	}
	if len(rows) == 0 {
		a.Stderr.Line(terminal.Plain, "no keys: make one with architect keys new NAME")
	}
	a.Stdout.Table(rows)
	return nil
}

func (a *app) revokeGatewayKey(_ context.Context, cmd *cli.Command) error {
	if err := a.gatewayKeys().Revoke(cmd.Args().First()); err != nil {
		return fmt.Errorf("%w (architect keys lists them)", err)
	}
	a.Stdout.Printf("revoked %s\n", cmd.Args().First())
	return nil
}
