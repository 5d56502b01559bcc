package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
)

// nameFor returns a file name that stands for a path.
func nameFor(path string) string {
	return fmt.Sprintf("%.40s-%.6x", filepath.Base(path), sha256.Sum256([]byte(path)))
}

// part returns the folder that keeps what commands write at a path.
func (c *cache) part(path string) string { return filepath.Join(c.dir, "parts", nameFor(path)) }

// merged returns where, in the cache's own mounts, a store shows with its part laid over it.
func (c *cache) merged(store string) string {
	return filepath.Join(c.dir, "mounts", "merged", nameFor(store))
}

func (c *cache) workDirs() string { return filepath.Join(c.dir, "mounts", "work") }

// overlay mounts those of the stores that are not mounted yet, and has all of them forget what they have looked up, as
// the user may have added to them since. It returns why each of the others could not be mounted.
func (c *cache) overlay(ctx context.Context, stores []string) (failed map[string]error) {
	failed = map[string]error{}
	if c.mounts == nil {
		for _, store := range stores {
			failed[store] = c.noMounts
		}
		return failed
	}
	c.mounts.mu.Lock()
	defer c.mounts.mu.Unlock()
	untried := slices.DeleteFunc(slices.Clone(stores), func(store string) bool { return c.mounts.overlays[store] != nil })
	if len(untried) > 0 {
		c.mountAll(ctx, untried)
	}
	for _, store := range stores {
		if o := c.mounts.overlays[store]; o == nil {
			failed[store] = ctx.Err()
		} else if o.err != nil {
			failed[store] = o.err
		} else {
			o.refresh()
		}
	}
	return failed
}

// An overlay is one session's handle on a mount, or why there is none.
type overlay struct {
	handle *os.File
	err    error
}

// A layering is the folders of one overlay. Work is empty if another session has mounted it already.
type layering struct{ store, upper, work, merged string }

func (c *cache) mountAll(ctx context.Context, stores []string) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return
	}
	defer unlock()
	var all []layering
	for _, store := range stores {
		l := layering{store: store, upper: c.part(store), merged: c.merged(store)}
		if !c.mounts.isMounted(l.merged) {
			dropShadows(l.upper, store, isOutdated)
			// A volatile overlay marks its work folder as used. If any of these is missing, the mount says so.
			l.work = filepath.Join(c.workDirs(), fmt.Sprint(nameFor(store), "-", time.Now().UnixNano()))
			for _, dir := range []string{l.upper, l.work, l.merged} {
				_ = os.MkdirAll(dir, 0o700)
			}
		}
		all = append(all, l)
	}
	c.mounts.mountOverlays(all)
}

// dropShadows removes from an upper folder some of the files that hide one of the user's.
func dropShadows(upper, lower string, drop func(shadow, users fs.FileInfo) bool) {
	entries, _ := os.ReadDir(upper) // there may be none yet
	for _, entry := range entries {
		above, beneath := filepath.Join(upper, entry.Name()), filepath.Join(lower, entry.Name())
		users, err := os.Lstat(beneath)
		if err != nil {
			continue
		}
		if entry.IsDir() && users.IsDir() {
			dropShadows(above, beneath, drop)
		} else if shadow, err := entry.Info(); err == nil && drop(shadow, users) {
			disk.RemoveAll(above)
		}
	}
}

// isOutdated reports a copy of a file that the user's own tool has written since. Such a file is often the index of
// a store, and the old copy would hide all that the user has added.
func isOutdated(shadow, users fs.FileInfo) bool { return users.ModTime().After(shadow.ModTime()) }

// always is for Go's build cache. Go renews the time of each entry that it uses, and for that the overlay copies it.
// An entry's name is its hash, so the user's own is as good.
func always(_, _ fs.FileInfo) bool { return true }
