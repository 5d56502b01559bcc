//go:build unix

package workspace

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// nonBlocking keeps an open from waiting on a file that has just become a pipe.
const nonBlocking = syscall.O_NONBLOCK

func writeDenied(name string) bool {
	const write = 2
	return errors.Is(syscall.Access(name, write), syscall.EACCES)
}

// lockFolder takes an advisory lock on the folder itself, which leaves no file behind. It goes on without one where
// the file system has none, or where another program holds it for longer than any change takes.
func lockFolder(root *os.Root) (release func()) {
	dir, err := root.Open(".")
	if err != nil {
		return func() {}
	}
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
	}
	return func() {
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_UN) // a child between fork and exec may share the descriptor
		dir.Close()
	}
}
