package shell

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Runner runs commands on the workspace's files: in a [sandbox.Sandbox], or in a container that has them mounted.
// It must be safe for concurrent use. It may also be a [Describer] or a [Wrapper].
type Runner interface {
	// Run returns the command's exit code when its shell ends. If ctx ends first, it must end the command and all that
	// it started, and return an error. It must not write to Output concurrently, or after it returns.
	Run(ctx context.Context, command Command) (int, error)
}

// A Command is what a [Runner] is given.
type Command = sandbox.Command

// RunnerFunc adapts a function to [Runner].
type RunnerFunc func(ctx context.Context, command Command) (int, error)

// Run calls f.
func (f RunnerFunc) Run(ctx context.Context, command Command) (int, error) { return f(ctx, command) }

// A Describer is a [Runner] that says what it can enforce. Any other runner is taken to enforce nothing.
type Describer interface {
	// Describe is asked before each command, with the workspace in ctx. An error refuses the command.
	Describe(ctx context.Context) (Abilities, error)
}

// Abilities is what a [Describer] returns.
type Abilities = sandbox.Abilities

// A Wrapper is a [Runner] that stands in front of another. Through Unwrap the shell finds the other's abilities.
type Wrapper interface {
	Unwrap() Runner
}

func (s *Shell) abilities(ctx context.Context) (Abilities, error) {
	if describer, ok := unwrap.As[Describer](s.config.Runner); ok {
		return describer.Describe(ctx)
	}
	return Abilities{}, nil
}

// access works out what the next command may see and change.
func access(ctx context.Context) (*workspace.Access, error) {
	ws := work.From(ctx)
	limits, err := ws.Limits(ctx)
	if err != nil {
		return nil, err
	}
	return ws.Host().Access(ctx, ws.Rules(ctx), limits)
}

// ErrRunnerElsewhere means that a [Runner] does not share the workspace's files. No change that it made would be seen,
// judged or reversible, and a check would pass on other files. A run stops on it.
var ErrRunnerElsewhere = errors.New("the shell's Runner does not work on the workspace's own files. " +
	"To run commands on another machine, put the whole workspace there with package tool/remote")

// A runnerCheck is whether a runner has been seen to share one workspace's files.
type runnerCheck struct {
	mu     sync.Mutex
	passed bool
}

func (*runnerCheck) Close() {}

type runnerCheckKey placeKey

// checkRunner has the runner read and delete a new file, before the first command of a run.
func (s *Shell) checkRunner(ctx context.Context, like Command) error {
	ws := work.From(ctx)
	if _, isSandbox := unwrap.As[*sandbox.Sandbox](s.config.Runner); isSandbox {
		return nil
	}
	check, err := tool.Keep(ctx, runnerCheckKey{s, ws.Host()}, func() (*runnerCheck, error) { return &runnerCheck{}, nil })
	if err != nil {
		return err
	}
	check.mu.Lock()
	defer check.mu.Unlock()
	if check.passed {
		return nil
	}
	name, word := ".architect-probe-"+rand.Text()[:8], []byte(rand.Text())
	probe := host.Change{Path: host.Path(name), After: host.VersionOf(0o644, word), Content: &host.Content{After: word}}
	if err := ws.WriteAside(ctx, host.Write{Changes: []host.Change{probe}}); err != nil {
		return nil //nolint:nilerr // in a folder that cannot be written, nothing could go unseen
	}
	output := &process.Output{MaxBytes: 4000}
	waiting, cancel := context.WithTimeout(ctx, maxTimeout)
	defer cancel()
	code, runErr := s.config.Runner.Run(waiting, Command{
		Line: "printf %s-%s it ran; cat " + name + " && rm " + name, Dir: ws.Dir(),
		Env: like.Env, HostEnv: like.HostEnv, Access: like.Access, Series: like.Series, Output: output,
	})
	ctx = context.WithoutCancel(ctx)
	left, _ := ws.LookAt(ctx, name, host.Look{}) // a host that fails here fails the next step too
	if left.Exists {
		runErr = cmp.Or(runErr, ws.WriteAside(ctx, host.Write{Remove: []host.Path{probe.Path}}))
	}
	if runErr != nil {
		return runErr
	}
	// One that has the files read-only fails to delete it. One that works on a copy deletes only that.
	shares := strings.Contains(output.String(), string(word)) && (!left.Exists || code != 0)
	runsNothing := code == 0 && !strings.Contains(output.String(), "it-ran") // as a stand-in in a test does
	if !shares && !runsNothing {
		return fmt.Errorf("%w: %w", tool.ErrFatal, ErrRunnerElsewhere)
	}
	check.passed = true
	return nil
}
