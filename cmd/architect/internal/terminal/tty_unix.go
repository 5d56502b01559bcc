//go:build unix

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports false for a process that the shell runs in the background, which must not draw over its prompt.
func inForeground(tty *os.File) bool {
	owner, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	mine, _ := unix.Getpgid(0) // a process can always ask about itself
	return err != nil || owner == mine
}

// hasInput reports whether a pipe holds something now. It takes nothing from it.
func hasInput(pipe *os.File) bool {
	watched := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(watched, 0)
	return err == nil && watched[0].Revents&unix.POLLIN != 0
}
