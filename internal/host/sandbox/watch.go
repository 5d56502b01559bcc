package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/process"
)

const (
	defaultProcesses = 2000
	// threadsEach is how many threads a command may have for each process that it may have. Both use up process ids.
	threadsEach = 10

	// The watch looks more often as a command nears its limit, so that it cannot get far past it between two looks.
	shortestPause, longestPause = 10 * time.Millisecond, 100 * time.Millisecond
	fastestGrowth               = 8 << 20 // bytes in a millisecond
)

// A watch looks at a running command. It ends one that breaks a limit, and reports the ports that it listens on.
//
// A limit of the kernel's would do without the looks. But rlimits count address space, of which Go, Java and Node
// reserve far more than they use, and most users may not make a cgroup.
type watch struct {
	*supervisor
	maxMemory    int64 // bytes; negative for none
	maxProcesses int   // the same

	stopping chan struct{}
	running  sync.WaitGroup
	breach   string

	looking sync.Mutex
	family  *process.Family
	ports   []uint16
}

func (b *box) newWatch(s *supervisor) *watch {
	return &watch{
		supervisor: s, stopping: make(chan struct{}),
		maxMemory:    cmp.Or(int64(b.config.MaxMemoryMB)<<20, machineMemory()/4*3, -1),
		maxProcesses: cmp.Or(b.config.MaxProcesses, defaultProcesses),
	}
}

func (w *watch) start(cmd *exec.Cmd) {
	w.family = process.FamilyOf(cmd)
	// If the machine still runs out of memory, Linux ends the command and not the program that runs the agent.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid), []byte("1000"), 0)
	if w.command.Listening != nil {
		w.command.Session.servers.Store(w, true)
	}
	w.running.Go(func() {
		for pause := w.pauseAt(0); w.breach == ""; pause = w.look(cmd) {
			select {
			case <-w.stopping:
				return
			case <-time.After(pause):
			}
		}
	})
}

// stop returns why the watch ended the command, or "".
func (w *watch) stop() string {
	close(w.stopping)
	w.running.Wait()
	w.command.Session.servers.Delete(w)
	w.looking.Lock()
	defer w.looking.Unlock()
	w.family = nil
	return w.breach
}

func (w *watch) pauseAt(memory int64) time.Duration {
	if w.maxMemory < 0 {
		return longestPause
	}
	return min(max(time.Duration((w.maxMemory-memory)/fastestGrowth)*time.Millisecond, shortestPause), longestPause)
}

// look returns how long to wait until the next one.
func (w *watch) look(cmd *exec.Cmd) time.Duration {
	w.looking.Lock()
	defer w.looking.Unlock()
	began := time.Now()
	members := w.family.Members()
	memory := w.memoryOf(members)
	w.breach = w.judge(members, memory)
	if w.breach != "" {
		process.Kill(cmd)
		for _, member := range members {
			member.Signal(os.Kill)
		}
		return 0
	}
	w.tellPorts(members)
	if w.git != nil {
		w.git.keepCovered()
		w.git.patrol()
	}
	return max(w.pauseAt(memory), min(4*time.Since(began), time.Second)) // looking must not take the command's processor
}

func (w *watch) memoryOf(members []process.Member) (total int64) {
	var inFiles int64
	if w.policy.home != nil && len(members) > 0 {
		inFiles = privateDevices(members[len(members)-1].ID)
	}
	for _, member := range members {
		total += member.Memory
	}
	if w.maxMemory < 0 || total+inFiles <= w.maxMemory {
		return total + inFiles
	}
	// Forked workers share most of their pages. If some end during a count, the same pages count again for the others.
	shares := sharesOf(members, inFiles)
	if shares > w.maxMemory {
		shares = min(shares, sharesOf(members, inFiles))
	}
	return shares
}

func sharesOf(members []process.Member, inFiles int64) int64 {
	var own, mapped int64
	for _, member := range members {
		moreOwn, moreMapped := member.Share()
		own, mapped = own+moreOwn, mapped+moreMapped
	}
	return own + max(mapped, inFiles)
}

func (w *watch) judge(members []process.Member, memory int64) (breach string) {
	const advice = "Look for a runaway loop, or do less at once. Only the user can raise"
	threads := 0
	for _, member := range members {
		threads += member.Threads
	}
	switch {
	case w.maxMemory > 0 && memory > w.maxMemory:
		return fmt.Sprintf("The sandbox ended the command, as it used more than %d MB of memory. %s commands.max_memory_mb", w.maxMemory>>20, advice)
	case w.maxProcesses > 0 && len(members) > w.maxProcesses:
		return fmt.Sprintf("The sandbox ended the command, as it had more than %d processes. %s commands.max_processes", w.maxProcesses, advice)
	case w.maxProcesses > 0 && threads/threadsEach > w.maxProcesses:
		return fmt.Sprintf("The sandbox ended the command, as it had more than %d threads. %s commands.max_processes", w.maxProcesses*threadsEach, advice)
	case w.restorer != nil && w.restorer.redirectsGit():
		return "The sandbox ended the command, as it made a file that would send the user's git to another folder"
	}
	return ""
}

func (w *watch) tellPorts(members []process.Member) {
	if w.command.Listening == nil {
		return
	}
	if ports := listeningPorts(members); !slices.Equal(ports, w.ports) {
		w.ports = ports
		w.command.Listening(slices.Clone(ports))
	}
}

// reportPorts looks now at the ports of the session's jobs. A command that has just ended may have waited for one, and
// the next tool expects to reach it.
func (s *Session) reportPorts() {
	for key := range s.servers.Range {
		w, _ := key.(*watch)
		w.looking.Lock()
		if w.family != nil {
			w.tellPorts(w.family.Members())
		}
		w.looking.Unlock()
	}
}
