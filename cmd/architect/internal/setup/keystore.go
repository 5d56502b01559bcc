package setup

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

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider/registry"
)

const (
	storedKeysHeader = "# architect keys, format "
	storedKeysFormat = "1"
	tavilyKeyEnv     = "TAVILY_API_KEY"
	lockRetry        = 20 * time.Millisecond
)

// KeyOwners returns everyone that a key can be stored for.
func KeyOwners() []registry.Vendor {
	owners := slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool { return v.KeyEnv == "" })
	return append(owners, registry.Vendor{Name: "tavily", KeyEnv: tavilyKeyEnv})
}

// StoredKeysFile returns the path of the file that architect auth writes.
func (e *Env) StoredKeysFile() string { return filepath.Join(e.Config.Home, "secrets.env") }

// ChangeStoredKeys rewrites the stored keys under a lock.
func (e *Env) ChangeStoredKeys(ctx context.Context, change func(map[string]string)) error {
	if err := os.MkdirAll(e.Config.Home, 0o700); err != nil {
		return err
	}
	lock := flock.New(e.StoredKeysFile() + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := readEnvFile(e.StoredKeysFile())
	if err != nil {
		return err
	}
	change(keys)
	content := storedKeysHeader + storedKeysFormat + "\n"
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		content += fmt.Sprintf("%s='%s'\n", name, keys[name])
	}
	return atomicfile.Write(e.StoredKeysFile(), []byte(content))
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
