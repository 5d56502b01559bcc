package shell

import (
	"context"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Runner runs commands somewhere: in a [sandbox.Sandbox], a container or on another machine.
// It must be safe for concurrent use. It may also be a [FileHider], a [Confiner], an [Exposer], a [Describer],
// an [Explainer] or a [Wrapper].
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

// A FileHider is a [Runner] that can keep a command from the paths in its Access. With any other runner,
// a command that reads a whole folder needs approval if the folder holds a sensitive file.
type FileHider interface {
	HidesFiles() bool
}

// A Confiner is a [Runner] that can keep commands from changing anything outside the workspace.
// The autonomous mode needs one.
type Confiner interface {
	Confines() bool
}

// An Exposer is a [Runner] that can report when it cannot hide or protect all that it should. A command that does more
// than read then needs approval.
type Exposer interface {
	// Exposes returns the reason why it cannot enforce access, or "" if it can.
	Exposes(access *workspace.Access) string
}

// A Describer is a [Runner] that can tell the model, in a sentence or two, where its commands run and what they may do.
type Describer interface {
	Describe() string
}

// An Explainer is a [Runner] that can tell when its own limits made a command fail.
type Explainer interface {
	// Explain returns a note for the model about the output of a failed command, or "".
	Explain(output string) string
}

// A Wrapper is a [Runner] that stands in front of another. Through Unwrap the shell finds the other's optional abilities.
type Wrapper interface {
	Unwrap() Runner
}
