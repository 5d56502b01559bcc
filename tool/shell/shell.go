package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/tool"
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
	// Timeout holds for a command that names none. It is 120 seconds if zero, and an hour if negative.
	Timeout time.Duration
	// MaxOutputLines, if above zero, bounds a result to its first and last lines. In any case a result has at most
	// 24,000 bytes of output: the start, the end, and the lines between them that report errors.
	MaxOutputLines int
	// PassEnv names variables that commands get although they are named like secrets. Their values are still masked.
	PassEnv []string
	// Secrets lists more values to mask in output. A variable that holds one is not passed on, unless PassEnv names it.
	Secrets []string
	// KeepJobs lets jobs go on after the run and this process have ended, as a task that starts a service needs.
	// Nothing stops them then. The Runner must be a sandbox of the kind [sandbox.Off].
	KeepJobs bool
	// Forward, if set, makes each port that a job listens on appear on this machine's 127.0.0.1.
	Forward *Forwarding
}

// A Shell is the run_command tool. It runs commands in the workspace of the context.
type Shell struct {
	config Config
	tool   tool.Tool
	job    tool.Tool
}

type input struct {
	Command    string            `json:"command"`
	Cwd        string            `json:"cwd,omitempty" jsonschema:"Folder in the workspace."`
	Timeout    float64           `json:"timeout,omitempty" jsonschema:"Seconds."`
	Env        map[string]string `json:"env,omitempty"`
	Background bool              `json:"background,omitempty" jsonschema:"Start it as a job."`
	Terminal   bool              `json:"terminal,omitempty" jsonschema:"A job with a TTY."`
	Hosts      []string          `json:"hosts,omitempty"`
	Paths      []string          `json:"paths,omitempty"`
	Reason     string            `json:"reason,omitempty"`
}

const description = "Run a shell command in the workspace; get its output and exit code. Prefer the file tools for edits. " +
	"Each call is a new shell; what it leaves running becomes a job. To ask the user for more than the sandbox allows, give hosts or paths, and a reason."

var errKeepConfined = errors.New("jobs can outlive the run only with no sandbox, as a sandbox ends with its run")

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
	aboutJobs := jobDescription
	if config.KeepJobs {
		if box, ok := config.Runner.(*sandbox.Sandbox); !ok || box.Kind() != sandbox.Off {
			return nil, errKeepConfined
		}
		aboutJobs = keptJobDescription
	}
	config.Timeout = cmp.Or(config.Timeout, 2*time.Minute)
	if config.Timeout < 0 {
		config.Timeout = maxTimeout
	}
	s := &Shell{config: config}
	s.tool = tool.Func("run_command", description, s.call, tool.WithPreview(s.preview), habit.Accepted(toPatch))
	s.job = tool.Func("job", aboutJobs, s.manage, tool.WithPreview(s.previewJob), habit.Accepted(nil))
	return s, nil
}

// Spec implements [tool.Tool].
func (s *Shell) Spec() tool.Spec { return s.tool.Spec() }

// Call implements [tool.Tool]. A non-zero exit is a result that is Failed.
func (s *Shell) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	return s.tool.Call(ctx, call)
}

// Companions implements [tool.Bundle]. It returns the job tool, which architect.New adds by itself.
func (s *Shell) Companions() []tool.Tool { return []tool.Tool{s.job} }

// Check returns a function that runs one of the program's own commands, such as a quality gate, and fails with its
// output unless it exits with 0. The command is not classified, but has the model's sandbox, environment and masking.
// If it could not be run at all, the error wraps [tool.ErrNotRun]. A timeout of 0 is the Shell's.
func (s *Shell) Check(line string, timeout time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		if runinfo.SkipCommand(ctx) { // a gate, for an agent that cannot change the workspace
			return nil
		}
		command := tool.Command{Line: line}
		if err := s.approveCheck(ctx, command); err != nil {
			return fmt.Errorf("%w: %w", tool.ErrNotRun, err)
		}
		result, err := s.run(ctx, request{Command: command, timeout: cmp.Or(timeout, s.config.Timeout), isCheck: true})
		if err != nil {
			return fmt.Errorf("%w: %w", tool.ErrNotRun, err)
		}
		if result.Failed {
			return fmt.Errorf("$ %s\n%s", line, result.Text())
		}
		return nil
	}
}

func (s *Shell) call(ctx context.Context, in input) (tool.Result, error) {
	effect, ok := tool.Approved(ctx)
	if !ok || effect.Command == nil {
		var err error
		if effect, err = s.preview(ctx, in); err != nil {
			return tool.Result{}, err
		}
		if effect.Confirm != "" {
			return tool.Result{}, needsAgent(effect)
		}
	}
	result, err := s.run(ctx, request{Command: *effect.Command, timeout: s.timeout(in.Timeout), background: in.Background || in.Terminal, terminal: in.Terminal})
	if err == nil {
		markShown(ctx, effect.Reads, result.Text())
		result.Poll = shellscan.Sleeps(effect.Command.Parts) && s.hasLiveJob(ctx)
	}
	return result, err
}

func needsAgent(effect tool.Effect) error {
	return fmt.Errorf("%s; it needs approval, so run it through agent.Call", effect.Confirm)
}

func (s *Shell) timeout(seconds float64) time.Duration {
	return cmp.Or(time.Duration(seconds*float64(time.Second)), s.config.Timeout)
}
