package sandbox

import (
	"bufio"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/textfile"
)

// machineMemory returns the bytes that this process and its children may use: the machine's, or its container's.
var machineMemory = sync.OnceValue(func() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	total := int64(info.Totalram) * int64(info.Unit)
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it, there is no lower limit
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		pattern, known := map[string]string{"": "/sys/fs/cgroup%s/memory.max", "memory": "/sys/fs/cgroup/memory%s/memory.limit_in_bytes"}[controllers]
		for ; known && path.IsAbs(group); group = path.Dir(group) {
			if limit, err := strconv.ParseInt(textfile.FirstLine(fmt.Sprintf(pattern, group)), 10, 64); err == nil {
				total = min(total, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return total
})

// privateDevices returns the bytes in the /dev of a process under bubblewrap. Its /dev/shm holds files in memory.
func privateDevices(id int) int64 {
	dir := fmt.Sprintf("/proc/%d/root/dev", id)
	var ours, theirs unix.Stat_t
	var usage unix.Statfs_t
	if unix.Stat("/dev", &ours) != nil || unix.Stat(dir, &theirs) != nil || ours.Dev == theirs.Dev || unix.Statfs(dir, &usage) != nil {
		return 0
	}
	return int64(usage.Blocks-usage.Bfree) * int64(usage.Bsize) //nolint:unconvert // its type differs between processors
}

// listeningPorts returns the TCP ports on which some of the processes listen, sorted.
func listeningPorts(members []process.Member) (ports []uint16) {
	sockets, owner := map[string]bool{}, 0
	for _, member := range members {
		dir := fmt.Sprintf("/proc/%d/fd/", member.ID)
		entries, _ := os.ReadDir(dir) // it may have ended
		for _, entry := range entries {
			target, _ := os.Readlink(dir + entry.Name())
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				sockets[strings.TrimSuffix(inode, "]")], owner = true, member.ID
			}
		}
	}
	if len(sockets) == 0 {
		return nil
	}
	for _, table := range []string{"tcp", "tcp6"} {
		ports = append(ports, listenersIn(fmt.Sprintf("/proc/%d/net/%s", owner, table), sockets)...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// listenersIn reads one of the kernel's tables of sockets, which has those that listen first.
func listenersIn(table string, sockets map[string]bool) (ports []uint16) {
	const address, state, inode, listens = 1, 3, 9, "0A"
	file, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Scan() // the heading
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) <= inode || fields[state] != listens {
			break
		}
		_, hex, _ := strings.Cut(fields[address], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil && sockets[fields[inode]] {
			ports = append(ports, uint16(port))
		}
	}
	return ports
}
