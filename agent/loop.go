package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/internal/runinfo"
)

const lastStepNote = "You have reached the step limit, and tools are now off. " +
	"Tell the user what you finished, what you did not, and what to do next."

// Loop repeats what is below it until the session is answered, and returns nil only then.
//
// After maxSteps steps for one request it makes a last call with tools off, so that the user learns how far
// the work got, and returns [ErrMaxSteps]. A limit of 0 is none.
func Loop(maxSteps int) Middleware {
	return func(next Agent) Agent { return &loop{next, maxSteps} }
}

type loop struct {
	next     Agent
	maxSteps int
}

func (l *loop) Run(ctx context.Context, s *Session) error {
	r := runOf(ctx, s)
	if r == nil {
		return Chain(l).Run(ctx, s)
	}
	if r.onErrand() {
		return runinfo.ErrErrand
	}
	s.reopen()
	for !s.Answered() {
		if ctx.Err() != nil {
			return interruption(ctx)
		}
		s.deliver()
		if l.maxSteps > 0 && s.Steps() >= l.maxSteps && len(s.OpenCalls()) == 0 {
			return l.wrapUp(ctx, r)
		}
		if err := l.next.Run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) wrapUp(ctx context.Context, r *run) error {
	limit := fmt.Errorf("%w: the limit of %d steps was reached", ErrMaxSteps, l.maxSteps)
	if r.session.Steps() > l.maxSteps {
		return limit // an earlier run made the last call
	}
	r.session.Note("limit", lastStepNote)
	r.lastStep = true
	defer func() { r.lastStep = false }()
	return errors.Join(limit, l.next.Run(ctx, r.session))
}

// interruption is the error for a run whose context ended. It matches both the context's error and its cause.
func interruption(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	return context.Cause(ctx)
}
