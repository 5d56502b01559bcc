package config

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/atomicfile"
)

const consentVersion = 1

// Consents are the approvals that the user has saved for one project. They are kept in the home folder, where neither
// the repository nor the agent can add to them. They implement guard.ConsentStore.
type Consents struct{ dir, project string }

// consentFile is one consent. Each has a file of its own, so two chats need no lock.
type consentFile struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	Covers  string `json:"covers"`
}

// Consents returns those of the configured workspace.
func (c *Config) Consents(ctx context.Context) (*Consents, error) {
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	return &Consents{dir: filepath.Join(c.Home, "approvals", digest(ws.Location())), project: ws.Location()}, nil
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Has implements guard.ConsentStore. A file that cannot be read allows nothing.
func (c *Consents) Has(_ context.Context, key string) (bool, error) {
	_, found := c.read(digest(key) + ".json")
	return found, nil
}

func (c *Consents) read(name string) (saved consentFile, ok bool) {
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	ok = err == nil && json.Unmarshal(data, &saved) == nil
	return saved, ok && saved.Version == consentVersion
}

// Add implements guard.ConsentStore.
func (c *Consents) Add(ctx context.Context, key, covers string) error {
	data, err := json.Marshal(consentFile{consentVersion, c.project, redact.From(ctx).Mask(covers)})
	if err := errors.Join(err, os.MkdirAll(c.dir, 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(c.dir, digest(key)+".json"), data)
}

// List says what each of them covers.
func (c *Consents) List() (covers []string, err error) {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if saved, ok := c.read(entry.Name()); ok {
			covers = append(covers, saved.Covers)
		}
	}
	slices.Sort(covers)
	return covers, err
}

// Clear forgets all of them.
func (c *Consents) Clear() error { return os.RemoveAll(c.dir) }
