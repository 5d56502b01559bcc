package process

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Family is a command and all that it has started: its descendants, its group, and on Linux what carries its [Tag].
// It is not safe for concurrent use.
type Family struct {
	leader int
	mark   string
	// known says of each process that was there at the last look whether it belongs. Each is judged only once.
	known map[int]bool
}

// A Member is one living process.
type Member struct {
	ID, Threads int
	// Memory is the bytes that it has in use. Pages that it shares with other processes count in full.
	Memory int64

	parent, group int
}

// FamilyOf returns the family of a command that has been started.
func FamilyOf(cmd *exec.Cmd) *Family {
	f := &Family{leader: cmd.Process.Pid}
	for _, pair := range cmd.Env {
		if strings.HasPrefix(pair, markPrefix) {
			f.mark = pair
		}
	}
	return f
}

// Members lists the family as it is now. On Windows it finds nothing.
func (f *Family) Members() (members []Member) {
	ids, describe := listProcesses()
	known := make(map[int]bool, len(ids))
	var belongs func(id int) bool
	belongs = func(id int) bool {
		if verdict, judged := known[id]; judged {
			return verdict
		}
		known[id] = false
		was, seen := f.known[id]
		if seen && !was {
			return false
		}
		m, alive := describe(id)
		if alive && (was || id == f.leader || m.group == f.leader || belongs(m.parent) || f.marks(id)) {
			known[id], members = true, append(members, m)
		}
		return known[id]
	}
	for _, id := range ids {
		belongs(id)
	}
	f.known = known
	return members
}

func (f *Family) marks(id int) bool {
	return f.mark != "" && bytes.Contains(readProc(id, "environ"), []byte(f.mark))
}

// Signal sends a signal to a member, which may have ended.
func (m Member) Signal(signal os.Signal) {
	if p, err := os.FindProcess(m.ID); err == nil {
		_ = p.Signal(signal)
		_ = p.Release()
	}
}

// Share is like Memory, but leaves out mapped files, which the system can drop, and divides each shared page among its
// users. It takes much longer to find out. Mapped is the part that is shared memory, such as a file in /dev/shm.
func (m Member) Share() (own, mapped int64) {
	if runtime.GOOS != "linux" {
		return m.Memory, 0
	}
	rollup := string(readProc(m.ID, "smaps_rollup"))
	if !strings.Contains(rollup, "Pss_Anon:") { // the process forbids this look, or has just ended and holds nothing
		now, _ := describeFromProc(m.ID)
		return now.Memory, 0
	}
	return (field(rollup, "Pss_Anon") + field(rollup, "SwapPss")) << 10, field(rollup, "Pss_Shmem") << 10
}

// listProcesses returns the ids of all processes, and a function that describes one unless it has ended.
func listProcesses() (ids []int, describe func(id int) (Member, bool)) {
	if runtime.GOOS != "linux" {
		return listWithPS()
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1) // it returns what it could read
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, describeFromProc
}

func describeFromProc(id int) (Member, bool) {
	status := string(readProc(id, "status"))
	m := Member{ID: id, Threads: int(field(status, "Threads")), parent: int(field(status, "PPid")), group: int(field(status, "NSpgid"))}
	m.Memory = (field(status, "RssAnon") + field(status, "RssShmem") + field(status, "VmSwap")) << 10
	ended := status == "" || strings.Contains(status, "\nState:\tZ") && m.Threads <= 1
	return m, !ended
}

func readProc(id int, name string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/" + name) // it may have ended
	return content
}

// field returns the first number on a line such as "Threads: 4", or 0.
func field(text, name string) int64 {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	rest = strings.TrimLeft(rest, " \t")
	number, _ := strconv.ParseInt(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))], 10, 64)
	return number
}

func listWithPS() (ids []int, describe func(id int) (Member, bool)) {
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,rss=").Output() // Windows has none
	all := map[int]Member{}
	for line := range strings.Lines(string(listing)) {
		var numbers []int
		for word := range strings.FieldsSeq(line) {
			number, _ := strconv.Atoi(word)
			numbers = append(numbers, number)
		}
		if len(numbers) == 4 {
			ids = append(ids, numbers[0])
			all[numbers[0]] = Member{ID: numbers[0], Threads: 1, parent: numbers[1], group: numbers[2], Memory: int64(numbers[3]) << 10}
		}
	}
	return ids, func(id int) (Member, bool) { return all[id], slices.Contains(ids, id) }
}
