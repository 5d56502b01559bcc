package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider/registry"
)

const (
	storedKeysHeader = "# architect keys, format "
	storedKeysFormat = "1"
	tavilyKeyEnv     = "TAVILY_API_KEY"
	lockRetry        = 20 * time.Millisecond
)

// keyOwners returns everyone that a key can be stored for.
func keyOwners() []registry.Vendor {
	owners := slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool { return v.KeyEnv == "" })
	return append(owners, registry.Vendor{Name: "tavily", KeyEnv: tavilyKeyEnv})
}

// storedKeysFile returns the path of the file that architect auth writes.
func (c *Config) storedKeysFile() string { return filepath.Join(c.Home, "secrets.env") }

// keyVariable returns the variable for the key of a provider.
func keyVariable(provider string) (string, error) {
	var names []string
	for _, owner := range keyOwners() {
		if strings.EqualFold(owner.Name, provider) {
			return owner.KeyEnv, nil
		}
		names = append(names, owner.Name)
	}
	// The name is not shown, as it may be a key in the wrong place.
	return "", invalidf("that is not a provider that takes a key. %s", text.Suggest(provider, names))
}

// StoreKey keeps a provider's key in the home folder, and returns the file's path. It calls ask for the key once it
// knows the provider.
func (c *Config) StoreKey(ctx context.Context, provider string, ask func() (string, error)) (string, error) {
	variable, err := keyVariable(provider)
	if err != nil {
		return "", err
	}
	key, err := ask()
	if err != nil {
		return "", err
	}
	key = c.addKey(strings.TrimPrefix(strings.TrimSpace(key), variable+"="))
	odd := func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || strings.ContainsRune(`'"\`, r) }
	if key == "" || strings.Contains(key, "_KEY=") || strings.ContainsFunc(key, odd) {
		return "", invalidf("that is not a key: give the key alone, with no spaces or quotes")
	}
	if os.Getenv(variable) != "" {
		c.warn("%s is set, and comes before the stored key", variable)
	}
	if err := c.changeStoredKeys(ctx, func(keys map[string]string) { keys[variable] = key }); err != nil {
		return "", err
	}
	c.shared.keys, c.shared.keysErr = c.readKeys() // so that an agent which is opened next has it
	return c.storedKeysFile(), nil
}

// ForgetKey deletes a provider's stored key.
func (c *Config) ForgetKey(ctx context.Context, provider string) error {
	variable, err := keyVariable(provider)
	if err != nil {
		return err
	}
	found := false
	err = c.changeStoredKeys(ctx, func(keys map[string]string) {
		_, found = keys[variable]
		delete(keys, variable)
	})
	if err == nil && !found {
		return fmt.Errorf("no key is stored for %s", provider)
	}
	return err
}

// changeStoredKeys rewrites the stored keys under a lock.
func (c *Config) changeStoredKeys(ctx context.Context, change func(map[string]string)) error {
	if err := os.MkdirAll(c.Home, 0o700); err != nil {
		return err
	}
	lock := flock.New(c.storedKeysFile() + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := readEnvFile(c.storedKeysFile())
	if err != nil {
		return err
	}
	change(keys)
	content := storedKeysHeader + storedKeysFormat + "\n"
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		content += fmt.Sprintf("%s='%s'\n", name, keys[name])
	}
	return atomicfile.Write(c.storedKeysFile(), []byte(content))
}

func readEnvFile(path string) (map[string]string, error) {
	source, err := textfile.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err != nil {
		return nil, err
	}
	if rest, ok := strings.CutPrefix(source, storedKeysHeader); ok && !strings.HasPrefix(rest, storedKeysFormat+"\n") {
		return nil, fmt.Errorf("%s was written by a newer version of architect", path)
	}
	values, err := godotenv.Unmarshal(source)
	if err != nil { // the library's message quotes the file
		return nil, fmt.Errorf("%s has a line that is not NAME=value", path)
	}
	return values, nil
}
