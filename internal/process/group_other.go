//go:build !unix

package process

import (
	"os"
	"os/exec"
	"strconv"
)

// Isolate does nothing here: [Kill] follows the process tree instead.
func Isolate(*exec.Cmd) {}

// Terminate is [Kill], as there is no signal to ask with.
func Terminate(cmd *exec.Cmd) { Kill(cmd) }

// Pause does nothing here.
func Pause(*exec.Cmd) {}

// UseTerminal does nothing here.
func UseTerminal(*exec.Cmd) {}

// Kill ends a command that is still running, and its children.
func Kill(cmd *exec.Cmd) {
	// Once the process has been waited for, its id may be another's.
	if cmd.Process == nil || cmd.Process.WithHandle(func(uintptr) {}) != nil {
		return
	}
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() // it may be gone already
	_ = cmd.Process.Kill()
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// Exists reports whether there is a process with this id.
func Exists(pid int) bool {
	p, err := os.FindProcess(pid)
	return err == nil && p.Release() == nil
}

// There are no groups here, so what outlives a command is not found, and nothing ends it if this process is killed.
func groupExists(int) bool { return false }

func tether(string) (tie func(int), untie func(), err error) { return func(int) {}, func() {}, nil }
