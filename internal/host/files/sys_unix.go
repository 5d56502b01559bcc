//go:build unix

package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/host"
)

// readFlags keep an open from waiting on a file that has just become a pipe.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// A Handle is an open folder. Looking up one name in it costs a fraction of resolving a whole path.
type Handle int

const currentFolder = Handle(unix.AT_FDCWD)

// OpenHandle opens the folder at an absolute path.
func OpenHandle(dir string) (Handle, error) { return currentFolder.Child(dir) }

// StampAt returns the stamp of an absolute path.
func StampAt(name string) (host.Stamp, error) { return currentFolder.Stamp(name) }

// Child opens one of the folder's folders.
func (h Handle) Child(name string) (Handle, error) {
	fd, err := h.open(name, unix.O_DIRECTORY)
	return Handle(fd), err
}

// Open opens one of the folder's files.
func (h Handle) Open(name string) (io.ReadCloser, error) {
	fd, err := h.open(name, unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

func (h Handle) open(name string, flags int) (int, error) {
	return retry(func() (int, error) {
		return unix.Openat(int(h), name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
}

// Close closes the folder.
func (h Handle) Close() { _ = unix.Close(int(h)) }

func (h Handle) readDir() ([]fs.DirEntry, error) {
	own, err := h.Child(".") // an os.File closes its descriptor
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(own), ".")
	defer folder.Close()
	return folder.ReadDir(-1)
}

// Stamp returns the stamp of one of the folder's entries.
func (h Handle) Stamp(name string) (host.Stamp, error) {
	var s unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(int(h), name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	if err != nil {
		return host.Stamp{}, err
	}
	mode := fs.FileMode(s.Mode) & fs.ModePerm
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink | fs.ModePerm
	default:
		mode |= fs.ModeIrregular
	}
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if s.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	return host.Stamp{Size: s.Size, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), Inode: s.Ino, Mode: mode}, nil
}

// A descriptor is a file without the poller registration and finalizer of an os.File, which would double a search's time.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(d), p) })
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func retry(call func() (int, error)) (int, error) {
	for {
		n, err := call()
		if !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// OtherLinks reports whether a file has more than one name.
func (r Root) OtherLinks(name string) bool {
	info, err := r.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	s, ok := info.Sys().(*syscall.Stat_t)
	return ok && s.Nlink > 1
}

// WriteDenied reports a file that this user may not write, which a rename would replace all the same.
func (r Root) WriteDenied(name string) bool {
	return errors.Is(unix.Access(r.Abs(name), unix.W_OK), unix.EACCES)
}

// copyOwner does what it can: only a privileged process may give a file away.
func copyOwner(file *os.File, from fs.FileInfo) {
	owner, ok := from.Sys().(*syscall.Stat_t)
	if ok && file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = file.Chown(-1, int(owner.Gid))
	}
}

// Nameless returns a temporary file that is gone when it is closed, or when the process is killed.
func Nameless() (*os.File, error) {
	file, err := os.CreateTemp("", "architect-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
