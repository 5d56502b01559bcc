//go:build unix

package walk

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const byHandle = true

// These open one name in an open folder and follow no link, so they stay inside it just as os.Root does.
const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC

func openFolder(parent int, name, fullName string) *os.File {
	fd, err := retry(func() (int, error) { return unix.Openat(parent, name, flags|unix.O_DIRECTORY, 0) })
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), fullName)
}

func openFile(parent int, name string) (io.ReadCloser, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(parent, name, flags|unix.O_NONBLOCK, 0) })
	if err != nil {
		return nil, err
	}
	return &descriptor{fd: fd}, nil
}

// A descriptor is a file without the poller registration and finalizer of an os.File.
type descriptor struct {
	fd    int
	ended bool
}

// Read spares most files the call that would only confirm their end. A file system that gives less than was asked for
// in the middle of a file gives whole pages.
func (d *descriptor) Read(p []byte) (int, error) {
	if d.ended {
		return 0, io.EOF
	}
	const page = 4096
	n, err := retry(func() (int, error) { return unix.Read(d.fd, p) })
	if n == 0 && len(p) > 0 {
		err = io.EOF
	}
	d.ended = n > 0 && n < len(p) && n%page != 0
	return max(n, 0), err
}

func (d *descriptor) Close() error { return unix.Close(d.fd) }

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
