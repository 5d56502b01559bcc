package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// shared is what has been opened for a Config. The copies that [Agent.Switch] makes use it too.
type shared struct {
	keys    *keyring
	keysErr error

	mu        sync.Mutex
	cleanups  []func()
	workspace *workspace.Workspace
	// unreachable is why a workspace on another machine could not be opened.
	unreachable error
	shell       *shell.Shell
	connected   *connections
}

func (c *Config) onClose(cleanup func()) { c.shared.cleanups = append(c.shared.cleanups, cleanup) }

// Close frees all that was opened for the configuration: its workspace and its MCP servers.
func (c *Config) Close() {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	for _, cleanup := range slices.Backward(c.shared.cleanups) {
		cleanup()
	}
	c.shared.cleanups = nil
}

func (c *Config) warn(format string, args ...any) {
	if c.sources.Warn != nil {
		c.sources.Warn(c.sources.Secrets.Mask(fmt.Sprintf(format, args...)))
	}
}

// addKey hides a key from now on, and returns it without the blank space that pasting leaves around it.
func (c *Config) addKey(key string) string {
	c.sources.Secrets.AddKey(key)
	return strings.TrimSpace(key)
}

var (
	// ErrInvalid matches each error that a setting or a config file causes.
	ErrInvalid = errors.New("the configuration is not valid")
	// ErrMaxTime is the cause when a run is cancelled for its length.
	ErrMaxTime = errors.New("the run reached --max-time")
)

// invalid makes an error match [ErrInvalid], and keeps its words.
type invalid struct{ error }

func (e invalid) Unwrap() error      { return e.error }
func (invalid) Is(target error) bool { return target == ErrInvalid }

func invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }
