package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A keeper reads files and stores their content.
type keeper struct {
	journal *Journal
	rules   Rules
	// durable waits for the disk, as for a file that is about to be overwritten.
	durable bool
	// objects is the objects folder of a repository that lies outside the workspace, or "".
	objects string

	copiedHistory atomic.Int64
	linked        sync.Map // the loose objects that this keeper has kept
}

// read gives each fresh node its version.
func (s *scanner) read(tree *folder, rules Rules) error {
	if len(s.fresh) == 0 {
		return nil
	}
	var objects, files []freshNode
	for _, f := range s.fresh {
		if f.node.stamp.inode == immutable {
			objects = append(objects, f)
		} else {
			files = append(files, f)
		}
	}
	files, err := s.withinLimits(tree, files)
	if err != nil {
		return err
	}
	k := &keeper{journal: s.journal, rules: rules}
	if len(files) > manyFiles {
		k.linkOuterPacks()
	}
	// git's objects come first, as the files that they hold then need no copy.
	if err := s.each(objects, func(r *reader, f freshNode) (err error) {
		f.node.version, err = k.keepObject(r, f.path)
		return err
	}); err != nil {
		return err
	}
	s.journal.store.closePacks()
	return s.each(files, func(r *reader, f freshNode) (err error) {
		f.node.version, err = k.keepFile(r, f.path, f.node.stamp)
		return err
	})
}

// manyFiles is where counting a whole tree, or looking for its repository, is cheap beside reading the files.
const manyFiles = 50

// withinLimits marks the files that there is no room for as unstored, and returns the others.
func (s *scanner) withinLimits(tree *folder, files []freshNode) ([]freshNode, error) {
	var total int64
	for _, f := range files {
		total += storedSize(f.node)
	}
	if total < MaxFileSize {
		return files, nil
	}
	used := map[Class]int64{}
	tree.walk(".", func(name string, n *node) {
		if n.version.IsFile() && !n.version.Unstored() && n.stamp.size > 1<<20 { // small files hardly add up to a limit
			used[s.classes.class(name, false)] += n.stamp.size
		}
	})
	if total+used[Listed]+used[Ignored] < maxIgnoredBytes {
		return files, nil
	}
	slices.SortFunc(files, func(a, b freshNode) int {
		return cmp.Or(cmp.Compare(a.node.stamp.size, b.node.stamp.size), cmp.Compare(a.path, b.path))
	})
	files = slices.DeleteFunc(files, func(f freshNode) bool {
		class := s.classes.class(f.path, false)
		used[class] += storedSize(f.node)
		if class == Listed && used[class] > maxListedBytes || class != Listed && used[class] > maxIgnoredBytes {
			f.node.version = f.node.stamp.unstored()
		}
		return f.node.version.Exists()
	})
	if used[Listed] > maxListedBytes && !s.after {
		return nil, fmt.Errorf("%w: %s holds more than %d GB. Work in the project's own folder, or have git ignore the largest folders",
			ErrTooLarge, s.journal.dir, maxListedBytes>>30)
	}
	return files, nil
}

func storedSize(n *node) int64 {
	if n.stamp.size > MaxFileSize {
		return 0
	}
	return n.stamp.size
}

// each shares the nodes among a few goroutines, in runs, so that each mostly stays in one folder.
func (s *scanner) each(nodes []freshNode, do func(*reader, freshNode) error) error {
	const run = 32
	group, ctx := errgroup.WithContext(s.ctx)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), 4, (len(nodes)+run-1)/run) {
		group.Go(func() error {
			r := &reader{top: s.journal.root}
			defer r.close()
			for from := int(next.Add(run)) - run; from < len(nodes) && ctx.Err() == nil; from = int(next.Add(run)) - run {
				for _, f := range nodes[from:min(from+run, len(nodes))] {
					if err := do(r, f); err != nil {
						return err
					}
				}
			}
			return s.ctx.Err()
		})
	}
	return group.Wait()
}

// A reader opens files without leaving the workspace, and keeps the last folder open.
type reader struct {
	top, root *os.Root
	dir       string
	buffer    bytes.Buffer
}

func (r *reader) close() {
	if r.root != nil {
		r.root.Close()
	}
	r.root = nil
}

func (r *reader) open(name string) (*os.File, fs.FileInfo, error) {
	if dir := path.Dir(name); dir != r.dir || r.root == nil {
		r.close()
		root, err := r.top.OpenRoot(dir)
		if err != nil {
			return nil, nil, err
		}
		r.root, r.dir = root, dir
	}
	file, err := r.root.OpenFile(path.Base(name), readFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, cmp.Or(err, fs.ErrInvalid)
	}
	return file, info, nil
}

// isSecret reports whether a file's content must never be stored. A repository's own files may be, but see withoutCredentials.
func isSecret(name string) bool {
	return repositoryOf(name) == "" && slices.ContainsFunc(strings.Split(name, "/"), secretfile.Match)
}

// keepFile stores a file or a link. What cannot be read is unstored, and only a fault of the store is an error.
func (k *keeper) keepFile(r *reader, name string, s stamp) (Version, error) {
	content, version := k.load(r, name, s)
	if version.Exists() {
		return version, nil
	}
	version = VersionOf(s.mode, content)
	return version, k.keep(version.ID, content)
}

// load returns a file's content until the reader's next use, or else the version that stands in for it.
func (k *keeper) load(r *reader, name string, s stamp) ([]byte, Version) {
	if isLink(s.mode) {
		target, err := r.top.Readlink(name)
		if err != nil {
			return nil, s.unstored()
		}
		return []byte(target), Version{}
	}
	file, info, err := r.open(name)
	if err != nil {
		return nil, s.unstored()
	}
	defer file.Close()
	if slices.ContainsFunc(k.rules.Own, func(own fs.FileInfo) bool { return os.SameFile(own, info) }) {
		return nil, Version{ID: ownID}
	}
	if info.Size() > MaxFileSize || isSecret(name) {
		return nil, s.unstored()
	}
	r.buffer.Reset()
	r.buffer.Grow(int(info.Size()) + bytes.MinRead)
	if n, err := r.buffer.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil || n > MaxFileSize {
		return nil, s.unstored()
	}
	if repositoryOf(name) != "" && strings.HasPrefix(path.Base(name), "config") {
		return withoutCredentials(r.buffer.Bytes()), Version{}
	}
	return r.buffer.Bytes(), Version{}
}

var credentials = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(https?://)[^/\s@]+@|^\s*(?:extraheader|password|token)\s*=.*\n?`)
})

// withoutCredentials removes tokens from a repository's settings, where CI systems put them.
func withoutCredentials(config []byte) []byte { return credentials().ReplaceAll(config, []byte("$1")) }

func (k *keeper) keep(id string, content []byte) error {
	store := k.journal.store
	if _, ok := k.linked.Load(looseName(id)); ok || store.holds(id) {
		return nil
	}
	if k.objects != "" && store.link(looseName(id), filepath.Join(k.objects, id[:2], id[2:])) == nil {
		return nil
	}
	return store.keep(id, content, k.rules.Secrets, k.durable)
}

// keepObject keeps one of git's objects or packs: by a link where it can, and else by a copy while there is room.
func (k *keeper) keepObject(r *reader, name string) (Version, error) {
	store, version := k.journal.store, Version{ID: objectPrefix + objectOf(name), Mode: 0o444}
	if store.link(version.ID, k.journal.abs(name)) != nil && !store.has(version.ID) {
		file, info, err := r.open(name)
		if err != nil {
			return stamp{mode: version.Mode}.unstored(), nil // git has just packed it
		}
		defer file.Close()
		if k.copiedHistory.Add(info.Size()) > maxHistoryCopy {
			return stamp{mode: version.Mode, size: info.Size()}.unstored(), nil
		}
		if err := store.copy(version.ID, file); err != nil {
			return Version{}, storageError(err)
		}
	}
	k.linked.Store(version.ID, true)
	return version, nil
}

// linkOuterPacks shares the objects of a repository whose .git folder is not in the workspace, as in a worktree, a subfolder or a fork.
func (k *keeper) linkOuterPacks() {
	repository, ok := gitdb.Find(k.journal.dir)
	if !ok {
		return
	}
	if k.objects = repository.Borrowed(); k.objects == "" && repository.Common == k.journal.abs(".git") {
		return
	}
	k.objects = cmp.Or(k.objects, filepath.Join(repository.Common, "objects"))
	entries, _ := os.ReadDir(filepath.Join(k.objects, "pack")) // with no packs, files are copied
	for _, entry := range entries {
		name := packsDir + "/" + entry.Name()
		if ending := path.Ext(name); (ending == ".pack" || ending == ".idx") && !k.journal.store.has(name) {
			source := filepath.Join(k.objects, "pack", entry.Name())
			if k.journal.store.link(name, source) != nil && ending == ".idx" {
				k.copyIndex(name, source)
			}
		}
	}
}

// copyIndex is for a shelf that links large files only. The index is useless, but harmless, if its pack cannot be linked.
func (k *keeper) copyIndex(name, source string) {
	if info, err := os.Stat(source); err == nil && info.Size() < smallestLinked {
		if data, err := os.ReadFile(source); err == nil {
			_ = k.journal.store.put(name, data, false)
		}
	}
}

// stampOf returns the stamp of a path, unless there is nothing that the journal records or a link is on the way to it.
func (j *Journal) stampOf(name string) (stamp, bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s, err := stampAt(j.abs(dir)); err != nil || !s.mode.IsDir() {
			return stamp{}, false
		}
	}
	s, err := stampAt(j.abs(name))
	return s, err == nil && s.recorded()
}

// look returns what is at a path now, and stores it.
func (k *keeper) look(name string) (Version, error) {
	r := &reader{top: k.journal.root}
	defer r.close()
	switch s, ok := k.journal.stampOf(name); {
	case !ok:
		return Version{}, nil
	case s.mode.IsDir():
		return VersionOf(s.mode, nil), nil
	case objectOf(name) != "" && s.mode.IsRegular():
		return k.keepObject(r, name)
	default:
		return k.keepFile(r, name, s)
	}
}

// Peek returns what is at a path now and its content, if that could be stored. It stores nothing.
func (j *Journal) Peek(name string) (Version, []byte) {
	s, ok := j.stampOf(name)
	if !ok {
		return Version{}, nil
	} else if s.mode.IsDir() {
		return VersionOf(s.mode, nil), nil
	}
	content, version := func() ([]byte, Version) {
		r := &reader{top: j.root}
		defer r.close()
		return (&keeper{journal: j}).load(r, name, s)
	}()
	if version.Exists() {
		return version, nil
	}
	return VersionOf(s.mode, content), content
}
