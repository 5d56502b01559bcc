package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// holdsFor reports whether a process sees what a new sandbox with the plan would. The kernel drops a mount whose file
// is replaced, as when an editor saves .env, and keeps showing a folder that has been made anew.
func (plan mountPlan) holdsFor(processID int, sources *mountSpace) bool {
	root := fmt.Sprintf("/proc/%d/root", processID)
	for i, m := range plan.mounts {
		isCovered := i+1 < len(plan.mounts) && plan.mounts[i+1].to == m.to
		if !isCovered && !m.holdsIn(root, sources) {
			return false
		}
	}
	for _, name := range plan.covers {
		if _, isMount := identify(root+name, unix.AT_SYMLINK_NOFOLLOW); !isMount {
			return false
		}
	}
	return true
}

func (m mount) holdsIn(root string, sources *mountSpace) bool {
	if m.option == "--symlink" {
		target, _ := os.Readlink(root + m.to)
		return target == m.from
	}
	seen, isMount := identify(root+m.to, unix.AT_SYMLINK_NOFOLLOW)
	if m.from == "" {
		return isMount
	}
	wanted, _ := identify(sources.inside(m.from), 0)
	return isMount && seen == wanted
}

type fileID struct {
	major, minor uint32
	inode        uint64
}

// identify also reports whether something is mounted at the path. Linux before 5.8 never says so.
func identify(name string, flags int) (id fileID, isMount bool) {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, name, flags, unix.STATX_INO, &s) != nil {
		return fileID{}, false
	}
	return fileID{s.Dev_major, s.Dev_minor, s.Ino}, s.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
