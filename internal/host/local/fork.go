package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
)

// forked is what a fork knows beyond an ordinary workspace.
type forked struct {
	home     string // the folder that holds the copy and its journal
	origin   string // the first workspace of those that it descends from
	lock     *flock.Flock
	borrowed []string   // folders of git objects, its ancestors' too
	copies   []checkout // those that led to it, the first one first
	copiedAt int64      // on the disk's own clock; a file that has changed later is no longer as it was copied
}

const (
	forkLock = "lock"
	// forkReady appears once the lock is held. Until then, a clean-up must not take the fork for an abandoned one.
	forkReady = "ready"
)

// Fork implements [host.Host].
func (h *Host) Fork(ctx context.Context, rules host.Rules) (host.Host, error) {
	fork, err := h.ForkAs(ctx, rules, rand.Text()[:12])
	if err != nil {
		return nil, err
	}
	return fork, nil
}

// ForkAs is [Host.Fork] with a name that no other fork has, and that decides its folder.
func (h *Host) ForkAs(ctx context.Context, rules host.Rules, name string) (*Host, error) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return nil, fs.ErrInvalid
	}
	removeAbandonedForks()
	f, err := newFork(name)
	if err != nil {
		return nil, err
	}
	fork, err := h.forkInto(ctx, rules, f)
	if err != nil {
		f.remove()
		return nil, err
	}
	return fork, nil
}

func (h *Host) forkInto(ctx context.Context, rules host.Rules, f *forked) (*Host, error) {
	if _, err := h.Access(ctx, rules, host.Limits{}); err != nil { // so that the fork knows the secrets that it will lack
		return nil, err
	}
	made, err := h.copyTo(ctx, rules, filepath.Join(f.home, "files"))
	if err != nil {
		return nil, err
	}
	ready := filepath.Join(f.home, forkReady)
	if err := os.Chtimes(ready, time.Now(), time.Now()); err != nil {
		return nil, err
	}
	stamp, err := files.StampAt(ready)
	if err != nil {
		return nil, err
	}
	f.copiedAt = stamp.Changed
	f.origin, f.copies, f.borrowed = h.root.Dir, []checkout{made}, made.borrowed
	if h.forked != nil {
		f.origin = h.forked.origin
		f.copies, f.borrowed = slices.Concat(h.forked.copies, f.copies), slices.Concat(h.forked.borrowed, f.borrowed)
	}
	fork, err := Open(made.dir, Options{Checkpoints: filepath.Join(f.home, "journal"), Temp: h.temp})
	if err != nil {
		return nil, err
	}
	fork.secrets = newSecrets(h.secrets.Masker)
	if err := fork.Mark(ctx, rules); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	fork.forked = f
	return fork, nil
}

// forksDir is where the forks of all of this user's workspaces lie.
func forksDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprint("architect-forks-", os.Getuid()))
	}
	return disk.RealPath(filepath.Join(cache, "architect", "forks"))
}

func newFork(name string) (*forked, error) {
	if err := os.MkdirAll(forksDir(), 0o700); err != nil {
		return nil, err
	}
	home := filepath.Join(forksDir(), name)
	disk.RemoveAll(home) // a process that was killed while it made this fork has left it
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, err
	}
	f := &forked{home: home, lock: flock.New(filepath.Join(home, forkLock))}
	if err := errors.Join(f.lock.Lock(), os.WriteFile(filepath.Join(home, forkReady), nil, 0o600)); err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

func (f *forked) remove() {
	disk.RemoveAll(filepath.Join(f.home, "files"))
	_ = f.lock.Close()
	disk.RemoveAll(f.home)
}

// removeAbandonedForks deletes the forks whose process has ended.
func removeAbandonedForks() {
	entries, _ := os.ReadDir(forksDir()) // mostly there is no such folder
	for _, entry := range entries {
		f := &forked{home: filepath.Join(forksDir(), entry.Name())}
		if _, err := os.Stat(filepath.Join(f.home, forkReady)); err != nil {
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
				continue
			}
		}
		f.lock = flock.New(filepath.Join(f.home, forkLock))
		if free, _ := f.lock.TryLock(); free { // what cannot be locked counts as in use
			f.remove()
		}
	}
}
