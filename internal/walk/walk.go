// Package walk visits the files of a workspace that searches and the project tree cover, with few system calls.
package walk

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/gitignore"
)

// A DiskFS is a folder on disk. It can be walked by directory handle, and the ignore rules of its repository apply.
type DiskFS interface {
	// Root returns its absolute path.
	Root() string
	Disk(dir string) Disk
}

// Disk is what a [DiskFS] offers.
type Disk struct {
	// Dir is the open folder that the walk starts in, or nil. The walk closes it.
	Dir *os.File
	// Overlaid holds the folders whose entries are not those on disk.
	Overlaid map[string]bool
	// Hidden reports the entries that the file system would not list.
	Hidden func(path string) bool
}

// A Folder is one folder of a walk. It is open during its visit, and after it from Keep to Release.
type Folder struct {
	Path string
	// Files holds everything but folders, and Folders their names, both in order and without what is skipped.
	Files   []fs.DirEntry
	Folders []string
	// Err says why the folder could not be listed.
	Err error

	fsys   fs.FS
	handle *os.File
	fd     int
	direct bool
	users  atomic.Int32
}

// Join returns the path of an entry.
func (f *Folder) Join(name string) string {
	if f.Path == "." {
		return name
	}
	return f.Path + "/" + name
}

// Open opens one of the folder's regular files.
func (f *Folder) Open(name string) (io.ReadCloser, error) {
	if f.direct {
		return openFile(f.fd, name)
	}
	return f.fsys.Open(f.Join(name))
}

// Keep holds the folder open until a matching Release.
func (f *Folder) Keep() { f.users.Add(1) }

// Release ends a Keep.
func (f *Folder) Release() {
	if f.users.Add(-1) == 0 && f.handle != nil {
		f.handle.Close()
	}
}

// Walk visits dir and then, depth first, the Folders that each visit leaves in place, until one returns false.
// It follows no link, and skips dependency folders and what .gitignore files name, though never dir itself.
func Walk(ctx context.Context, fsys fs.FS, dir string, visit func(*Folder) bool) error {
	w := walker{ctx: ctx, fsys: fsys, visit: visit}
	if source, ok := fsys.(DiskFS); ok && byHandle {
		w.disk = source.Disk(dir)
	}
	w.walk(dir, w.disk.Dir, inherited(fsys, dir))
	return ctx.Err()
}

type walker struct {
	ctx   context.Context
	fsys  fs.FS
	disk  Disk
	visit func(*Folder) bool
}

func (w *walker) walk(dir string, handle *os.File, rules gitignore.Rules) bool {
	f := &Folder{Path: dir, fsys: w.fsys, handle: handle, direct: handle != nil && !w.disk.Overlaid[dir]}
	f.Keep()
	defer f.Release()
	var entries []fs.DirEntry
	if handle != nil {
		f.fd = int(handle.Fd())
	}
	if f.direct {
		entries, f.Err = handle.ReadDir(-1)
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	} else {
		entries, f.Err = fs.ReadDir(w.fsys, dir)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == gitignore.FileName && e.Type().IsRegular() }) {
		if file, err := f.Open(gitignore.FileName); err == nil {
			rules = withFile(rules, dir, file)
		}
	}
	f.Files = entries[:0]
	for _, entry := range entries {
		switch name := f.Join(entry.Name()); {
		case f.direct && w.disk.Hidden(name), skips(rules, name, entry.IsDir()):
		case entry.IsDir():
			f.Folders = append(f.Folders, entry.Name())
		default:
			f.Files = append(f.Files, entry)
		}
	}
	if w.ctx.Err() != nil || !w.visit(f) {
		return false
	}
	for _, name := range f.Folders {
		var child *os.File
		if handle != nil {
			child = openFolder(f.fd, name, path.Join(handle.Name(), name))
		}
		if !w.walk(f.Join(name), child, rules) {
			return false
		}
	}
	return true
}
