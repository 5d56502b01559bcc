package scan

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A notifier is an inotify instance. Nothing waits on it: its events are read as a scan begins, so none is under way then.
type notifier struct {
	file int
	full atomic.Bool

	mu sync.Mutex
	// folders holds the one that each watch stirs, and more the others, as a file may have several links.
	folders map[int32]string
	more    map[int32][]string
}

// watches counts those of the whole process.
var watches atomic.Int64

// mostWatches leaves most of what the system allows to the user's editor and development server.
var mostWatches = sync.OnceValue(func() int64 {
	allowed, _ := strconv.ParseInt(textfile.FirstLine("/proc/sys/fs/inotify/max_user_watches"), 10, 64) // else none
	return allowed / 4
})

// newNotifier returns nil if there is no room for so many watches.
func newNotifier(wanted int) *notifier {
	if watches.Load()+int64(wanted) > mostWatches() {
		return nil
	}
	file, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &notifier{file: file, folders: map[int32]string{}, more: map[int32][]string{}}
}

func (n *notifier) close() {
	watches.Add(-int64(len(n.folders)))
	_ = unix.Close(n.file) // nothing was written
}

func (n *notifier) isFull() bool { return n.full.Load() }

// add reports whether each change to the file or folder will give an event. Calls may be concurrent.
func (n *notifier) add(abs, dir string, isDir bool) bool {
	if n.isFull() {
		return false
	}
	events := uint32(unix.IN_MODIFY | unix.IN_CLOSE_WRITE)
	if isDir {
		events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	}
	added, err := unix.InotifyAddWatch(n.file, abs, events|unix.IN_ATTRIB|unix.IN_MOVE_SELF|unix.IN_DELETE_SELF|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) {
		n.full.Store(true)
	}
	if err != nil {
		return disk.IsMissing(err) // its folder has had the event
	}
	n.note(int32(added), dir)
	return !isDir || isOnOwnDisk(abs)
}

func (n *notifier) note(id int32, dir string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch first := n.folders[id]; {
	case first == "":
		n.folders[id] = dir
		if watches.Add(1) > mostWatches() {
			n.full.Store(true)
		}
	case first != dir && !slices.Contains(n.more[id], dir):
		n.more[id] = append(n.more[id], dir)
	}
}

// isOnOwnDisk reports a file system that only this kernel writes to.
func isOnOwnDisk(dir string) bool {
	const zfs = 0x2fc12fc1
	var system unix.Statfs_t
	kinds := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs}
	return unix.Statfs(dir, &system) == nil && slices.Contains(kinds, uint32(system.Type))
}

// drain gives stir the folder of each event that waits, and reports whether those were all.
func (n *notifier) drain(stir func(dir string)) (complete bool) {
	const mostReads = 200 // or a busy writer could keep this going
	complete = true
	buffer := make([]byte, 16<<10)
	for range mostReads {
		size, err := unix.Read(n.file, buffer)
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:size]; len(rest) >= unix.SizeofInotifyEvent; {
			id, events, nameSize := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:]), binary.NativeEndian.Uint32(rest[12:])
			rest = rest[unix.SizeofInotifyEvent+nameSize:]
			complete = complete && events&unix.IN_Q_OVERFLOW == 0
			if n.folders[id] == "" {
				continue
			}
			stir(n.folders[id])
			for _, dir := range n.more[id] {
				stir(dir)
			}
			if events&unix.IN_IGNORED != 0 {
				delete(n.folders, id)
				delete(n.more, id)
				watches.Add(-1)
			}
		}
	}
	return false
}
