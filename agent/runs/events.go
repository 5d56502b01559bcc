package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
)

// longestWait is how long a reader goes without a look at the log, and an HTTP client without a byte.
const longestWait = 15 * time.Second

// Events yields a session's events whose number is above after: first the stored ones, and then new ones as they come.
// It ends when the session has no more work, because its run has ended or paused. An error comes last.
//
// Every reader gets the same events under the same numbers, so one that was cut off goes on from the last that it saw.
// A reader does not hold up the run.
func (r *Runs) Events(ctx context.Context, session string, after int64) iter.Seq2[hook.Event, error] {
	return r.follow(ctx, session, after, func() error { return nil })
}

// follow is [Runs.Events], and calls caughtUp each time that it is about to wait.
func (r *Runs) follow(ctx context.Context, session string, after int64, caughtUp func() error) iter.Seq2[hook.Event, error] {
	return func(yield func(hook.Event, error) bool) {
		ctx, cancel := r.untilClosed(ctx)
		defer cancel()
		fail := func(err error) {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			yield(hook.Event{}, err)
		}
		for seen := max(after, 0); ; {
			s, err := r.existing(ctx, session)
			if err == nil && seen > s.last {
				err = invalid("the session has no event %d", seen)
			}
			if err != nil {
				fail(err)
				return
			}
			for event, err := range r.stored(ctx, session, seen, s.last) {
				if err != nil {
					fail(err)
					return
				}
				if !yield(event, nil) {
					return
				}
			}
			if !s.isDue() {
				return
			}
			seen = s.last
			if err := errors.Join(caughtUp(), r.watcher.wait(ctx, session, seen)); err != nil {
				fail(err)
				return
			}
		}
	}
}

func (r *Runs) untilClosed(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(r.open, func() { cancel(ErrClosed) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}

// existing is the state of a session, which must be in the store if it has no events.
func (r *Runs) existing(ctx context.Context, session string) (state, error) {
	s, err := r.state(ctx, session)
	if err == nil && s.last == 0 {
		_, err = r.sessions.Load(ctx, session)
	}
	return s, err
}

// stored yields the events from after+1 to last, which the log must have.
func (r *Runs) stored(ctx context.Context, session string, after, last int64) iter.Seq2[hook.Event, error] {
	return func(yield func(hook.Event, error) bool) {
		if after >= last {
			return
		}
		seq := after
		for data, err := range r.log.Read(ctx, session, after) {
			var event hook.Event
			if err == nil {
				err = json.Unmarshal(data, &event)
			}
			seq++
			if err == nil && (event.Seq != seq || !isWhole(&event)) {
				err = errors.New("it is damaged")
			}
			if err != nil {
				yield(hook.Event{}, fmt.Errorf("event %d of session %s: %w", seq, session, err))
				return
			}
			if !yield(event, nil) || seq == last {
				return
			}
		}
		yield(hook.Event{}, fmt.Errorf("event %d of session %s is missing", seq+1, session))
	}
}

// isWhole reports whether an event has the fields that readers of its kind rely on.
func isWhole(event *hook.Event) bool {
	switch event.Kind {
	case hook.UserMessage:
		return event.Message != nil
	case hook.ToolStart:
		return event.Call != nil
	case hook.ToolResult:
		return event.Call != nil && event.Result != nil
	case Undone:
		return event.Effect != nil
	default:
		return true
	}
}

// Wait waits until a session has no more work, and returns it with its run's error. For a pause that is an [*agent.Pause].
func (r *Runs) Wait(ctx context.Context, id string) (*agent.Session, error) {
	s, err := r.existing(ctx, id)
	if err != nil {
		return nil, err
	}
	var ending error
	for event, err := range r.Events(ctx, id, s.Turn) {
		if err != nil {
			return nil, err
		}
		if event.Kind == hook.SessionEnd && event.Parent == "" {
			ending = event.Err
		}
	}
	session, err := r.sessions.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if pause := session.Paused(); pause != nil && errors.Is(ending, agent.ErrPaused) {
		return session, pause
	}
	return session, ending
}
