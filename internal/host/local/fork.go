package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/lockfile"
)

// forked is what a fork knows beyond an ordinary workspace.
type forked struct {
	home     string // the folder that holds the copy and its journal
	origin   string // the first workspace of those that it descends from
	lock     lockfile.Lock
	removing sync.Once  // by the second time, the folder may be another's
	borrowed []string   // folders of git objects, its ancestors' too
	copies   []checkout // those that led to it, the first one first
	copiedAt int64      // on the disk's own clock; a file that has changed later is no longer as it was copied
}

// forkLock is the file in a fork's home that its owner holds. Only its holder may write there, or delete anything.
const forkLock = "lock"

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
	f, err := newFork(ctx, name)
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
	clock := filepath.Join(f.home, forkLock)
	if err := os.Chtimes(clock, time.Now(), time.Now()); err != nil {
		return nil, err
	}
	stamp, err := files.StampAt(clock)
	if err != nil {
		return nil, err
	}
	f.copiedAt = stamp.Changed
	f.origin, f.copies, f.borrowed = h.root.Dir, []checkout{made}, made.borrowed
	if h.forked != nil {
		f.origin = h.forked.origin
		f.copies, f.borrowed = slices.Concat(h.forked.copies, f.copies), slices.Concat(h.forked.borrowed, f.borrowed)
	}
	// A fork that is made again has the same path, and on some disks nothing would tell it from the one that held the work.
	id := fmt.Sprintf("%.12x", rand.Text())
	fork, err := Open(made.dir, Options{Checkpoints: filepath.Join(f.home, "journal"), Temp: h.temp, id: id})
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
	return cmp.Or(disk.InCache("forks"), filepath.Join(os.TempDir(), fmt.Sprint("architect-forks-", os.Getuid())))
}

// newFork waits until an earlier fork of the same name has gone, as that of a connection that was cut soon will.
func newFork(ctx context.Context, name string) (*forked, error) {
	home := filepath.Join(forksDir(), name)
	for {
		if err := os.MkdirAll(home, 0o700); err != nil {
			return nil, err
		}
		lock, err := lockfile.Wait(ctx, filepath.Join(home, forkLock))
		if errors.Is(err, fs.ErrNotExist) { // the folder went with its last holder
			continue
		}
		if err != nil {
			return nil, err
		}
		f := &forked{home: home, lock: lock}
		f.empty() // its last holder may have been killed
		return f, nil
	}
}

func (f *forked) empty() {
	entries, _ := os.ReadDir(f.home) // what stays is tried again as an abandoned fork
	for _, entry := range entries {
		if entry.Name() != forkLock {
			disk.RemoveAll(filepath.Join(f.home, entry.Name()))
		}
	}
}

func (f *forked) remove() {
	f.removing.Do(func() {
		f.empty()
		f.lock.Delete()
		_ = os.Remove(f.home) // this fails if the next fork of that name has begun
	})
}

// removeAbandonedForks deletes the forks whose process has ended.
func removeAbandonedForks() {
	entries, _ := os.ReadDir(forksDir()) // mostly there is no such folder
	for _, entry := range entries {
		home := filepath.Join(forksDir(), entry.Name())
		lock, err := lockfile.Try(filepath.Join(home, forkLock))
		if err == nil { // what cannot be locked counts as in use
			abandoned := forked{home: home, lock: lock}
			abandoned.remove()
		}
	}
}
