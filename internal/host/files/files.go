// Package files is how the local host touches a workspace's disk: it looks at one path or folder, and it has the one
// function that writes there, [Root.Apply]. Nothing here follows a link out of the workspace.
package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/internal/host"
)

// A Root is an open workspace.
type Root struct {
	*os.Root
	// Dir is its absolute path, with links resolved.
	Dir string
}

// Open opens the folder dir, which is absolute and has no links in it.
func Open(dir string) (Root, error) {
	root, err := os.OpenRoot(dir)
	return Root{Root: root, Dir: dir}, err
}

// Abs returns the absolute path of a name.
func (r Root) Abs(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Stamp returns the stamp of a path. It reports false if there is no file, link or folder of exactly that name, or if
// a link is on the way to it.
func (r Root) Stamp(name string) (host.Stamp, bool) {
	if dir := path.Dir(name); dir != "." {
		parent, ok := r.Stamp(dir)
		if !ok || !parent.Mode.IsDir() {
			return host.Stamp{}, false
		}
	}
	stamp, err := StampAt(r.Abs(name))
	if err != nil || stamp.Special() || !r.spelledExactly(name) {
		return host.Stamp{}, false
	}
	return stamp, true
}

// spelledExactly reports whether the folder lists a name that exists in the same letter case. A disk that ignores
// case finds Button.tsx as button.tsx too, and undo would take the two for two files.
func (r Root) spelledExactly(name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	other := strings.Map(otherCase, base)
	if other == base {
		return true
	}
	if _, err := StampAt(r.Abs(host.Join(dir, other))); err != nil {
		return true // this disk tells the two apart
	}
	entries, err := os.ReadDir(r.Abs(dir))
	if err != nil {
		return true
	}
	inOtherCase := func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), base) }
	exactly := func(entry fs.DirEntry) bool { return entry.Name() == base }
	return slices.ContainsFunc(entries, exactly) || !slices.ContainsFunc(entries, inOtherCase)
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// ErrSpecial means that a path holds nothing that could be read as a file.
var ErrSpecial = errors.New("a pipe, socket or device, not a file")

// OpenRegular opens a regular file, and never waits on a pipe.
func OpenRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrSpecial
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Read appends a regular file's content to buffer. A file larger than limit gives [host.ErrFileTooLarge].
func Read(root *os.Root, name string, limit int64, buffer *bytes.Buffer) error {
	file, info, err := OpenRegular(root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > limit {
		return host.ErrFileTooLarge
	}
	buffer.Grow(int(info.Size()) + bytes.MinRead)
	n, err := buffer.ReadFrom(io.LimitReader(file, limit+1))
	if n > limit {
		return host.ErrFileTooLarge
	}
	return err
}

// Unlock gives its owner full access to a folder that lacks it, as after chmod -R 644. Call restore to take that back.
// If the folder is someone else's, nothing that the agent ran could have changed it either.
func (r Root) Unlock(dir string, mode fs.FileMode) (restore func()) {
	const ownerAccess = 0o700
	if mode&ownerAccess == ownerAccess || r.Chmod(dir, mode|ownerAccess) != nil {
		return func() {}
	}
	return func() { _ = r.Chmod(dir, mode) } // it may be gone by now
}
