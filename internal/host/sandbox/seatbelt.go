package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/process"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func (b *box) useSeatbelt() {
	b.try = func() error {
		output, err := exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w %s", err, strings.TrimSpace(string(output)))
		}
		return nil
	}
	b.launch = func(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) {
		// The shims of git, make and python3 note in this file where the real programs are. The user's own must not change.
		cmd.Env = append(cmd.Env, "xcrun_db="+filepath.Join(p.temp, "xcrun_db"))
		wrap(cmd, sandboxExec, p.seatbeltArgs(userTemp())...)
		return process.RunTree(ctx, cmd, p.starting(cmd, cmd.Start), p.lingering)
	}
}

// userTemp returns the user's own folder under /var/folders. Apple's tools use it whatever TMPDIR says.
var userTemp = sync.OnceValue(func() string {
	output, err := exec.Command("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").Output()
	if err != nil {
		return ""
	}
	return disk.RealPath(strings.TrimSpace(string(output)))
})

// In a profile the last rule that matches wins. A terminal that the command opens itself carries the extension, and
// those of the user do not. The sysctls leave out kern.procargs2, which has the variables of other processes.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/tty") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.ipc.somaxconn")
  (sysctl-name "kern.maxfiles") (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.maxproc") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.osproductversion") (sysctl-name "kern.osrelease") (sysctl-name "kern.ostype") (sysctl-name "kern.osvariant_status")
  (sysctl-name "kern.osversion") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.usrstack64") (sysctl-name "kern.version")
  (sysctl-name "sysctl.proc_cputype") (sysctl-name "sysctl.proc_translated") (sysctl-name "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
`

// seatbeltSockets lets a command use Unix sockets in a folder that it can write.
const seatbeltSockets = `(allow network-bind network-inbound (local unix-socket (subpath (param %[1]q))))
(allow network-outbound (remote unix-socket (subpath (param %[1]q))))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd") (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.SystemConfiguration.configd"))
`

// seatbeltArgs passes paths as parameters, so that no file name becomes part of the profile.
func (p *policy) seatbeltArgs(userTemp string) []string {
	var args []string
	profile := seatbeltBase
	add := func(rule, filter string, paths ...string) {
		for _, name := range paths {
			key := fmt.Sprintf("P%d", len(args)/2)
			args = append(args, "-D", key+"="+name)
			profile += fmt.Sprintf("(%s (%s (param %q)))\n", rule, filter, key)
		}
	}
	if p.network {
		profile += seatbeltNetwork
	}
	if p.localhost {
		profile += "(allow network-outbound (remote ip \"localhost:*\"))\n"
	}
	for _, port := range p.closedPorts {
		profile += fmt.Sprintf("(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
	}
	if p.proxyPort != "" {
		profile += fmt.Sprintf("(allow network-outbound (remote ip \"localhost:%s\"))\n", p.proxyPort)
		profile += "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n"
	}
	if userTemp != "" {
		// The user's other programs keep things in that folder too. So a command cannot list it, and gets only names with
		// the random ending that mktemp gives them.
		const random = "[A-Za-z0-9]"
		args = append(args, "-D", "P0="+userTemp)
		profile += `(allow file-read* file-write* (require-all (subpath (param "P0")) (regex #"/T/[^/.]+\.` +
			strings.Repeat(random, 8) + "(" + random + random + `)?(/|$)")))` + "\n"
	}
	if p.terminal != "" {
		add("allow file-read* file-write* file-ioctl", "literal", p.terminal)
	}
	for _, dir := range p.writable {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", len(args)/2, dir))
		profile += fmt.Sprintf(seatbeltSockets, fmt.Sprint("P", len(args)/2-1))
	}
	add("allow file-read*", "subpath", p.readable...)
	var inner []string
	for _, entry := range p.hidden {
		if withinAny(entry.Real, p.writable) {
			inner = append(inner, entry.Real)
		} else {
			add("deny file-read-data", "subpath", entry.Real)
		}
	}
	add("allow file-read* file-read-data file-write*", "subpath", p.writable...)
	add("deny file-write-unlink", "literal", p.anchors()...)
	add("deny file-write*", "subpath", p.readOnly...)
	add("deny file-read-data file-write*", "subpath", inner...)
	return append(args, "-p", profile, "--")
}
