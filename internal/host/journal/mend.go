package journal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/history"
)

// mendRepositories repairs what a transaction has damaged of git's own files, and returns their names.
func (j *Journal) mendRepositories(ctx context.Context, rules host.Rules, t *transaction, tree *host.Folder, states []*history.State) ([]string, error) {
	damaged, err := history.Mend(t.states, states)
	replaced := j.replacedObjects(nil, ".", t.tree, tree, t.Time)
	for _, file := range replaced {
		if neverChanges(file) {
			damaged = append(damaged, string(file.Path))
		}
	}
	if len(damaged) == 0 { // then git itself has renewed its aids, such as a commit graph
		return nil, nil
	}
	for _, file := range replaced {
		err = errors.Join(err, j.putBack(rules, file))
	}
	return damaged, cmp.Or(storageError(err), history.CheckObjects(ctx, t.states, states))
}

// neverChanges is true of objects and packs, and not of the bitmaps and the like that lie beside them.
func neverChanges(file host.Change) bool {
	return file.After.Kind == host.GitObject && slices.Contains([]string{"", ".pack", ".idx"}, path.Ext(string(file.Path)))
}

// replacedObjects appends the files in git's objects folders that have been replaced since a time, less sound objects.
// The After of each is what it was. A scan does not look at an old object again, so this does, in the folders that have changed.
func (j *Journal) replacedObjects(found []host.Change, dir string, before, after *host.Folder, since time.Time) []host.Change {
	inObjects := strings.Contains(dir+"/", "/objects/") && host.GitFolderOf(dir) != ""
	pairs(before, after, func(a, b *host.Node) {
		if a.Name != b.Name || a.Folder == b.Folder && !inObjects {
			return
		}
		name := host.Join(dir, a.Name)
		file := host.Change{Path: host.Path(name), After: a.Version}
		switch a.Version.Kind {
		case host.GitObject:
			if j.isSpoiled(file, since) {
				found = append(found, file)
			}
		case host.Blob:
			if inObjects && a.Version != b.Version {
				found = append(found, file)
			}
		default:
			found = j.replacedObjects(found, name, recorded(a), recorded(b), since)
		}
	})
	return found
}

// isSpoiled reports a file that has been written since a time, and is neither what the store holds nor a sound object.
// The same object has other bytes when git compresses it in another way, or repairs it.
func (j *Journal) isSpoiled(object host.Change, since time.Time) bool {
	const clockStep = 2 * time.Second
	stamp, ok := j.root.Stamp(string(object.Path))
	if !ok || stamp.Modified < since.Add(-clockStep).UnixNano() {
		return false
	}
	stored, err := j.store.open(wholeItem(object.After))
	if err != nil {
		return false
	}
	defer stored.Close()
	file, info, err := files.OpenRegular(j.root.Root, string(object.Path))
	if err != nil {
		return false // git has just packed it
	}
	defer file.Close()
	// git renews the time of a pack that it uses, so a large one is not read to its end.
	start := func(content io.Reader) []byte {
		data, _ := io.ReadAll(io.LimitReader(content, host.MaxLoaded)) // what cannot be read differs
		return data
	}
	if info.Size() == stored.Size() && bytes.Equal(start(file), start(stored)) {
		return false
	}
	return !git.IsSoundObject(object.After.Hash, file, info.Size())
}

func (j *Journal) putBack(rules host.Rules, object host.Change) error {
	stamp, _ := j.root.Stamp(string(object.Path)) // it has just been read
	object.Before = stamp.Unread()
	open := func(host.Change) (io.ReadCloser, error) { return j.openVersion(object.Path, object.After, rules) }
	_, err := j.root.Apply([]host.Change{object}, files.Source{Open: open})
	return err
}
