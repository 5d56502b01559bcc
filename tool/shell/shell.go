// Package shell gives an agent run_command. Commands are classified before they run, confined to a sandbox, kept from
// secrets, and bounded in time and output.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	maxOutput  = 24_000 // bytes
	maxTimeout = time.Hour
)

// Config holds the settings of a [Shell]. The zero Config is safe to use.
type Config struct {
	// Runner is the strongest sandbox that works here if nil.
	Runner Runner
	// Policy says which commands the model may run.
	Policy guard.CommandPolicy
	// Timeout holds for a command that names none. It is 60 seconds if zero, and an hour if negative.
	Timeout time.Duration
	// MaxOutputLines bounds a result, which keeps its first and last lines. It is 200 if zero.
	// If negative, only the bound of 24,000 bytes holds.
	MaxOutputLines int
	// PassEnv names variables that commands get although they are named like secrets. Their values are still masked.
	PassEnv []string
	// Secrets lists more values to mask in output. A variable that holds one is not passed on, unless PassEnv names it.
	Secrets []string
}

// A Shell is the run_command tool. It runs commands in the workspace of the context.
type Shell struct {
	config Config
	tool   tool.Tool
}

type input struct {
	Command string            `json:"command"`
	Cwd     string            `json:"cwd,omitempty" jsonschema:"Folder in the workspace."`
	Timeout float64           `json:"timeout,omitempty" jsonschema:"Seconds."`
	Env     map[string]string `json:"env,omitempty"`
}

const description = "Run a shell command in the workspace; get its output and exit code. Use it to build, test and lint, " +
	"and the file tools to edit. No stdin or terminal. Each call starts afresh: background processes and temporary files do not last. " +
	"A sandbox may deny the network and outside writes. Plain read, build and test commands need the least approval."

// New makes a Shell. With no Runner and no sandbox that works, the error is [sandbox.ErrUnavailable].
func New(config Config) (*Shell, error) {
	if err := config.Policy.Validate(); err != nil {
		return nil, err
	}
	if config.Runner == nil {
		box, err := sandbox.New(sandbox.Config{})
		if err != nil {
			return nil, err
		}
		config.Runner = box
	}
	if config.Timeout = cmp.Or(config.Timeout, time.Minute); config.Timeout < 0 {
		config.Timeout = maxTimeout
	}
	config.MaxOutputLines = max(0, cmp.Or(config.MaxOutputLines, 200))
	s := &Shell{config: config}
	s.tool = tool.Func("run_command", description, s.call, tool.WithPreview(s.preview))
	return s, nil
}

// Spec implements [tool.Tool].
func (s *Shell) Spec() tool.Spec { return s.tool.Spec() }

// Call implements [tool.Tool]. A non-zero exit is a result that is Failed.
func (s *Shell) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	return s.tool.Call(ctx, call)
}

// Check returns a function that runs one of the program's own commands, such as a quality gate, and fails with its
// output unless it exits with 0. The command is not classified, but has the model's sandbox, environment and masking.
// A timeout of 0 is the Shell's.
func (s *Shell) Check(line string, timeout time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		result, err := s.run(ctx, tool.Command{Line: line}, cmp.Or(timeout, s.config.Timeout))
		if err == nil && result.Failed {
			return fmt.Errorf("$ %s\n%s", line, result.Text())
		}
		return err
	}
}

var errNoWorkspace = errors.New("commands need a workspace, and this agent has none")

func (s *Shell) preview(ctx context.Context, in input) (tool.Effect, error) {
	ws := workspace.From(ctx)
	switch {
	case ws == nil:
		return tool.Effect{}, errNoWorkspace
	case strings.TrimSpace(in.Command) == "" || strings.Contains(in.Command, "\x00"):
		return tool.Effect{}, errors.New("the command is empty or holds a NUL character")
	case in.Timeout < 0 || in.Timeout > max(maxTimeout, s.config.Timeout).Seconds():
		return tool.Effect{}, fmt.Errorf("timeout is in seconds, at most %.0f", max(maxTimeout, s.config.Timeout).Seconds())
	}
	dir, err := ws.Resolve(ctx, cmp.Or(in.Cwd, "."))
	if err != nil {
		return tool.Effect{}, fmt.Errorf("cwd: %w", err)
	}
	if info, err := os.Stat(filepath.Join(ws.Dir(), dir)); !ws.IsDryRun() && (err != nil || !info.IsDir()) {
		return tool.Effect{}, fmt.Errorf("cwd: %s is not a folder in the workspace", in.Cwd)
	}
	command := tool.Command{Line: in.Command}
	if dir != "." {
		command.Dir = dir
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+in.Env[name], "\x00") {
			return tool.Effect{}, fmt.Errorf("env: %q is not a valid variable", name)
		}
		command.Env = append(command.Env, name+"="+in.Env[name])
	}
	effect, err := s.config.Policy.Preview(ctx, command)
	if err != nil || effect.Command.Class == tool.Dangerous {
		return effect, err
	}
	if name := s.exposed(ctx, effect.Reads); name != "" {
		return s.config.Policy.Escalate(effect, "it reads a whole folder, which holds the sensitive "+name)
	}
	return effect, nil
}

// exposed returns a file below one of the folders that neither the runner nor masking would keep from the model.
func (s *Shell) exposed(ctx context.Context, reads []string) string {
	if box, ok := unwrap.As[FileHider](s.config.Runner); ok && box.HidesFiles() {
		return ""
	}
	folders := slices.DeleteFunc(slices.Clone(reads), func(name string) bool {
		info, err := os.Stat(filepath.Join(workspace.From(ctx).Dir(), name))
		return err != nil || !info.IsDir()
	})
	if len(folders) == 0 {
		return ""
	}
	found, _ := workspace.From(ctx).Access(ctx) // it fails only if ctx has ended, and then nothing runs
	for _, entry := range found.Hidden {
		if entry.Path != "" && (!entry.Secret || entry.Dir) && slices.ContainsFunc(folders, func(dir string) bool { return dir == "." || strings.HasPrefix(entry.Path, dir+"/") }) {
			return entry.Path
		}
	}
	return ""
}

func (s *Shell) call(ctx context.Context, in input) (tool.Result, error) {
	effect, ok := tool.Approved(ctx)
	if !ok || effect.Command == nil {
		var err error
		if effect, err = s.preview(ctx, in); err != nil {
			return tool.Result{}, err
		}
		if effect.Confirm != "" {
			return tool.Result{}, fmt.Errorf("%s; it needs approval, so run it through agent.Call", effect.Confirm)
		}
	}
	return s.run(ctx, *effect.Command, cmp.Or(time.Duration(in.Timeout*float64(time.Second)), s.config.Timeout))
}

func (s *Shell) run(ctx context.Context, command tool.Command, timeout time.Duration) (tool.Result, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return tool.Result{}, errNoWorkspace
	}
	if ws.IsDryRun() {
		return tool.Result{}, errors.New("no command runs in a dry run")
	}
	found, err := ws.Access(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	host, passed, secrets := s.environment(ctx)
	output := &process.Output{MaxBytes: maxOutput, MaxLines: s.config.MaxOutputLines}
	masker := redact.New()
	for _, secret := range append(secrets, fileSecrets(found)...) {
		masker.AddSecret(secret)
	}
	masked := masker.Writer(output)

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	dir := filepath.Join(ws.Dir(), command.Dir)
	code, err := s.config.Runner.Run(limited, Command{
		Line: command.Line, Dir: dir, Access: found, Output: masked,
		HostEnv: append(host, "PWD="+dir), Env: slices.Concat(passed, unattended, command.Env),
	})
	_ = masked.Flush() // the output is in memory

	text, status := output.String(), fmt.Sprintf("[exit code %d]", code)
	switch box, explains := unwrap.As[Explainer](s.config.Runner); {
	case err != nil && ctx.Err() != nil:
		return tool.Result{}, ctx.Err()
	case err != nil && limited.Err() != nil:
		status = fmt.Sprintf("[timed out after %s, and was ended with all that it started. Raise timeout if it needs longer]", timeout)
	case err != nil:
		return tool.Result{}, fmt.Errorf("the command could not be run: %w", err)
	case code != 0 && explains:
		status = strings.TrimSpace(status + "\n" + box.Explain(text))
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	result := tool.Text(text + status)
	result.Failed = err != nil || code != 0
	return result, nil
}
