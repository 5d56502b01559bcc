package process

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// Tag marks cmd's environment, which must be set. Call sweep after it ends, to kill the descendants that left its group
// and still carry the mark. Only Linux shows them.
func Tag(cmd *exec.Cmd) (sweep func()) {
	mark := "ARCHITECT_COMMAND_" + rand.Text() + "=1"
	cmd.Env = append(cmd.Env, mark)
	return func() {
		if runtime.GOOS != "linux" || cmd.Process == nil {
			return
		}
		for range 10 { // a stray may fork while it is being looked for
			if !killMarked([]byte(mark), cmd.Process.Pid) {
				return
			}
		}
	}
}

func killMarked(mark []byte, first int) (found bool) {
	proc, err := os.Open("/proc")
	if err != nil {
		return false
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1)
	last := lastPID()
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || pid <= first && last >= first { // older than the command, unless ids have wrapped
			continue
		}
		p, err := os.FindProcess(pid) // holds the process, so that its id cannot pass to another before the kill
		if err != nil {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + name + "/environ"); bytes.Contains(env, mark) && p.Kill() == nil {
			found = true
		}
		_ = p.Release()
	}
	return found
}

func lastPID() int {
	load, _ := os.ReadFile("/proc/loadavg")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	return pid
}
