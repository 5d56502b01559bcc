package local

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/journal"
	"github.com/architect-sdk/architect/internal/host/sandbox"
)

// DiskUse is the bytes that the hosts on this machine keep outside their workspaces.
type DiskUse struct{ Caches, Forks, Journals int64 }

// MeasureDisk takes the folder of all workspaces' journals.
func MeasureDisk(checkpoints string) DiskUse {
	return DiskUse{Caches: sizeOf(sandbox.CachesDir(""), true), Forks: sizeOf(forksDir(), false), Journals: sizeOf(checkpoints, false)}
}

// sizeOf adds up the files below a folder. Journals and forks link to git's own files, and to delete such a link frees nothing.
func sizeOf(dir string, withLinked bool) (size int64) {
	root, err := files.Open(dir)
	if err != nil {
		return 0
	}
	defer root.Close()
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // what cannot be listed is not counted
		}
		if info, err := entry.Info(); err == nil && (withLinked || !root.OtherLinks(name)) {
			size += info.Size()
		}
		return nil
	})
	return size
}

// FreeCaches deletes the caches and forks that no process is using.
func FreeCaches() {
	sandbox.RemoveCaches(sandbox.CachesDir(""))
	removeAbandonedForks()
}

// FreeJournals forgets all records. A workspace that is still there may be in use, so its own journal does that.
func FreeJournals(ctx context.Context, checkpoints string) error {
	var faults []error
	for store, dir := range journal.Stores(disk.RealPath(checkpoints)) {
		h, err := Open(dir, Options{Checkpoints: checkpoints})
		if err == nil && h.Folder() == store {
			faults = append(faults, h.Clear(ctx, host.Rules{}))
		} else {
			faults = append(faults, os.RemoveAll(store))
		}
		if err == nil {
			faults = append(faults, h.Close())
		}
	}
	return errors.Join(faults...)
}
