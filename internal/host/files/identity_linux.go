package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func birth(dir string) int64 {
	// An overlay copies a folder of the image at the first write in it, and the copy has a new time.
	// Setting the mode that the folder has already makes that happen now.
	if info, err := os.Stat(dir); err == nil && fromImage(dir) {
		_ = os.Chmod(dir, info.Mode())
	}
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_BTIME, &s) != nil || s.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return s.Btime.Sec*1e9 + int64(s.Btime.Nsec)
}

// fromImage reports a folder on an overlay, as a container's own files are.
func fromImage(dir string) bool {
	var s unix.Statfs_t
	return unix.Statfs(dir, &s) == nil && s.Type == unix.OVERLAYFS_SUPER_MAGIC
}
