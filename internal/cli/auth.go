package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"
	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/provider/registry"
)

const (
	storedKeysHeader = "# architect keys, format "
	storedKeysFormat = "1"
	tavilyKeyEnv     = "TAVILY_API_KEY"
	lockRetry        = 20 * time.Millisecond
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

// keyOwners returns everyone that a key can be stored for.
func keyOwners() []registry.Vendor {
	owners := slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool { return v.KeyEnv == "" })
	return append(owners, registry.Vendor{Name: "tavily", KeyEnv: tavilyKeyEnv})
}

func keyVariable(name string) (string, error) {
	var names []string
	for _, owner := range keyOwners() {
		if strings.EqualFold(owner.Name, name) {
			return owner.KeyEnv, nil
		}
		names = append(names, owner.Name)
	}
	// The name is not shown, as it may be a key in the wrong place.
	return "", usagef("that is not a provider that takes a key. %s", config.Suggest(name, names))
}

func (a *app) setKey(ctx context.Context, cmd *cli.Command) error {
	variable, err := keyVariable(cmd.Args().First())
	if err != nil {
		return err
	}
	var key string
	if e, ok := a.terminal(false).(*editor); ok {
		key, err = e.askHidden(ctx, "Key (not shown): ")
	} else {
		key, err = a.readStdin(ctx)
	}
	if err != nil {
		return err
	}
	odd := func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || strings.ContainsRune(`'"\`, r) }
	if key = a.secrets.add(strings.TrimPrefix(strings.TrimSpace(key), variable+"=")); key == "" || strings.Contains(key, "_KEY=") || strings.ContainsFunc(key, odd) {
		return usagef("that is not a key: give the key alone, with no spaces or quotes")
	}
	if err := a.changeStoredKeys(ctx, func(keys map[string]string) { keys[variable] = key }); err != nil {
		return err
	}
	a.stdout.printf("stored in %s\n", a.storedKeysFile())
	if os.Getenv(variable) != "" {
		a.stderr.warn("%s is set, and comes before the stored key", variable)
	}
	return nil
}

func (a *app) unsetKey(ctx context.Context, cmd *cli.Command) error {
	variable, err := keyVariable(cmd.Args().First())
	if err != nil {
		return err
	}
	found := false
	err = a.changeStoredKeys(ctx, func(keys map[string]string) {
		_, found = keys[variable]
		delete(keys, variable)
	})
	if err == nil && !found {
		return fmt.Errorf("no key is stored for %s", cmd.Args().First())
	}
	return err
}

func (a *app) changeStoredKeys(ctx context.Context, change func(map[string]string)) error {
	if err := os.MkdirAll(a.cfg.Home, 0o700); err != nil {
		return err
	}
	lock := flock.New(a.storedKeysFile() + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := readEnvFile(a.storedKeysFile())
	if err != nil {
		return err
	}
	change(keys)
	content := storedKeysHeader + storedKeysFormat + "\n"
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		content += fmt.Sprintf("%s='%s'\n", name, keys[name])
	}
	return atomicfile.Write(a.storedKeysFile(), []byte(content))
}

func (a *app) listKeys(context.Context, *cli.Command) error {
	keys, err := a.keyring()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, owner := range keyOwners() {
		if source := keys.source(owner); source != "" {
			rows = append(rows, []string{owner.Name, source})
		}
	}
	if len(rows) == 0 {
		a.stderr.line(plain, "no keys: store one with architect auth set PROVIDER")
	}
	a.stdout.table(rows)
	return nil
}
