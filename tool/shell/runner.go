package shell

import (
	"context"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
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
