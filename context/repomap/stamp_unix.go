//go:build unix

package repomap

import (
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// stampOf returns a text that changes whenever the file's content does, or "" if it cannot promise that.
// It uses the change time, which no program can set, and waits out the coarsest clock that file systems have.
func stampOf(file fs.File) string {
	var stat unix.Stat_t
	onDisk, ok := file.(*os.File)
	if !ok || unix.Fstat(int(onDisk.Fd()), &stat) != nil || time.Since(time.Unix(stat.Ctim.Unix())) < 2*time.Second {
		return ""
	}
	return fmt.Sprintf("%x.%x.%x.%x.%x", stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}
