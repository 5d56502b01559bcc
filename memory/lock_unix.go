//go:build unix

package memory

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// lock holds the open file against other runs until it is closed, and so needs no lock file in the workspace.
// Where the file system has no locks, appending still loses nothing.
func lock(ctx context.Context, file *os.File) error {
	giveUp := time.After(10 * time.Second)
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return errors.New("another program has it locked")
		case <-time.After(2 * time.Millisecond):
		}
	}
	return nil
}
