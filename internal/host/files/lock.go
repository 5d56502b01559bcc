package files

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until it holds the lock that a file stands for, in this process or another. The file is there only
// while someone holds it, or if the holder was killed.
func Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		lock := flock.New(name)
		if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
			return nil, err
		}
		// The last holder may have removed the file that was locked, and someone else may hold a new one.
		locked, _ := lock.Stat()
		if present, err := os.Stat(name); err == nil && os.SameFile(locked, present) {
			return func() {
				_ = os.Remove(name) // Windows refuses while it is open, and there the file stays
				_ = lock.Close()
			}, nil
		}
		_ = lock.Close()
	}
}
