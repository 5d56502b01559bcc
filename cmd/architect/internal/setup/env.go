// Package setup turns a configuration into an agent: its models, keys, workspace, tools and rules.
// It knows no terminal, so every command and server builds its agent in the same way.
package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/guard/redact"
)

// An Env is one loaded configuration, and all that has been opened for it.
type Env struct {
	Config *config.Config
	// Secrets knows every key that has been read.
	Secrets *redact.Masker
	// APIKey is the value of --api-key.
	APIKey string
	// StartedIn stands for the current folder in a scheduled run, which may be started from anywhere.
	StartedIn string
	// Flow is how often, and where, a task is tried.
	Flow Flow
	// OwnFiles are those that this process writes its output and log to.
	OwnFiles []fs.FileInfo
	// Warn tells the user of a fault that does not stop the work.
	Warn func(format string, args ...any)

	keys     *Keyring
	cleanups []func()
}

// OnClose has Close run cleanup.
func (e *Env) OnClose(cleanup func()) { e.cleanups = append(e.cleanups, cleanup) }

// Close frees what was opened, the last first.
func (e *Env) Close() {
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
	e.cleanups = nil
}

// AddKey hides a key from now on, and returns it without the blank space that pasting leaves around it.
func (e *Env) AddKey(key string) string {
	e.Secrets.AddKey(key)
	return strings.TrimSpace(key)
}

// A usageError is a fault in the flags or the configuration.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef makes the error for a fault in the flags or the configuration.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether err is a fault in the flags or the configuration.
func IsUsage(err error) bool {
	_, ok := errors.AsType[usageError](err)
	return ok
}

// Usage marks err as a fault in the flags or the configuration.
func Usage(err error) error { return usageError{err} }

// ErrMaxTime is the cause when a run is cancelled for its length.
var ErrMaxTime = errors.New("the run reached --max-time")
