//go:build !linux

package sandbox

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/process"
)

// machineMemory returns the machine's bytes of memory on macOS, and else 0.
var machineMemory = sync.OnceValue(func() int64 {
	output, _ := exec.Command("/usr/sbin/sysctl", "-n", "hw.memsize").Output()
	total, _ := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
	return total
})

func privateDevices(int) int64 { return 0 }

// listeningPorts finds none. Commands here share the user's localhost, so no port needs forwarding.
func listeningPorts([]process.Member) []uint16 { return nil }
