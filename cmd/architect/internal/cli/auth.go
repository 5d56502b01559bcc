package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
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

func keyVariable(name string) (string, error) {
	var names []string
	for _, owner := range setup.KeyOwners() {
		if strings.EqualFold(owner.Name, name) {
			return owner.KeyEnv, nil
		}
		names = append(names, owner.Name)
	}
	// The name is not shown, as it may be a key in the wrong place.
	return "", setup.Usagef("that is not a provider that takes a key. %s", config.Suggest(name, names))
}

func (a *app) setKey(ctx context.Context, cmd *cli.Command) error {
	variable, err := keyVariable(cmd.Args().First())
	if err != nil {
		return err
	}
	var key string
	if person := a.Terminal(false); person != nil {
		key, err = person.AskHidden(ctx, "Key (not shown): ")
	} else {
		key, err = a.ReadStdin(ctx)
	}
	if err != nil {
		return err
	}
	odd := func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || strings.ContainsRune(`'"\`, r) }
	if key = a.AddKey(strings.TrimPrefix(strings.TrimSpace(key), variable+"=")); key == "" || strings.Contains(key, "_KEY=") || strings.ContainsFunc(key, odd) {
		return setup.Usagef("that is not a key: give the key alone, with no spaces or quotes")
	}
	if err := a.ChangeStoredKeys(ctx, func(keys map[string]string) { keys[variable] = key }); err != nil {
		return err
	}
	a.Stdout.Printf("stored in %s\n", a.StoredKeysFile())
	if os.Getenv(variable) != "" {
		a.Stderr.Warn("%s is set, and comes before the stored key", variable)
	}
	return nil
}

func (a *app) unsetKey(ctx context.Context, cmd *cli.Command) error {
	variable, err := keyVariable(cmd.Args().First())
	if err != nil {
		return err
	}
	found := false
	err = a.ChangeStoredKeys(ctx, func(keys map[string]string) {
		_, found = keys[variable]
		delete(keys, variable)
	})
	if err == nil && !found {
		return fmt.Errorf("no key is stored for %s", cmd.Args().First())
	}
	return err
}

func (a *app) listKeys(context.Context, *cli.Command) error {
	keys, err := a.Keyring()
	if err != nil {
		return err
	}
	rows := keys.Sources()
	if len(rows) == 0 {
		a.Stderr.Line(terminal.Plain, "no keys: store one with architect auth set PROVIDER")
	}
	a.Stdout.Table(rows)
	return nil
}
