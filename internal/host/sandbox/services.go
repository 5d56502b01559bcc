package sandbox

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// services knows the ports of the machine's own services. On macOS commands have no loopback of their own, and their
// tests need one. So they get the machine's, without those ports.
type services struct {
	mu       sync.Mutex
	commands int // that are running
	ports    []uint16
}

// closedTo returns the ports that a command which runs until ctx ends must not reach. Listing gives netstat's table.
func (s *services) closedTo(ctx context.Context, listing func(context.Context) (string, error)) ([]uint16, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	table, err := listing(ctx)
	if err != nil {
		return nil, err
	}
	ports := servedPorts(table)
	if s.commands > 0 { // a new port may be a job's, which later commands are meant to reach
		ports = slices.DeleteFunc(ports, func(port uint16) bool { return !slices.Contains(s.ports, port) })
	} else {
		s.ports = slices.Clone(ports)
	}
	s.commands++
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.commands--
	})
	return ports, nil
}

func netstat(ctx context.Context) (string, error) {
	table, err := exec.CommandContext(ctx, "/usr/sbin/netstat", "-an").Output()
	return string(table), err
}

// servedPorts reads lines such as "tcp4 0 0 127.0.0.1.5432 *.* LISTEN". A socket with no other end is one that serves.
func servedPorts(table string) (ports []uint16) {
	const kind, local, remote = 0, 3, 4
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) <= remote || fields[remote] != "*.*" || !strings.HasPrefix(fields[kind], "tcp") && !strings.HasPrefix(fields[kind], "udp") {
			continue
		}
		port, err := strconv.ParseUint(fields[local][strings.LastIndexByte(fields[local], '.')+1:], 10, 16)
		if err == nil && port != 0 {
			ports = append(ports, uint16(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
