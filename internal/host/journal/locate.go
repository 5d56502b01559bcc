package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	// ownerName is an item that holds the workspace's latest path.
	ownerName = "workspace"
	orphanAge = 30 * 24 * time.Hour
)

// adoptStore gives a workspace with no store the one that it had under another name. An older release named the store
// after the path. And a folder that was restored from a backup has a new identity, but still holds the recorded work.
func (j *Journal) adoptStore() {
	if _, err := os.Stat(j.Folder()); !disk.IsMissing(err) {
		return
	}
	if os.Rename(filepath.Join(j.home, host.PathID(j.root.Dir)), j.Folder()) == nil {
		return
	}
	for other, owner := range j.otherStores() {
		if owner == j.root.Dir && j.holdsWorkOf(other) && os.Rename(other, j.Folder()) == nil {
			return
		}
	}
}

// otherStores returns the workspace's path for each store beside this one.
func (j *Journal) otherStores() map[string]string {
	owners := Stores(j.home)
	delete(owners, j.Folder())
	return owners
}

// Stores returns the workspace's path for each store in the folder of all of them.
func Stores(home string) map[string]string {
	owners := map[string]string{}
	entries, _ := os.ReadDir(home) // there may be none yet
	for _, entry := range entries {
		store := filepath.Join(home, entry.Name())
		if owner := textfile.ReadStart(filepath.Join(store, ownerName), 1<<16); len(owner) > 0 {
			owners[store] = string(owner)
		}
	}
	return owners
}

// holdsWorkOf reports whether some file is as the newest record in a store left it. A fresh clone has no such file.
func (j *Journal) holdsWorkOf(folder string) bool {
	other := &Journal{store: &store{shelf: &folderShelf{dir: folder}}, findSecrets: j.findSecrets, vault: j.vault, rules: j.rules}
	records, _ := other.records(host.RecordQuery{}) // a store that cannot be read is not adopted
	newest := slices.IndexFunc(records, func(r host.Record) bool {
		return r.State.InForce() && slices.ContainsFunc(r.Changes, host.Change.OfFile)
	})
	return newest >= 0 && slices.ContainsFunc(records[newest].Changes, func(change host.Change) bool {
		now, _ := j.peek(change.Path)
		return change.OfFile() && now.Same(change.After) && !now.Same(change.Before)
	})
}

// removeOrphans deletes the stores that have long been unused, and whose folder is gone or has been replaced.
func (j *Journal) removeOrphans() {
	if j.home == "" {
		return
	}
	for other, owner := range j.otherStores() {
		info, err := os.Stat(other)
		if err != nil || time.Since(info.ModTime()) < orphanAge {
			continue
		}
		if _, err := os.Stat(owner); disk.IsMissing(err) || owner == j.root.Dir {
			_ = os.RemoveAll(other) // the next clean-up tries again
		}
	}
}
