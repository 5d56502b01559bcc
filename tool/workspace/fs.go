package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/walk"
)

// FS returns the workspace as the session in ctx sees it, a dry run's changes included. It opens what
// [Workspace.Resolve] allows, never waits on a pipe, and lists nothing that is [Workspace.Hidden].
func (w *Workspace) FS(ctx context.Context) fs.FS { return view{ctx, w} }

// ReadFile returns the content of a file of at most [MaxFileSize] bytes, as the session in ctx sees it.
func (w *Workspace) ReadFile(ctx context.Context, name string) ([]byte, error) {
	resolved, err := w.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	n, err := w.load(ctx, resolved)
	switch {
	case err != nil:
		return nil, err
	case !n.Exists:
		return nil, explain(name, fs.ErrNotExist)
	case !n.Mode.IsRegular():
		return nil, fmt.Errorf("%s is a folder, not a file", name)
	}
	return bytes.Clone(n.Data), nil
}

type view struct {
	ctx context.Context
	w   *Workspace
}

func (v view) Open(name string) (fs.File, error) {
	file, err := v.open(name)
	if disk.IsMissing(err) {
		err = fs.ErrNotExist
	}
	if _, wrapped := err.(*fs.PathError); err != nil && !wrapped { //nolint:errorlint // only the outermost error counts
		err = &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, err
}

func (v view) open(name string) (fs.File, error) {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return nil, fs.ErrInvalid
	}
	resolved, err := v.w.Resolve(v.ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := v.w.lstat(v.ctx, resolved)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return &folder{view: v, name: resolved, info: info}, nil
	}
	if overlaid, ok := info.(nodeInfo); ok {
		return memoryFile{bytes.NewReader(overlaid.node.Data), info}, nil
	}
	file, err := v.w.open(resolved, info)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// list returns all that a resolved folder holds, hidden or not, by name.
func (w *Workspace) list(ctx context.Context, dir string) ([]fs.DirEntry, error) {
	made, err := w.overlaid(ctx, dir)
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	if made == nil {
		file, err := w.root.Open(dir)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if entries, err = file.ReadDir(-1); err != nil {
			return nil, err
		}
	}
	for _, name := range w.storedPaths(ctx, overlayTable) {
		if path.Dir(name) != dir {
			continue
		}
		n, err := w.stored(ctx, overlayTable, name)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) })
		if n.Exists {
			entries = append(entries, fs.FileInfoToDirEntry(nodeInfo{path.Base(name), n}))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

type memoryFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (memoryFile) Close() error                 { return nil }

type folder struct {
	view
	name   string
	info   fs.FileInfo
	unread []fs.DirEntry
	listed bool
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*folder) Close() error                 { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.name, Err: syscall.EISDIR}
}

func (f *folder) ReadDir(count int) ([]fs.DirEntry, error) {
	if !f.listed {
		entries, err := f.w.list(f.ctx, f.name)
		if err != nil {
			return nil, err
		}
		f.listed = true
		f.unread = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return f.w.Hidden(f.ctx, path.Join(f.name, e.Name())) })
	}
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count:count]
	f.unread = f.unread[count:]
	return entries, nil
}

// Names implements [lookalike.NamesFS]. A folder that cannot be listed has none.
func (v view) Names(dir string, keep func(name string) bool) (names []string) {
	resolved, err := v.w.Resolve(v.ctx, dir)
	if err != nil {
		return nil
	}
	if len(v.w.storedPaths(v.ctx, overlayTable)) > 0 {
		entries, _ := v.w.list(v.ctx, resolved)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	} else if file, err := v.w.root.OpenFile(resolved, os.O_RDONLY|nonBlocking, 0); err == nil {
		names, _ = file.Readdirnames(-1)
		file.Close()
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !keep(name) || v.w.Hidden(v.ctx, path.Join(resolved, name)) })
	slices.Sort(names)
	return names
}

// Disk lets a walk open files by directory handle, which costs a fraction of resolving each path.
func (v view) Disk(dir string) walk.Disk {
	disk := walk.Disk{Overlaid: map[string]bool{}}
	for _, name := range v.w.storedPaths(v.ctx, overlayTable) {
		disk.Overlaid[name], disk.Overlaid[path.Dir(name)] = true, true
	}
	rules := restrictionsIn(v.ctx)
	disk.Hidden = func(name string) bool {
		return secretfile.Match(path.Base(name)) || covers(v.w.private, name) || rules.hides(name)
	}
	if resolved, err := v.w.Resolve(v.ctx, dir); err == nil && resolved == dir {
		disk.Dir, _ = v.w.root.OpenFile(dir, os.O_RDONLY|nonBlocking, 0) // without it the walk uses Open
	}
	return disk
}

// Root implements [walk.DiskFS].
func (v view) Root() string { return v.w.dir }
