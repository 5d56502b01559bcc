package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
)

// This file has the events that open and close a run. Each level of a chain tells only its audience: the hooks that
// have entered the context since the level around it.

func (r *run) announceStart(ctx context.Context, audience hook.List) {
	start := &hook.Event{Kind: hook.SessionStart}
	_ = audience.Handle(ctx, start) // only pre_ events give errors
	announceMessages(ctx, audience, r.said)
	if !r.session.Answered() {
		r.session.Note("hook", strings.Join(start.Notes, "\n"))
	}
}

func announceMessages(ctx context.Context, audience hook.List, messages []provider.Message) {
	for _, message := range messages {
		_ = audience.Handle(ctx, &hook.Event{Kind: hook.UserMessage, Message: &message, Text: message.Text()})
	}
}

// unheard returns the user's messages since the last reply that no event has told of, and counts them as told.
func (s *Session) unheard() (said []provider.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := len(s.messages) - 1; i >= max(0, s.head.Heard) && s.messages[i].Role != provider.Assistant; i-- {
		if s.messages[i].Role == provider.User && s.messages[i].Origin == "" {
			said = append(said, s.messages[i])
		}
	}
	s.head.Heard = len(s.messages)
	slices.Reverse(said)
	return said
}

// announceEnd tells how a level ended. A pause is told only when the top session is free, so that whoever answers at
// once does not find it busy.
func (r *run) announceEnd(ctx context.Context, audience hook.List, ending error, took time.Duration) {
	if len(audience) == 0 {
		return
	}
	outcome, handedOff := outcomeOf(ctx, ending), errors.Is(ending, errHandedOff)
	end := &hook.Event{Kind: hook.SessionEnd, Err: ending, Duration: took, Status: string(outcome.Status), Stop: string(outcome.Stop)}
	ctx = context.WithoutCancel(ctx)
	switch {
	case handedOff:
		end.Err, end.Status = nil, ""
	case ending == nil:
		_ = audience.Handle(ctx, &hook.Event{Kind: hook.AgentComplete, Text: r.session.Answer()})
	case !errors.Is(ending, ErrPaused):
		_ = audience.Handle(ctx, &hook.Event{Kind: hook.OnError, Err: ending})
	case r.root == r:
		r.afterRelease(lateNews{ctx, audience, end})
		return
	default: // the hooks that the parent has too will hear of the pause from the parent
		own := min(len(audience), len(hook.From(ctx))-r.inherited)
		r.afterRelease(lateNews{ctx, audience[len(audience)-own:], nil})
	}
	_ = audience.Handle(ctx, end)
}

// lateNews is a pause, and the session_end after it, for one audience.
type lateNews struct {
	ctx      context.Context
	audience hook.List
	end      *hook.Event
}

func (r *run) afterRelease(news lateNews) {
	r.root.saving.Lock()
	defer r.root.saving.Unlock()
	r.root.late = append(r.root.late, news)
}

// releaseAndTell frees the session, and then gives the late news. Pause is nil if middleware has dealt with it.
func (r *run) releaseAndTell(pause *Pause) {
	r.saving.Lock()
	late := r.late
	r.saving.Unlock()
	if len(late) == 0 {
		r.release()
		return
	}
	ofRun := r.session.state.TakeRun() // a hook may start the next run, which begins without these values
	r.release()
	for _, news := range late {
		ctx := state.WithEndedRun(news.ctx, ofRun)
		if pause != nil {
			_ = news.audience.Handle(ctx, &hook.Event{
				Kind: hook.Pause, Call: &pause.Call, Effect: &pause.Effect, Text: pause.Reason, PauseID: pause.ID, Waiting: pause.Waiting,
			})
		}
		if news.end != nil {
			_ = news.audience.Handle(ctx, news.end)
		}
	}
}
