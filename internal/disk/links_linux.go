package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// isFreeOfLinks reports that as much of an absolute path as exists holds no link. The kernel tells that in one call,
// where looking for ourselves takes one for each folder. It is false if the kernel cannot tell.
func isFreeOfLinks(name string) bool {
	file, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	return unix.Close(file) == nil
}
