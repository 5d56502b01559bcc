package lockfile_test

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/lockfile"
)

func TestALockHasOneHolderThoughItsFileComesAndGoes(t *testing.T) {
	name := filepath.Join(t.TempDir(), "lock")
	var holders, overlaps atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 3000 {
				lock, err := lockfile.Try(name)
				if err != nil {
					continue
				}
				if holders.Add(1) > 1 {
					overlaps.Add(1)
				}
				runtime.Gosched()
				holders.Add(-1)
				lock.Delete()
			}
		})
	}
	all.Wait()
	is.New(t).Equal(overlaps.Load(), int32(0))
}

func TestWaitingEndsWithTheHolderOrTheContext(t *testing.T) {
	is, name := is.New(t), filepath.Join(t.TempDir(), "lock")
	first, err := lockfile.Try(name)
	is.NoErr(err)
	_, err = lockfile.Try(name)
	is.Equal(err, lockfile.ErrHeld)

	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err = lockfile.Wait(ctx, name)
	is.True(errors.Is(err, context.Canceled))

	go first.Delete()
	second, err := lockfile.Wait(t.Context(), name)
	is.NoErr(err)
	second.Release()
}
