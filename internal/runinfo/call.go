package runinfo

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// InvocationKey is the context key of the running tool call. The agent's value for it is an [Invocation].
type InvocationKey struct{}

// An Invocation is one time that a tool is called.
type Invocation interface{ CallID() string }

// WithoutInvocation returns a context in which nothing can pause the running call.
func WithoutInvocation(ctx context.Context) context.Context {
	return context.WithValue(ctx, InvocationKey{}, nil)
}

type unattendedKey struct{}

// WithUnattended marks runs with no person, and their sub-agents.
func WithUnattended(ctx context.Context) context.Context {
	return context.WithValue(ctx, unattendedKey{}, true)
}

// Unattended reports whether [WithUnattended] has marked ctx.
func Unattended(ctx context.Context) bool { return ctx.Value(unattendedKey{}) != nil }

// ErrCancelled is the cause of a run's context when its user has stopped it. Unlike after a shutdown, nobody will take it up.
var ErrCancelled = fmt.Errorf("the run was cancelled: %w", context.Canceled)

// An Errand is work in a session's workspace that is no run, such as an undo. Only the agent knows how to reach that
// workspace, so it is run as usual, and does the errand in place of its work as soon as it has one.
type Errand struct {
	Do func(context.Context) error
	// Done says that Do was called, and Err is its error.
	Done bool
	Err  error
}

// ErrErrand ends a run that has an errand, so that no check takes it for an answer.
var ErrErrand = errors.New("this run only does an errand")

type errandKey struct{}

// WithErrand gives the run under ctx an errand.
func WithErrand(ctx context.Context, errand *Errand) context.Context {
	return context.WithValue(ctx, errandKey{}, errand)
}

// ErrandFrom returns the errand in ctx, or nil.
func ErrandFrom(ctx context.Context) *Errand {
	errand, _ := ctx.Value(errandKey{}).(*Errand)
	return errand
}

type skipKey struct{}

// WithoutCommands has a shell's checks pass without running, and set skipped.
func WithoutCommands(ctx context.Context, skipped *atomic.Bool) context.Context {
	return context.WithValue(ctx, skipKey{}, skipped)
}

// SkipCommand reports whether a check is not to run.
func SkipCommand(ctx context.Context) bool {
	skipped, _ := ctx.Value(skipKey{}).(*atomic.Bool)
	if skipped != nil {
		skipped.Store(true)
	}
	return skipped != nil
}

type warnKey struct{}

// WithWarn gives a way to warn the user to the sandbox, which cannot import package hook.
func WithWarn(ctx context.Context, warn func(message string)) context.Context {
	return context.WithValue(ctx, warnKey{}, warn)
}

// WarnFrom returns what [WithWarn] was given, or nil.
func WarnFrom(ctx context.Context) func(message string) {
	warn, _ := ctx.Value(warnKey{}).(func(string))
	return warn
}
