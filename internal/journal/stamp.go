package journal

import (
	"fmt"
	"io/fs"
	"time"
)

// A stamp is what the file system says of a file. The change time is in it because no program can set that.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
	mode                    fs.FileMode
}

// settled reports whether any change after now will show in the stamp. File systems count time in steps, and a second
// write within the same step leaves no trace.
func (s stamp) settled(now time.Time) bool {
	step := 20 * time.Millisecond
	if s.changed%int64(10*time.Millisecond) == 0 { // it looks like one that counts in seconds
		step = 2 * time.Second
	}
	return now.UnixNano()-s.changed > int64(step)
}

func (s stamp) unstored() Version {
	return Version{ID: fmt.Sprintf("%s%x.%x.%x-%x", unstoredPrefix, s.size, uint64(s.modified), s.inode, uint64(s.changed)), Mode: s.mode, Size: s.size}
}

// recorded reports whether the journal knows this kind of file. Pipes, sockets and devices hold nothing to bring back.
func (s stamp) recorded() bool { return s.mode.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 }
