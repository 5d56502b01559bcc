//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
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

// restoreOnFatalSignal puts the terminal back as it is now if a signal is about to end the process at once, which
// SIGQUIT and a second request to stop do. The signal then takes its course.
func restoreOnFatalSignal(in, out *os.File) (stop func()) {
	before, err := term.GetState(int(in.Fd()))
	if err != nil {
		return func() {}
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGQUIT, unix.SIGINT, unix.SIGTERM)
	go func() {
		stopping := false
		for received := range signals {
			if received != unix.SIGQUIT && !stopping {
				stopping = true
				continue
			}
			if inForeground(in) {
				_ = term.Restore(int(in.Fd()), before) // nothing more can be done if these fail
				// A terminal that takes no output must not keep the process alive.
				time.AfterFunc(time.Second, func() { raise(received) })
				_, _ = out.WriteString(ansi.ResetModeBracketedPaste + ansi.ResetModifyOtherKeys + ansi.KittyKeyboard(0, 1) + ansi.ShowCursor + "\n")
			}
			raise(received)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// raise sends this process a signal, with the effect that it has by default.
func raise(received os.Signal) {
	signal.Reset(received)
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Signal(received) // a process may always signal itself
	}
}
