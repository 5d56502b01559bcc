package process

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

// Tag marks cmd's environment, which must be set. Call sweep after it ends, to kill the descendants that left its group
// and still carry the mark. Only Linux shows them.
func Tag(cmd *exec.Cmd) (sweep func()) { return tag(cmd).sweep }

const markPrefix = "ARCHITECT_COMMAND_"

// A tree is a command and all that it starts.
type tree struct {
	cmd  *exec.Cmd
	mark string
}

func tag(cmd *exec.Cmd) tree {
	t := tree{cmd, markPrefix + rand.Text() + "=1"}
	cmd.Env = append(cmd.Env, t.mark)
	return t
}

func (t tree) sweep() {
	for range 10 { // a stray may fork while it is being looked for
		if !t.each(func(p *os.Process) bool { return p.Kill() == nil }) {
			return
		}
	}
}

// each visits the living processes that carry the mark or are in the command's group, and reports whether any visit
// returned true.
func (t tree) each(visit func(*os.Process) bool) (found bool) {
	if runtime.GOOS != "linux" || t.cmd.Process == nil {
		return false
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return false
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1)
	first, last := t.cmd.Process.Pid, lastPID()
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || pid <= first && last >= first { // older than the command, unless ids have wrapped
			continue
		}
		p, err := os.FindProcess(pid) // holds the process, so that its id cannot pass to another before the kill
		if err != nil {
			continue
		}
		if t.has(name) && visit(p) {
			found = true
		}
		_ = p.Release()
	}
	return found
}

func (t tree) has(pid string) bool {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // state, parent, group
	if len(fields) < 3 || fields[0][0] == 'Z' {
		return false
	}
	if string(fields[2]) == strconv.Itoa(t.cmd.Process.Pid) {
		return true
	}
	env, err := os.ReadFile("/proc/" + pid + "/environ")
	// A process that has just left the group shows no variables while it starts its next program.
	for tries := 0; err == nil && len(env) == 0 && string(fields[2]) == pid && tries < 10; tries++ {
		time.Sleep(5 * time.Millisecond)
		env, err = os.ReadFile("/proc/" + pid + "/environ")
	}
	return bytes.Contains(env, []byte(t.mark))
}

func lastPID() int {
	load, _ := os.ReadFile("/proc/loadavg")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	return pid
}
