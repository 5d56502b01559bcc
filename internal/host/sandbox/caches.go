package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/lockfile"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A cache is the folder for all that one workspace's commands keep outside it. No other workspace's commands see it,
// so none can plant code for another. The sessions of any process may use it at once.
//
//	workspace  the workspace's path; the file's time is that of the last use
//	users/     one locked file for each session, which says how to join its mounts
//	parts/     the private home, and the upper folders of overlays; see [home]
//	mounts/    the other folders of overlays, and the links that cover git's config
//	cache/     where variables send a tool whose own folder cannot be written
//	replaced/  what was replaced when a protected file was put back
type cache struct {
	dir  string
	user *flock.Flock
	// mounts is nil unless the sandbox is bubblewrap and they could be made. noMounts then says why not.
	mounts   *mountSpace
	noMounts error
}

const (
	unusedCacheLife = 30 * 24 * time.Hour
	ownerFile       = "workspace"
	usersDir        = "users"
)

// CachesDir returns the folder of all workspaces' caches, or "" if the user has none.
func CachesDir(chosen string) string {
	if chosen != "" {
		return disk.RealPath(chosen)
	}
	return disk.InCache("commands-v1")
}

// cacheDir returns the folder of a workspace's cache, or "" if it can have none that lasts.
func (b *box) cacheDir(workspace string) string {
	all := CachesDir(b.config.CacheDir)
	root, err := files.Open(workspace)
	if err != nil {
		return ""
	}
	defer root.Close()
	if all == "" || within(all, workspace) {
		return ""
	}
	dir := filepath.Join(all, root.Identity())
	if !exists(dir) {
		pruneCaches(all)
	}
	return dir
}

// openCache adds a user to the cache in dir.
func (b *box) openCache(ctx context.Context, dir, workspace string) (*cache, error) {
	c := &cache{dir: dir, noMounts: errors.New("nsenter is not on PATH")}
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, usersDir), 0o700), markUsed(filepath.Join(dir, ownerFile), workspace)); err != nil {
		return nil, err
	}
	others, way := c.users(), ""
	if b.nsenter != "" {
		c.mounts, c.noMounts = joinMounts(b.nsenter, others)
		if c.noMounts != nil { // an overlay's upper folder serves one mount at a time, so it cannot be mounted again
			return nil, c.noMounts
		}
		if c.mounts == nil {
			c.mounts, c.noMounts = makeMounts(b.bwrap, b.nsenter)
		}
		way = c.mounts.wayIn()
	}
	if err := c.addUser(way); err != nil {
		c.mounts.close()
		return nil, err
	}
	return c, nil
}

// namespaces returns those that a sandbox with this cache starts in.
func (c *cache) namespaces(nsenter string) namespaces {
	if c.mounts == nil {
		return namespaces{nsenter: nsenter}
	}
	return c.mounts.namespaces
}

// lock keeps other sessions from joining, leaving or mounting.
func (c *cache) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(c.dir), 0o700); err != nil {
		return nil, err
	}
	lock, err := lockfile.Wait(ctx, c.dir+".lock")
	return lock.Delete, err
}

// markUsed renews the time of a cache's owner file. Writing the file again would cost a flush to disk.
func markUsed(owner, workspace string) error {
	if now := time.Now(); string(textfile.ReadStart(owner, 4096)) == workspace {
		return os.Chtimes(owner, now, now)
	}
	return os.WriteFile(owner, []byte(workspace), 0o600)
}

func (c *cache) addUser(way string) error {
	file, err := os.CreateTemp(filepath.Join(c.dir, usersDir), "")
	if err != nil {
		return err
	}
	_, err = file.WriteString(way)
	c.user = flock.New(file.Name())
	return errors.Join(err, file.Close(), c.user.Lock())
}

// users returns what the file of each living user says, and removes the others. The caller holds the lock.
func (c *cache) users() (ways []string) {
	entries, _ := os.ReadDir(filepath.Join(c.dir, usersDir)) // a cache of an older release has none
	for _, entry := range entries {
		user := flock.New(filepath.Join(c.dir, usersDir, entry.Name()))
		if free, _ := user.TryLock(); free { // what cannot be locked counts as in use
			_ = os.Remove(user.Path())
		} else {
			ways = append(ways, string(textfile.ReadStart(user.Path(), 4096)))
		}
		_ = user.Close()
	}
	return ways
}

// close ends this use of the cache.
func (c *cache) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	unlock, err := c.lock(ctx)
	c.mounts.close()
	_ = c.user.Close()
	if err != nil {
		return
	}
	defer unlock()
	if len(c.users()) == 0 {
		goCache := disk.RealPath(userFolders().goCache())
		dropShadows(c.part(goCache), goCache, always)
		disk.RemoveAll(c.workDirs())
	}
}

// pruneCaches removes the caches that are long unused, and sooner those whose workspace is gone.
func pruneCaches(all string) {
	removeCaches(all, func(idle time.Duration, workspace string) bool {
		return idle > unusedCacheLife || idle > time.Hour && !exists(workspace)
	})
}

// RemoveCaches removes each cache that no command is using.
func RemoveCaches(all string) {
	removeCaches(all, func(time.Duration, string) bool { return true })
}

func removeCaches(all string, unwanted func(idle time.Duration, workspace string) bool) {
	entries, _ := os.ReadDir(all) // there may be none yet
	for _, entry := range entries {
		c := cache{dir: filepath.Join(all, entry.Name())}
		owner := filepath.Join(c.dir, ownerFile)
		info, err := os.Stat(owner)
		if err == nil && unwanted(time.Since(info.ModTime()), string(textfile.ReadStart(owner, 4096))) {
			c.removeIfUnused()
		}
	}
}

func (c *cache) removeIfUnused() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err := c.lock(ctx)
	if err != nil {
		return
	}
	defer unlock()
	if len(c.users()) == 0 {
		disk.RemoveAll(c.dir)
	}
}
