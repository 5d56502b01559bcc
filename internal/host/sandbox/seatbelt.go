package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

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
		wrap(cmd, sandboxExec, p.seatbeltArgs()...)
		return process.RunTree(ctx, cmd, cmd.Start, p.lingering)
	}
}

// In a profile the last rule that matches wins.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow file-read* (literal "/") (subpath "/dev"))
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd") (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.SystemConfiguration.configd"))
`

// seatbeltArgs passes paths as parameters, so that no file name becomes part of the profile.
func (p *policy) seatbeltArgs() []string {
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
	if p.proxyPort != "" {
		profile += fmt.Sprintf("(allow network-outbound (remote ip \"localhost:%s\"))\n", p.proxyPort)
		profile += "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n"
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
