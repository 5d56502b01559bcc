package journal

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A keeper reads files and stores their content.
type keeper struct {
	journal *Journal
	rules   host.Rules
	secrets secrets
	// durable waits for the disk, as for a file that is about to be overwritten.
	durable bool
	// objects lists the object folders of repositories that lie outside the workspace.
	objects       []string
	copiedHistory atomic.Int64
	// linked holds the git objects that this keeper has linked, which saves asking the disk for each.
	linked   map[string]bool
	linkedMu sync.Mutex
}

func (j *Journal) newKeeper(rules host.Rules, durable bool) *keeper {
	return &keeper{journal: j, rules: rules, secrets: j.secrets(rules), durable: durable, linked: map[string]bool{}}
}

// isSecret reports whether a file's content must never be stored. A repository's own files may be, without credentials.
func isSecret(name string) bool { return host.GitFolderOf(name) == "" && secretfile.InPath(name) }

func (j *Journal) isOwn(name string, stamp host.Stamp) bool {
	couldBe := func(own fs.FileInfo) bool {
		return own != nil && own.Mode().IsRegular() && own.ModTime().UnixNano() <= stamp.Modified
	}
	if !slices.ContainsFunc(j.own, couldBe) { // so most files need no second look
		return false
	}
	info, err := os.Lstat(j.root.Abs(name))
	return err == nil && slices.ContainsFunc(j.own, func(own fs.FileInfo) bool { return os.SameFile(own, info) })
}

// keep stores a version's content, unless it is there already.
func (k *keeper) keep(version host.Version, content []byte) error {
	if version.Kind != host.Blob || k.keepWithoutContent(version.Hash) {
		return nil
	}
	return k.journal.store.keep(version.Hash, content, k.secrets, k.durable)
}

// keepWithoutContent reports whether the store has what a hash names, or could get it by a link.
func (k *keeper) keepWithoutContent(hash string) bool {
	store, object := k.journal.store, hash[:2]+"/"+hash[2:]
	k.linkedMu.Lock()
	isLinked := k.linked[object]
	k.linkedMu.Unlock()
	if isLinked || store.holds(hash) {
		return true
	}
	return slices.ContainsFunc(k.objects, func(objects string) bool {
		return store.link(looseName(hash), filepath.Join(objects, object)) == nil
	})
}

// keepFresh gives a scanned file its version, and stores it. InGit says that git probably has its content.
func (k *keeper) keepFresh(r *reader, f scan.Fresh, inGit bool) error {
	if inGit && f.Node.Stamp.Size > largeFile && !isGitConfig(f.Path) {
		version, ok := r.hash(f.Path, f.Node.Stamp)
		if ok && k.keepWithoutContent(version.Hash) {
			f.Node.Version = version
			return nil
		}
	}
	version, content := r.load(f.Path, f.Node.Stamp)
	f.Node.Version = version
	return k.keep(version, content)
}

// keepObject keeps one of git's objects or packs: by a link where it can, and else by a copy while there is room.
func (k *keeper) keepObject(name string) (host.Version, error) {
	j := k.journal
	version := host.Version{Kind: host.GitObject, Hash: scan.GitObjectOf(name), Mode: 0o444}
	item := wholeItem(version)
	if j.store.link(item, j.root.Abs(name)) == nil {
		k.linkedMu.Lock()
		defer k.linkedMu.Unlock()
		k.linked[version.Hash] = true
		return version, nil
	}
	if j.store.has(item) {
		return version, nil
	}
	file, info, err := files.OpenRegular(j.root.Root, name)
	if err != nil {
		return version, nil // git has just packed it
	}
	defer file.Close()
	if k.copiedHistory.Add(info.Size()) > maxHistoryCopy {
		return version, nil
	}
	return version, storageError(j.store.copy(item, file))
}

// linkOuterPacks shares the objects of a repository that is not in the workspace, as in a worktree, a subfolder or a fork.
func (k *keeper) linkOuterPacks() {
	j := k.journal
	repository, ok := git.Find(j.root.Dir)
	if !ok {
		return
	}
	k.objects = repository.Borrowed()
	if repository.Common != j.root.Abs(".git") {
		k.objects = append(k.objects, filepath.Join(repository.Common, "objects"))
	}
	for _, objects := range k.objects {
		entries, _ := os.ReadDir(filepath.Join(objects, "pack")) // with no packs, files are copied
		for _, entry := range entries {
			if stem, ok := strings.CutSuffix(entry.Name(), ".pack"); ok {
				k.linkPack(packsDir+"/"+stem, filepath.Join(objects, "pack", stem))
			}
		}
	}
}

func (k *keeper) linkPack(item, source string) {
	store := k.journal.store
	if store.has(item+".idx") || store.link(item+".pack", source+".pack") != nil || store.link(item+".idx", source+".idx") == nil {
		return
	}
	// A scratch shelf links large files only, and an index may be small. Without it the pack is just not used.
	if index, err := os.Open(source + ".idx"); err == nil {
		_ = store.copy(item+".idx", index)
		index.Close()
	}
}

// look returns what is at a path now, and stores it. If the store fails, it returns the version all the same.
func (k *keeper) look(name host.Path) (host.Version, error) {
	version, content := k.journal.peek(name)
	if version.Kind == host.GitObject {
		return k.keepObject(string(name))
	}
	return version, k.keep(version, content)
}

// peek returns what is at a path now, and its content if that could be stored. It stores nothing.
func (j *Journal) peek(path host.Path) (host.Version, []byte) {
	name := string(path)
	stamp, ok := j.root.Stamp(name)
	switch {
	case !ok:
		return host.Version{}, nil
	case stamp.Mode.IsDir():
		return host.VersionOf(stamp.Mode, nil), nil
	case stamp.Mode.IsRegular() && scan.GitObjectOf(name) != "":
		return host.Version{Kind: host.GitObject, Hash: scan.GitObjectOf(name), Mode: 0o444}, nil
	}
	r := &reader{top: j.root}
	defer r.close()
	return r.load(name, stamp)
}

// content returns a version of a file: from the store, or else from the disk if the file is still that version.
func (j *Journal) content(name host.Path, version host.Version, rules host.Rules) ([]byte, error) {
	data, err := j.store.content(version.Hash, j.secrets(rules), func() []byte {
		_, present := j.peek(name)
		return present
	})
	if err == nil {
		return data, nil
	}
	if now, present := j.peek(name); now.Same(version) && now.Kind == host.Blob {
		return present, nil
	}
	return nil, err
}
