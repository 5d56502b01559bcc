// Package sandbox runs the local host's commands, with limits that the operating system enforces.
// The public package of the same name holds its settings, and docs/security.md says what each kind prevents.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/proxy"
)

// A box is a sandbox of one kind, ready to run commands.
type box struct {
	config host.Sandbox
	hosts  proxy.Hosts
	launch launcher
	// try checks that the kind really works here. It is nil if finding its programs is proof enough.
	try            func() error
	bwrap, nsenter string
}

// A launcher runs cmd under a policy, as [process.Run] does.
type launcher func(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error)

// Probe picks a sandbox and checks that it works. If none does, the error is [host.ErrNoSandbox] and says why.
func Probe(config host.Sandbox) (host.Confinement, error) {
	if _, err := process.Shell(); err != nil {
		return host.Confinement{}, err
	}
	if _, err := proxy.ParseHosts(config.Hosts...); err != nil {
		return host.Confinement{}, err
	}
	kinds, err := candidates(config.Kind)
	if err != nil {
		return host.Confinement{}, err
	}
	var reasons []string
	for i, kind := range kinds {
		config.Kind = kind
		b, err := open(config)
		if err == nil && b.try != nil {
			err = b.try()
		}
		if err == nil {
			return host.Confinement{Kind: kind, FellBack: i > 0, SharedLoopback: b.nsenter != ""}, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", kind, err))
	}
	return host.Confinement{}, fmt.Errorf("%w (%s)", host.ErrNoSandbox, strings.Join(reasons, "; "))
}

// candidates returns the kinds to try, the strongest first.
func candidates(wanted host.SandboxKind) ([]host.SandboxKind, error) {
	switch wanted {
	case "", host.Auto:
		if runtime.GOOS == "darwin" {
			return []host.SandboxKind{host.Seatbelt}, nil
		}
		return []host.SandboxKind{host.Bubblewrap, host.Landlock}, nil
	case host.Bubblewrap, host.Landlock, host.Seatbelt, host.Off:
		return []host.SandboxKind{wanted}, nil
	}
	return nil, fmt.Errorf("unknown sandbox %q: use auto, bubblewrap, landlock, sandbox-exec or off", wanted)
}

func open(config host.Sandbox) (b *box, err error) {
	b = &box{config: config}
	if b.hosts, err = proxy.ParseHosts(config.Hosts...); err != nil {
		return nil, err
	}
	switch kind := config.Kind; {
	case kind == host.Off:
		b.launch = runUnconfined
		return b, nil
	case kind == host.Seatbelt && runtime.GOOS == "darwin":
		b.useSeatbelt()
	case kind == host.Bubblewrap && runtime.GOOS == "linux":
		err = b.useBubblewrap()
	case kind == host.Landlock:
		err = b.useLandlock()
	default:
		err = errors.New("it does not exist on " + runtime.GOOS)
	}
	if err == nil && len(b.hosts) > 0 && !config.Network && b.nsenter == "" && config.Kind != host.Seatbelt {
		err = errNoHostList
	}
	return b, err
}

// A Command is a [host.Command] with all that the host adds to it.
type Command struct {
	host.Command
	// Workspace is the folder's absolute path.
	Workspace string
	Session   *Session
	// Output takes both of its streams, unless Errors is set. Input may be nil.
	Output, Errors io.Writer
	Input          io.Reader
	Refused        func(host string)
	Warn           func(message string)
	Lingering      func(code int)
	Listening      func(ports []uint16)
	Proxy          func(client net.Conn)
	// Checkouts returns the folders in the workspace that may have a .git now.
	Checkouts func() []string
	// LeaveNote keeps a note for [CleanAfterKill] until it is withdrawn.
	LeaveNote func(note []byte) (withdraw func(), err error)

	// open holds the paths that [Command.OpenMade] has freed of their rules.
	open []string
}

// Run runs a command, whose Sandbox has a kind that [Probe] returned, and whose Access and BaseEnv are set.
func Run(ctx context.Context, command Command) (int, error) {
	b, err := open(*command.Sandbox)
	if err != nil {
		return -1, err
	}
	cmd, err := Program(command.Command)
	if err != nil {
		return -1, err
	}
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	p, err := b.plan(ctx, cmd.Path, command)
	if err != nil {
		return -1, err
	}
	if command.Proxy != nil {
		if err := b.connectThrough(ctx, p, command); err != nil {
			return -1, err
		}
	}
	cmd.Dir, cmd.Env = cmp.Or(command.Dir, command.Workspace), p.env
	if command.Outlives == host.TheHost && b.config.Kind == host.Off && !command.Terminal {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Input, command.Output, command.Errors
		return runOutliving(ctx, cmd, command.Lingering)
	}
	return b.supervise(ctx, cmd, p, command)
}

// Program returns the program and arguments of a command.
func Program(command host.Command) (*exec.Cmd, error) {
	if command.Line == "" && len(command.Args) > 0 {
		cmd := exec.Command(command.Args[0], command.Args[1:]...)
		return cmd, cmd.Err
	}
	shell, err := process.Shell()
	return exec.Command(shell, "-c", "--", command.Line), err
}

func runUnconfined(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) {
	return process.RunTree(ctx, cmd, p.starting(cmd, cmd.Start), p.lingering)
}

// wrap makes cmd the last arguments of another program.
func wrap(cmd *exec.Cmd, program string, args ...string) {
	cmd.Args = append(append([]string{program}, args...), append([]string{cmd.Path}, cmd.Args[1:]...)...)
	cmd.Path = program
}
