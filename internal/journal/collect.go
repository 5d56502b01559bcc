package journal

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
)

const (
	// epochName is an item that changes with each clean-up. It tells other processes that their last scan may name
	// content that is gone.
	epochName = "epoch"
	// ownerName is an item that holds the workspace's path.
	ownerName = "workspace"

	collectEvery    = 100 // records
	collectInterval = 24 * time.Hour
	orphanAge       = 30 * 24 * time.Hour
)

func (j *Journal) epoch() string {
	data, _ := read(j.store, epochName) // a new store has none
	return string(data)
}

func (j *Journal) newEpoch() {
	j.snapshot.epoch = strconv.FormatInt(time.Now().UnixNano(), 10)
	_ = j.store.put(epochName, []byte(j.snapshot.epoch), false) // with no room for this, the next write fails too
}

// collectIfDue cleans up now and then, as it costs as much as reading every record.
func (j *Journal) collectIfDue(r *Record) {
	last, err := strconv.ParseInt(j.epoch(), 10, 64)
	if err != nil {
		j.newEpoch()
		_ = j.store.put(ownerName, []byte(j.dir), false)
		j.removeOrphans()
		return
	}
	if j.added += weight(r); r.ID%collectEvery == 0 && r.ID > 0 || j.added > maxRecordBytes/4 || time.Since(time.Unix(0, last)) > collectInterval {
		j.added = 0
		j.collect()
	}
}

func weight(r *Record) (bytes int64) {
	for _, file := range r.Files {
		if !file.Before.Unstored() || !file.After.Exists() && file.Before.Size <= maxRecordBytes {
			bytes += file.Before.Size
		}
	}
	return bytes
}

// collect drops the oldest records past the limit in bytes, and then all content that nothing refers to.
func (j *Journal) collect() {
	live := map[string]bool{}
	mark := func(versions ...Version) {
		for _, v := range versions {
			live[v.identity()] = true
		}
	}
	for _, s := range []stack{undoStack, redoStack} {
		var bytes int64
		for i, id := range j.ids(s) {
			r, err := j.readRecord(s, id, Rules{})
			if err != nil {
				return // it may be a newer program's, and refer to anything
			}
			if bytes += weight(r); i > 0 && bytes > maxRecordBytes {
				j.store.remove(s.name(id))
				continue
			}
			for _, file := range r.Files {
				mark(file.Before, file.After)
			}
		}
	}
	for _, p := range j.pendings() {
		for _, file := range p.Files {
			mark(file.Before, file.After)
		}
		for _, version := range p.Others {
			mark(version)
		}
	}
	if tree := j.baseline(); tree != nil && tree != j.snapshot.tree {
		if _, err := j.sinceSnapshot(tree, true); err != nil {
			return
		}
	}
	for _, name := range j.store.list(manifestsDir) {
		if tree, err := j.readManifest(name); err == nil {
			tree.walk(".", func(_ string, n *node) { mark(n.version) })
		}
	}
	j.newEpoch()
	j.sweep(live)
	j.removeOrphans()
}

func (j *Journal) sweep(live map[string]bool) {
	elsewhere := map[string]bool{} // the live ids that no pack is needed for
	for _, name := range j.store.list(blobsDir) {
		if id := strings.TrimSuffix(name, sealedSuffix); live[id] {
			elsewhere[id] = true
		} else {
			j.store.remove(blobsDir + "/" + name)
		}
	}
	j.each(gitDir, func(name string) {
		if id := strings.ReplaceAll(strings.TrimPrefix(name, gitDir), "/", ""); live[name] || live[id] {
			elsewhere[id] = true
		} else if !strings.HasPrefix(name, packsDir+"/") {
			j.store.remove(name)
		}
	})
	packs := j.store.openPacks()
	var needed []string
	for stem := range packs {
		if live[stem+".pack"] {
			needed = append(needed, stem)
		}
	}
	for id := range live {
		if len(id) != 40 || elsewhere[id] || slices.ContainsFunc(needed, func(stem string) bool { return packs[stem].Has(id) }) {
			continue
		}
		for stem, pack := range packs {
			if pack.Has(id) {
				needed = append(needed, stem)
				break
			}
		}
	}
	j.store.closePacks()
	j.each(packsDir, func(name string) {
		if !live[name] && !slices.Contains(needed, strings.TrimSuffix(name, filepath.Ext(name))) {
			j.store.remove(name)
		}
	})
	for _, dir := range []string{"", pendingDir, redoDir} { // what a killed process was writing
		for _, name := range j.store.list(dir) {
			if strings.HasSuffix(name, ".tmp") {
				j.store.remove(strings.TrimPrefix(dir+"/"+name, "/"))
			}
		}
	}
}

// each visits the items below a folder of the shelf.
func (j *Journal) each(dir string, visit func(name string)) {
	for _, name := range j.store.list(dir) {
		if len(name) == 2 || name == "pack" { // git's folders
			j.each(dir+"/"+name, visit)
		} else {
			visit(dir + "/" + name)
		}
	}
}

// removeOrphans deletes the journals beside this one whose workspace is gone, and that have long been unused.
func (j *Journal) removeOrphans() {
	s, ok := j.store.shelf.(*folderShelf)
	if !ok {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(s.dir)) // then there is nothing to delete
	for _, entry := range entries {
		other := filepath.Join(filepath.Dir(s.dir), entry.Name())
		if info, err := os.Stat(other); err != nil || time.Since(info.ModTime()) < orphanAge {
			continue
		}
		if dir, err := os.ReadFile(filepath.Join(other, ownerName)); err == nil {
			if _, err := os.Stat(string(dir)); disk.IsMissing(err) {
				_ = os.RemoveAll(other)
			}
		}
	}
}

// Clear forgets all that can be undone or redone, and deletes the content that no call under way needs.
func (j *Journal) Clear(ctx context.Context, rules Rules) error {
	return j.withRecovery(ctx, rules, func() error {
		for _, s := range []stack{undoStack, redoStack} {
			for _, id := range j.ids(s) {
				j.store.remove(s.name(id))
			}
		}
		j.tree = nil
		j.removeOldManifests("")
		j.collect()
		return nil
	})
}
