//go:build unix

package journal

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// readFlags keep an open from waiting on a file that has just become a pipe.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// A handle is an open folder. Looking up one name in it costs a fraction of resolving a whole path.
type handle int

func openHandle(dir string) (handle, error) { return handle(unix.AT_FDCWD).child(dir) }

func (h handle) child(name string) (handle, error) {
	for {
		fd, err := unix.Openat(int(h), name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return handle(fd), err
		}
	}
}

func (h handle) close() { _ = unix.Close(int(h)) }

func stampAt(path string) (stamp, error) { return handle(unix.AT_FDCWD).stamp(path) }

func (h handle) stamp(name string) (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstatat(int(h), name, &s, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(int(h), name, &s, unix.AT_SYMLINK_NOFOLLOW)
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
	return stamp{size: s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano(), inode: s.Ino, mode: mode}, err
}

// OtherLinks reports whether the file has more than one name.
func OtherLinks(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	s, ok := info.Sys().(*syscall.Stat_t)
	return ok && s.Nlink > 1
}

// copyOwner does what it can: only a privileged process may give a file away.
func copyOwner(file *os.File, from fs.FileInfo) {
	if owner, ok := from.Sys().(*syscall.Stat_t); ok && file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = file.Chown(-1, int(owner.Gid))
	}
}

func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "architect-journal-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
