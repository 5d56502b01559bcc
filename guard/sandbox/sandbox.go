package sandbox

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/proxy"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Kind names a way to confine commands.
type Kind = host.SandboxKind

// The kinds of sandbox.
const (
	Auto       Kind = "auto" // the strongest that works here
	Bubblewrap Kind = "bubblewrap"
	Landlock   Kind = "landlock"
	Seatbelt   Kind = "sandbox-exec" // macOS
	Off        Kind = "off"          // no confinement
)

// ErrUnavailable means that the sandbox asked for does not work on this machine.
var ErrUnavailable = host.ErrNoSandbox

// Registries is the entry of [Config].Hosts that stands for the usual package registries.
const Registries = proxy.Registries

// CheckHosts reports an entry that [Config].Hosts would not take.
func CheckHosts(hosts ...string) error {
	_, err := proxy.ParseHosts(hosts...)
	return err
}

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
	// CacheDir holds each workspace's private home and build caches. If empty, it is in the user's cache folder.
	CacheDir string
	// MaxMemoryMB ends a command whose processes together have more memory in use. If zero, it is three quarters of
	// the memory of the machine or its container. If negative, there is no limit.
	MaxMemoryMB int
	// MaxProcesses ends a command that has more processes at once, or ten times as many threads. It is 2,000 if zero.
	// If negative, there is no limit.
	MaxProcesses int
}

// A Sandbox runs commands. It holds no run state, so it serves many workspaces at once.
type Sandbox work.Sandbox

func (s *Sandbox) inner() *work.Sandbox { return (*work.Sandbox)(s) }

// A Command is a shell command that is ready to run.
type Command struct {
	Line string
	// Dir is the absolute path of the folder that it starts in.
	Dir string
	// Env holds the variables that the command needs wherever it runs, as NAME=value pairs.
	Env []string
	// HostEnv is the environment of the workspace's machine, without its secrets. Put it before Env.
	// A [Sandbox] works it out itself if it is nil, and then also passes the variables that PassEnv names.
	HostEnv, PassEnv []string
	// Access lists what the command must not read or change. A [Sandbox] works it out itself if it is nil.
	Access *workspace.Access
	// ReadOnly says that it must not be able to write in the workspace or its repository.
	ReadOnly bool
	// Output takes both of its streams.
	Output io.Writer
	// Input is its standard input. If nil, it reads nothing.
	Input *os.File
	// Series is the same for the commands that share a temporary folder and a localhost. If empty, it shares nothing.
	Series string
	// Hosts and Writable add to the settings in [Config], for this command only.
	Hosts, Writable []string
	// Refused, if set, is told of each host that the command may not reach and asks for. Calls may be concurrent.
	Refused func(host string)
	// Lingering, if set, lets the processes that the command started outlive its shell. If any does, Lingering is
	// given the shell's exit code, and Run goes on until they have all ended.
	Lingering func(code int)
	// Listening, if set, is given the TCP ports that the command listens on, each time that they change.
	// A [Sandbox] calls it only if this machine's own localhost does not have them.
	Listening func(ports []uint16)
	// Terminal gives it a terminal, for its input and its output.
	Terminal bool
	// Detached lets it go on after this process has ended. That works only with the kind [Off].
	Detached bool
}

// New picks a sandbox and checks that it works. If none does, the error is [ErrUnavailable] and says why.
func New(config Config) (*Sandbox, error) {
	settings := host.Sandbox(config)
	here, err := local.Probe(settings)
	if err != nil {
		return nil, err
	}
	return (*Sandbox)(work.ProbedSandbox(settings, here)), nil
}

// ForRemote is [New] for a program whose workspaces are on other machines, and which may have no sandbox itself.
// It checks each machine when a run first uses it.
func ForRemote(config Config) (*Sandbox, error) {
	return (*Sandbox)(work.UnprobedSandbox(host.Sandbox(config))), CheckHosts(config.Hosts...)
}

// Kind returns the sandbox in use on this machine. It is [Auto] only after [ForRemote].
func (s *Sandbox) Kind() Kind { return s.inner().Kind() }

// Run runs a command for the workspace and guardrails in ctx. It returns the shell's exit
// code, and leaves no process behind. If ctx ends first, so does the command, and the error is ctx's.
func (s *Sandbox) Run(ctx context.Context, command Command) (int, error) {
	ws := work.From(ctx)
	if ws == nil {
		return -1, errors.New("commands need a workspace: bind one with workspace.With")
	}
	confinement, err := s.inner().Confinement(ctx)
	if err != nil {
		return -1, err
	}
	settings := *s.inner().Settings()
	settings.Kind = confinement.Kind
	order := host.Command{
		Line: command.Line, Dir: command.Dir, Env: command.Env, BaseEnv: command.HostEnv, PassEnv: command.PassEnv,
		Sandbox: &settings, Access: command.Access, ReadOnly: command.ReadOnly, Hosts: command.Hosts, Writable: command.Writable,
		Series: host.Series(command.Series), SoleWorkOf: ws.SoleWorkOf(ctx), Terminal: command.Terminal,
	}
	if command.Detached {
		order.Outlives = host.TheHost
	}
	if command.Access == nil {
		if order.Limits, err = ws.Limits(ctx); err != nil {
			return -1, err
		}
	}
	streams := host.Streams{Output: command.Output, Input: command.Input, Refused: command.Refused, Lingering: command.Lingering}
	streams.Warn = runinfo.WarnFrom(ctx)
	if !ws.Info().Local || confinement.SharedLoopback && !settings.Network {
		streams.Listening = command.Listening
	}
	return ws.Host().Run(ctx, ws.Rules(ctx), order, streams)
}
