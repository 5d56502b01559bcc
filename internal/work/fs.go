package work

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// FS returns the workspace as the session in ctx sees it. It lists nothing that is hidden.
func (s *Space) FS(ctx context.Context) fs.FS { return view{ctx: ctx, space: s} }

// ProjectFS is like [Space.FS], but starts at the top of the repository of which the workspace is a subfolder.
func (s *Space) ProjectFS(ctx context.Context) fs.FS {
	v := view{ctx: ctx, space: s, reach: host.InProject}
	if prefix := s.Info().Prefix; prefix != "" {
		v.top = strings.Repeat("../", strings.Count(prefix, "/")+1)
	}
	return v
}

type view struct {
	ctx   context.Context
	space *Space
	reach host.Reach
	top   string // the way from the workspace to the view's top
}

func (v view) look(op, name string, want host.Want) (host.Entry, error) {
	spelled := strings.ToValidUTF8(name, "?")
	if reachesOutside(v.ctx) {
		spelled = strings.TrimPrefix(spelled, "/")
	}
	if !fs.ValidPath(spelled) {
		return host.Entry{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	entry, err := v.space.LookAt(v.ctx, v.top+name, host.Look{Want: want, Reach: v.reach})
	if err == nil && !entry.Exists {
		err = fs.ErrNotExist
	}
	if err == nil && v.reach == host.InProject && v.hides(entry.Path) {
		err = fs.ErrPermission
	}
	if err != nil {
		return entry, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return entry, nil
}

// hides also asks about a path beside the workspace by its name from the top, for which a pattern may be written.
func (v view) hides(name string) bool {
	if name == "." || path.Base(name) == ".." {
		return false
	}
	beside := strings.HasPrefix(name, "../")
	return v.space.Hidden(v.ctx, name) || beside && v.space.Hidden(v.ctx, path.Join(v.space.Info().Prefix, name))
}

// Stat implements [fs.StatFS].
func (v view) Stat(name string) (fs.FileInfo, error) {
	entry, err := v.look("stat", name, 0)
	if err != nil {
		return nil, err
	}
	return fileInfo{path.Base(entry.Path), entry.Stamp}, nil
}

// Open implements [fs.FS].
func (v view) Open(name string) (fs.File, error) {
	entry, err := v.look("open", name, host.WantData|host.WantEntries)
	if err != nil {
		return nil, err
	}
	info := fileInfo{path.Base(entry.Path), entry.Stamp}
	var content io.ReadCloser
	if errors.Is(entry.DataErr, host.ErrFileTooLarge) {
		content, entry.DataErr = v.space.host.Content(v.ctx, v.space.Rules(v.ctx), host.Path(entry.Path), host.Version{})
	}
	switch {
	case entry.DataErr != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(host.Explain(name, entry.DataErr))}
	case content != nil:
		return streamedFile{content, info}, nil
	case info.IsDir():
		visible := slices.DeleteFunc(slices.Clone(entry.Entries), func(n host.Node) bool { return v.hides(path.Join(entry.Path, n.Name)) })
		return &folder{view: v, path: entry.Path, info: info, unread: visible}, nil
	}
	info.stamp.Size = int64(len(entry.Data))
	return loadedFile{bytes.NewReader(entry.Data), info}, nil
}

type fileInfo struct {
	name  string
	stamp host.Stamp
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.stamp.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.stamp.Mode }
func (i fileInfo) ModTime() time.Time { return time.Unix(0, i.stamp.Modified) }
func (i fileInfo) IsDir() bool        { return i.stamp.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

type loadedFile struct {
	*bytes.Reader
	info fileInfo
}

func (f loadedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (loadedFile) Close() error                 { return nil }

// A streamedFile is too large to be handed over whole.
type streamedFile struct {
	io.ReadCloser
	info fileInfo
}

func (f streamedFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type folder struct {
	view   view
	path   string
	info   fileInfo
	unread []host.Node
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*folder) Close() error                 { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.path, Err: syscall.EISDIR}
}

func (f *folder) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := make([]fs.DirEntry, count)
	for i := range entries {
		entries[i] = dirEntry{f, &f.unread[i]}
	}
	f.unread = f.unread[count:]
	return entries, nil
}

// DirEntries lists all that a folder from [Space.Look] holds, hidden names too, as a shell's pattern would find them.
func (s *Space) DirEntries(ctx context.Context, dir host.Entry) []fs.DirEntry {
	all := &folder{view: view{ctx: ctx, space: s}, path: dir.Path, unread: dir.Entries}
	entries, _ := all.ReadDir(-1) // it fails only when asked for a count
	return entries
}

type dirEntry struct {
	in   *folder
	node *host.Node
}

func (e dirEntry) Name() string      { return e.node.Name }
func (e dirEntry) IsDir() bool       { return e.node.IsDir() }
func (e dirEntry) Type() fs.FileMode { return e.node.Stamp.Mode.Type() }

func (e dirEntry) Info() (fs.FileInfo, error) {
	v := e.in.view
	entry, err := v.space.LookAt(v.ctx, path.Join(e.in.path, e.node.Name), host.Look{KeepLink: true, Reach: v.reach})
	if err == nil && !entry.Exists {
		err = fs.ErrNotExist
	}
	return fileInfo{e.node.Name, entry.Stamp}, err
}
