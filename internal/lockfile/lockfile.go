// Package lockfile has locks between processes whose files may be deleted. The death of a process frees its locks.
package lockfile

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that someone else holds a lock, in this process or another.
var ErrHeld = errors.New("the lock is held")

// A Lock is one that is held.
type Lock struct{ file *flock.Flock }

// Try takes the lock that a file stands for, or returns [ErrHeld]. It makes the file, but not its folder.
func Try(name string) (Lock, error) {
	for {
		file := flock.New(name)
		isFree, err := file.TryLock()
		if err != nil {
			return Lock{}, err
		}
		if !isFree {
			return Lock{}, ErrHeld
		}
		// The last holder may have deleted the file that was locked, and someone else may hold a new one.
		locked, _ := file.Stat()
		if present, err := os.Stat(name); err == nil && os.SameFile(locked, present) {
			return Lock{file}, nil
		}
		_ = file.Close()
	}
}

// Wait is like [Try], but waits while the lock is held.
func Wait(ctx context.Context, name string) (Lock, error) {
	for ctx.Err() == nil {
		lock, err := Try(name)
		if !errors.Is(err, ErrHeld) {
			return lock, err
		}
		time.Sleep(time.Millisecond)
	}
	return Lock{}, ctx.Err()
}

// Release frees the lock, and leaves its file.
func (l Lock) Release() { _ = l.file.Close() }

// Delete frees the lock, and deletes its file. That is empty, so it does no harm if it stays.
func (l Lock) Delete() {
	if runtime.GOOS == "windows" { // where no file can be deleted while anyone has it open
		l.Release()
	}
	_ = os.Remove(l.file.Path())
	l.Release()
}
