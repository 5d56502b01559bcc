// Package sandbox runs shell commands under the operating system's confinement. A command may write only in the
// workspace, a private temporary folder and build caches. It cannot read credential folders or reach the network.
// The calling process is never confined.
//
// The kinds differ in what else they stop: see docs/security.md.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
	// Network lets commands reach the network.
	Network bool
	// Writable lists more files and folders that commands may change. Those that do not exist are ignored.
	Writable []string
	// ReadOnly lists files and folders that commands may not change, though they lie in a writable folder.
	ReadOnly []string
	// Private lists more files and folders that commands may not read.
	Private []string
}

// A Sandbox runs commands. It holds no run state, so it serves many workspaces at once.
type Sandbox struct {
	config Config
	shell  string
	run    launcher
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
}

// New picks a sandbox and checks that it works. If none does, the error is [ErrUnavailable] and says why.
func New(config Config) (*Sandbox, error) {
	shell, err := process.Shell()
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
	for _, config.Kind = range kinds {
		run, err := open(config)
		if err == nil {
			return &Sandbox{config: config, shell: shell, run: run}, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", config.Kind, err))
	}
	return nil, fmt.Errorf("%w (%s)", ErrUnavailable, strings.Join(reasons, "; "))
}

func open(config Config) (launcher, error) {
	switch {
	case config.Kind == Off:
		return runUnconfined, nil
	case config.Kind == Seatbelt && runtime.GOOS == "darwin":
		return openSeatbelt()
	case config.Kind == Bubblewrap && runtime.GOOS == "linux":
		return openBubblewrap(config.Network)
	case config.Kind == Landlock:
		return openLandlock()
	}
	return nil, errors.New("it does not exist on " + runtime.GOOS)
}

// Kind returns the sandbox in use, never [Auto].
func (s *Sandbox) Kind() Kind { return s.config.Kind }

// HidesFiles reports whether the sandbox can hide or protect single files inside the workspace.
func (s *Sandbox) HidesFiles() bool { return s.Kind() == Bubblewrap || s.Kind() == Seatbelt }

// Run runs a command for the workspace and guardrails in ctx, with no input and no terminal. It returns the exit code
// when the shell ends, and leaves no process behind. If ctx ends first, so does the command, and the error is ctx's.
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
	scratch, err := os.MkdirTemp("", "architect-")
	if err != nil {
		return -1, fmt.Errorf("making the command's temporary folder: %w", err)
	}
	defer removeAll(scratch)
	p, err := s.plan(ws.Dir(), realPath(scratch), command.Access, slices.Concat(command.HostEnv, command.Env))
	if err != nil {
		return -1, err
	}
	cmd := &exec.Cmd{Path: s.shell, Args: []string{s.shell, "-c", "--", command.Line}, Dir: command.Dir, Env: p.env, Stdout: command.Output}
	if cmd.Dir == "" {
		cmd.Dir = ws.Dir()
	}
	return s.run(ctx, cmd, p)
}

func runUnconfined(ctx context.Context, cmd *exec.Cmd, _ *policy) (int, error) {
	defer process.Tag(cmd)()
	return process.Run(ctx, cmd, process.Options{})
}

// wrap makes cmd the last arguments of another program.
func wrap(cmd *exec.Cmd, program string, args ...string) {
	cmd.Path, cmd.Args = program, append(append([]string{program}, args...), cmd.Args...)
}

// removeAll also removes folders that a command made read-only, as Go's module cache is.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in the system's temporary folder
}

// Explain returns a note for the model if the output of a failed command suggests that the sandbox caused it, or "".
func (s *Sandbox) Explain(output string) string {
	if s.Kind() == Off {
		return ""
	}
	if strings.HasPrefix(output, "bwrap: ") {
		return "The sandbox could not start, so the command did not run. Tell the user."
	}
	output = strings.ToLower(output)
	has := func(signs ...string) bool {
		for _, sign := range signs {
			if strings.Contains(output, sign) {
				return true
			}
		}
		return false
	}
	var limits []string
	denied := has("permission denied", "operation not permitted", "eacces", "eperm")
	if denied || has("read-only file system", "erofs", "device or resource busy") {
		limits = append(limits, "writes are allowed only in the workspace and $TMPDIR (commands.writable adds folders), "+
			"protected files are read-only, and secrets and credentials cannot be read")
	}
	if !s.config.Network && (denied && has("socket", "listen", "connect", "dial") || has("network is unreachable", "could not resolve", "name resolution",
		"no such host", "connection refused", "couldn't connect", "failed to connect", "eai_again", "enotfound", "econnrefused", "enetunreach", "unknownhost")) {
		limits = append(limits, "the network is off (commands.network turns it on)")
	}
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("The sandbox (%s) is the likely cause: %s. Only the user can change that: do not try to get around it.", s.Kind(), strings.Join(limits, "; "))
}
