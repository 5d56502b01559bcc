package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/architect-sdk/architect/guard/sandbox/internal/proxy"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Kind names a way to confine commands.
type Kind string

// The kinds of sandbox.
const (
	Auto       Kind = "auto" // the strongest that works here
	Bubblewrap Kind = "bubblewrap"
	Landlock   Kind = "landlock"
	Seatbelt   Kind = "sandbox-exec" // macOS
	Off        Kind = "off"          // no confinement
)

// ErrUnavailable means that the sandbox asked for does not work on this machine.
var ErrUnavailable = errors.New("no sandbox is available for commands")

// Config holds the settings of a [Sandbox]. The zero Config is the strictest.
type Config struct {
	// Kind is [Auto] if empty.
	Kind Kind
	// Network lets commands reach the whole network, this machine's own services too.
	Network bool
	// Hosts lists what commands may reach without Network, through an HTTP proxy: "example.com", "example.com:8080",
	// "*.example.com" or [Registries]. A private address is refused unless the address itself is listed.
	Hosts []string
	// Readable lists more files and folders that commands may read. Those that do not exist are ignored.
	Readable []string
	// Writable lists more files and folders that commands may change. Those that do not exist are ignored.
	Writable []string
	// ReadOnly lists files and folders that commands may not change, though they lie in a writable folder.
	ReadOnly []string
	// Private lists more files and folders that commands may not read.
	Private []string
	// CacheDir holds a folder of build caches for each workspace. If empty, it is in the user's cache folder.
	CacheDir string
}

// A Sandbox runs commands. It holds no run state, so it serves many workspaces at once.
type Sandbox struct {
	config   Config
	shell    string
	run      launcher
	hosts    proxy.Hosts
	fellBack bool // Landlock was not asked for, but is all that works

	bwrap, nsenter string
}

// A launcher runs cmd under a policy, as [process.Run] does.
type launcher func(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error)

// A Command is a shell command that is ready to run.
type Command struct {
	Line string
	// Dir is the absolute path of the folder that it starts in.
	Dir string
	// Env holds the variables that the command needs wherever it runs, as NAME=value pairs.
	Env []string
	// HostEnv is this process's environment without its secrets. A runner on this machine puts it before Env.
	// One that runs commands in a container or elsewhere leaves it out.
	HostEnv []string
	// Access lists what the command must not read or change. A [Sandbox] works it out itself if it is nil.
	Access *workspace.Access
	// Output takes both of its streams.
	Output io.Writer
	// Input is its standard input. If nil, it reads nothing.
	Input *os.File

	// Plain promises that it runs only the system's file utilities, such as cat, and leaves nothing running.
	// One sandbox can then serve several such commands, which is much faster.
	Plain bool
	// Session is what it shares with other commands. If nil, it shares nothing.
	Session *Session
	// Hosts and Writable add to the settings in [Config], for this command only.
	Hosts, Writable []string
	// Refused, if set, is told of each host that the command may not reach and asks for. Calls may be concurrent.
	Refused func(host string)
	// Lingering, if set, lets the processes that the command started outlive its shell. If any does, Lingering is
	// given the shell's exit code, and Run goes on until they have all ended.
	Lingering func(code int)
}

// New picks a sandbox and checks that it works. If none does, the error is [ErrUnavailable] and says why.
func New(config Config) (*Sandbox, error) {
	shell, err := process.Shell()
	if err != nil {
		return nil, err
	}
	hosts, err := proxy.ParseHosts(config.Hosts...)
	if err != nil {
		return nil, err
	}
	kinds := []Kind{config.Kind}
	switch config.Kind {
	case "", Auto:
		if kinds = []Kind{Bubblewrap, Landlock}; runtime.GOOS == "darwin" {
			kinds = []Kind{Seatbelt}
		}
	case Bubblewrap, Landlock, Seatbelt, Off:
	default:
		return nil, fmt.Errorf("unknown sandbox %q: use auto, bubblewrap, landlock, sandbox-exec or off", config.Kind)
	}
	var reasons []string
	for i, kind := range kinds {
		s := &Sandbox{config: config, shell: shell, hosts: hosts, fellBack: i > 0}
		s.config.Kind = kind
		if s.run, err = s.open(); err == nil && len(hosts) > 0 && !config.Network && !s.filtersHosts() && kind != Off {
			err = errNoHostList
		}
		if err == nil {
			return s, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", kind, err))
	}
	return nil, fmt.Errorf("%w (%s)", ErrUnavailable, strings.Join(reasons, "; "))
}

func (s *Sandbox) open() (launcher, error) {
	switch kind := s.Kind(); {
	case kind == Off:
		return runUnconfined, nil
	case kind == Seatbelt && runtime.GOOS == "darwin":
		return openSeatbelt()
	case kind == Bubblewrap && runtime.GOOS == "linux":
		return s.openBubblewrap()
	case kind == Landlock:
		return openLandlock()
	}
	return nil, errors.New("it does not exist on " + runtime.GOOS)
}

func (s *Sandbox) filtersHosts() bool { return s.nsenter != "" || s.Kind() == Seatbelt }

// Kind returns the sandbox in use, never [Auto].
func (s *Sandbox) Kind() Kind { return s.config.Kind }

// HidesFiles reports whether the sandbox can hide or protect single files inside the workspace.
func (s *Sandbox) HidesFiles() bool { return s.Kind() == Bubblewrap || s.Kind() == Seatbelt }

// Run runs a command for the workspace and guardrails in ctx, with no terminal. It returns the shell's exit
// code, and leaves no process behind. If ctx ends first, so does the command, and the error is ctx's.
func (s *Sandbox) Run(ctx context.Context, command Command) (int, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return -1, errors.New("commands need a workspace: bind one with workspace.With")
	}
	if command.Access == nil {
		var err error
		if command.Access, err = ws.Access(ctx); err != nil {
			return -1, err
		}
	}
	if command.Session == nil {
		var err error
		if command.Session, err = NewSession(); err != nil {
			return -1, err
		}
		defer command.Session.Close()
	}
	support, err := os.MkdirTemp(command.Session.dir, "command")
	if err != nil {
		return -1, fmt.Errorf("making the command's temporary folder: %w", err)
	}
	p := &policy{}
	defer func() {
		if p == nil || !p.supportInUse {
			disk.RemoveAll(support)
		}
	}()
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	p, err = s.plan(ctx, ws.Dir(), support, command)
	if err != nil {
		return -1, err
	}
	cmd := &exec.Cmd{Path: s.shell, Args: []string{s.shell, "-c", "--", command.Line}, Dir: cmp.Or(command.Dir, ws.Dir()), Env: p.env, Stdout: command.Output}
	if command.Input != nil {
		cmd.Stdin = command.Input
	}
	if s.Kind() == Off {
		return s.run(ctx, cmd, p)
	}
	return s.runAndRestore(ctx, cmd, p, command)
}

func runUnconfined(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) {
	return process.RunTree(ctx, cmd, cmd.Start, p.lingering)
}

// wrap makes cmd the last arguments of another program.
func wrap(cmd *exec.Cmd, program string, args ...string) {
	cmd.Path, cmd.Args = program, append(append([]string{program}, args...), cmd.Args...)
}
