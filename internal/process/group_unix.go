//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Isolate makes cmd start in a session of its own: it has no terminal, and [Terminate] and [Kill] reach its children.
func Isolate(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
}

// Terminate asks the group of an isolated command to end.
func Terminate(cmd *exec.Cmd) { signal(cmd, syscall.SIGTERM) }

// Pause stops a command's first process, and not its group, until it is killed.
func Pause(cmd *exec.Cmd) { _ = cmd.Process.Signal(syscall.SIGSTOP) }

// UseTerminal makes the terminal that is cmd's standard input its own, so that it gets Ctrl-C and can open /dev/tty.
func UseTerminal(cmd *exec.Cmd) {
	Isolate(cmd)
	cmd.SysProcAttr.Setctty = true
}

// Kill ends the group of an isolated command at once.
func Kill(cmd *exec.Cmd) { signal(cmd, syscall.SIGKILL) }

func signal(cmd *exec.Cmd, sig syscall.Signal) {
	if cmd.Process != nil && cmd.Process.Pid > 1 {
		_ = syscall.Kill(-cmd.Process.Pid, sig) // the group may be gone already
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Exists reports whether there is a process with this id.
func Exists(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func groupExists(leader int) bool { return syscall.Kill(-leader, 0) == nil }

// watcher reads the id of a group. If its input then ends, this process has died, and it kills that group and the
// processes that carry the mark.
const watcher = `read group || exit; read _; kill -s KILL -- "-$group"
for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s KILL "${file%/*}"; done`

// tether starts a watcher, which tie gives a command's group and untie sends away.
func tether(mark string) (tie func(group int), untie func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", watcher, "watcher", mark)
	cmd.Env, cmd.Dir = []string{"PATH=/usr/bin:/bin"}, "/"
	Isolate(cmd)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	return func(group int) { fmt.Fprintln(input, group) }, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, err
}
