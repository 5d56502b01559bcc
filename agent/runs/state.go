package runs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/sessionid"
)

const stateVersion = 1

// A phase is what a session is doing.
//
//	idle or paused ─input→ queued ─a worker takes it→ running ─the run ends→ idle or paused
//	idle or paused ─undo→ undoing → as before
type phase string

const (
	idle    phase = ""
	queued  phase = "queued"
	running phase = "running"
	paused  phase = "paused"
	undoing phase = "undoing"
)

// A state is what is stored in the head of a session's log.
type state struct {
	Version int   `json:"version"`
	Phase   phase `json:"phase,omitempty"`
	// Worker names the attempt that may add events. One that has lost its lock finds another name here, and stops.
	Worker string `json:"worker,omitempty"`
	// Inbox holds the inputs that the stored session may not have yet, oldest first.
	Inbox []input `json:"inbox,omitempty"`
	// Waiting holds the ids of the paused calls that nobody has decided.
	Waiting []string `json:"waiting,omitempty"`
	// Turn is the number of the event that began the present request.
	Turn int64 `json:"turn,omitempty"`
	// Cost is what that request has cost, in dollars. Unpriced says that this leaves out a model.
	Cost     float64 `json:"cost,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"`
	// Recent holds the ids of the last messages, so that one which is sent twice counts once.
	Recent []string `json:"recent,omitempty"`
	// Bytes is the size of all the events.
	Bytes int64 `json:"bytes"`
	// Attempts counts the workers that have found the same number of replies and results, which is Progress.
	Attempts int `json:"attempts,omitempty"`
	Progress int `json:"progress,omitempty"`

	last int64 // the number of the newest event
}

// An input is something that a client wants of a run.
type input struct {
	ID   string    `json:"id"`
	Kind inputKind `json:"kind"`
	// Seq is the number of the event that holds a message.
	Seq      int64           `json:"seq,omitempty"`
	Decision *agent.Decision `json:"decision,omitempty"`
}

type inputKind string

const (
	startInput    inputKind = "start"
	messageInput  inputKind = "message"
	decisionInput inputKind = "decision"
	cancelInput   inputKind = "cancel"
)

func isKind(kind inputKind) func(input) bool {
	return func(in input) bool { return in.Kind == kind }
}

func (s *state) isDue() bool { return s.Phase == queued || s.Phase == running || s.Phase == undoing }

func (s *state) isCancelled() bool { return slices.ContainsFunc(s.Inbox, isKind(cancelInput)) }

// accept puts an input in the inbox.
func (s *state) accept(in input) {
	in.ID = rand.Text()
	s.Inbox = append(slices.Clip(s.Inbox), in)
}

// wake gives the session to a worker, unless one has it.
func (s *state) wake() {
	s.Waiting = nil
	if s.Phase != running {
		s.Phase = queued
	}
}

// rest ends a worker's turn with the session.
func (s *state) rest() {
	s.Worker, s.Attempts = "", 0
	switch {
	case len(s.Waiting) > 0:
		s.Phase = paused
	case len(s.Inbox) > 0:
		s.Phase = queued
	default:
		s.Phase = idle
	}
}

// inboxAfter returns the inputs that follow the one with this id. If that one has left the inbox, all do.
func (s *state) inboxAfter(id string) []input {
	return s.Inbox[1+slices.IndexFunc(s.Inbox, func(in input) bool { return in.ID == id }):]
}

func (r *Runs) state(ctx context.Context, session string) (state, error) {
	if err := sessionid.Check(session); err != nil {
		return state{}, fmt.Errorf("%w: %w", store.ErrNotFound, err)
	}
	head, err := r.log.Head(ctx, session)
	if err != nil || head.Last == 0 {
		return state{}, err
	}
	s := state{last: head.Last}
	err = json.Unmarshal(head.State, &s)
	if s.Version > stateVersion {
		return state{}, fmt.Errorf("%w (run format %d; this one reads up to %d)", agent.ErrVersion, s.Version, stateVersion)
	}
	return s, err
}

// A change edits a state, and returns the events that go with that. With no events, nothing is stored.
// It may be called several times.
type change func(*state) ([]hook.Event, error)

// update stores a change. It begins from the known state, and again from the stored one if that has moved on.
func (r *Runs) update(ctx context.Context, session string, known state, edit change) (state, error) {
	for {
		next := known
		events, err := edit(&next)
		if err != nil || len(events) == 0 {
			return known, err
		}
		err = r.append(ctx, session, &next, events)
		if err == nil {
			r.watcher.notify(session, next.last)
			return next, nil
		}
		if !errors.Is(err, agent.ErrStale) {
			return known, err
		}
		stored, err := r.state(ctx, session)
		if err != nil {
			return known, err
		}
		known = stored
	}
}

func (r *Runs) append(ctx context.Context, session string, s *state, events []hook.Event) error {
	encoded := make([]json.RawMessage, len(events))
	fromClient := false
	for i, event := range events {
		s.last++
		event.Seq = s.last
		if event.Session == "" {
			event.Session = session
		}
		if event.Time.IsZero() {
			event.Time = time.Now()
		}
		data, err := event.MarshalJSON()
		if err != nil { // a tool's data is not JSON. The run goes on, and its clients hear of the gap
			data, err = hook.Event{Kind: hook.Warning, Seq: s.last, Time: event.Time, Session: session, Text: "an event was lost: " + err.Error()}.MarshalJSON()
		}
		if err != nil {
			return err
		}
		encoded[i] = data
		s.Bytes += int64(len(data))
		fromClient = fromClient || event.Run == "" && (event.Kind == hook.UserMessage || event.Kind == hook.Approval || event.Kind == Asked)
	}
	s.Version = stateVersion
	stored, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return r.log.Append(ctx, session, Head{Last: s.last, Due: s.isDue(), State: stored, Critical: fromClient}, encoded)
}
