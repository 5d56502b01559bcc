package journal

import (
	"bytes"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
)

// A reader opens files without following a link, and keeps the last folder open.
type reader struct {
	top    files.Root
	folder files.Handle
	dir    string // that of the folder, or "" if none is open
	buffer []byte
}

func (r *reader) close() {
	if r.dir != "" {
		r.folder.Close()
		r.dir = ""
	}
}

func (r *reader) open(name string, stamp host.Stamp) (io.ReadCloser, error) {
	if isSecret(name) || !stamp.Mode.IsRegular() || stamp.Size > host.MaxStored {
		return nil, fs.ErrInvalid
	}
	if dir := path.Dir(name); dir != r.dir {
		r.close()
		folder, err := r.top.Handle(dir)
		if err != nil {
			return nil, err
		}
		r.folder, r.dir = folder, dir
	}
	return r.folder.Open(path.Base(name))
}

// load returns a file's version, and its content until the reader's next use. What cannot be read is [host.Unread].
func (r *reader) load(name string, stamp host.Stamp) (host.Version, []byte) {
	if stamp.Mode&fs.ModeSymlink != 0 {
		target, err := r.top.Readlink(name)
		if err != nil {
			return stamp.Unread(), nil
		}
		return host.VersionOf(stamp.Mode, []byte(target)), []byte(target)
	}
	file, err := r.open(name, stamp)
	if err != nil {
		return stamp.Unread(), nil
	}
	defer file.Close()
	buffer := bytes.NewBuffer(r.buffer[:0])
	buffer.Grow(int(stamp.Size) + bytes.MinRead)
	size, err := buffer.ReadFrom(io.LimitReader(file, host.MaxStored+1))
	r.buffer = buffer.Bytes()
	if err != nil || size > host.MaxStored {
		return stamp.Unread(), nil
	}
	content := r.buffer
	if isGitConfig(name) {
		content = git.WithoutCredentials(content)
	}
	return host.VersionOf(stamp.Mode, content), content
}

func isGitConfig(name string) bool {
	return host.GitFolderOf(name) != "" && strings.HasPrefix(path.Base(name), "config")
}

// largeFile is the size from which it pays to name a file without holding all of it in memory.
const largeFile = 128 << 10

// hash returns a regular file's version, if it can be read and still has the stamp's size.
func (r *reader) hash(name string, stamp host.Stamp) (_ host.Version, ok bool) {
	file, err := r.open(name, stamp)
	if err != nil {
		return host.Version{}, false
	}
	defer file.Close()
	r.buffer = slices.Grow(r.buffer[:0], largeFile)
	hash := host.NewBlobHash(stamp.Size)
	size, err := io.CopyBuffer(hash, io.LimitReader(file, stamp.Size+1), r.buffer[:largeFile])
	version := host.Version{Kind: host.Blob, Hash: hex.EncodeToString(hash.Sum(nil)), Mode: stamp.Mode & host.ModeBits, Size: size}
	return version, err == nil && size == stamp.Size
}
