package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/hide"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	largestMessage  = 6 << 20 // bytes. In base64, that fills a request's body
	largestDecision = 1 << 20 // bytes
	mostInputs      = 32      // that wait in an inbox
	mostRecent      = 32      // ids of messages
)

// An invalidError is a client's own mistake, so the client may see its text.
type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

type tooLargeError struct{ error }

func (e tooLargeError) Unwrap() error { return e.error }

func tooLarge(what string, limit int) error {
	return tooLargeError{fmt.Errorf("%w: a %s may have %d MB", ErrLimit, what, limit>>20)}
}

// submit stores a client's change, and wakes a worker if there is work now.
func (r *Runs) submit(ctx context.Context, session string, edit change) (state, error) {
	s, err := r.existing(ctx, session)
	if err == nil {
		s, err = r.update(ctx, session, s, edit)
	}
	if err != nil {
		return s, err
	}
	if s.Phase == queued || s.Phase == undoing {
		if err := r.scheduler.Wake(context.WithoutCancel(ctx), session); err != nil {
			hook.Warn(r.base, "session %s waits for a worker: %v", session, err) // the input is stored, and a sweep finds it
		}
	}
	return s, nil
}

// Start saves a session and has it run. For a new one, call Say first. For one that was loaded, the run goes on from
// where it stopped. It fails with [agent.ErrBusy] if the session has work to do already, and with [agent.ErrStale] if
// the store has a newer copy, or another session with its id.
func (r *Runs) Start(ctx context.Context, session *agent.Session) error {
	if session == nil || len(session.Messages()) == 0 {
		return invalid("the session has no request: call Say first")
	}
	s, err := r.state(ctx, session.ID())
	if err != nil {
		return err
	}
	if s.isDue() {
		return agent.ErrBusy
	}
	// A run that does nothing masks and saves the session, and tells which of its messages are new.
	var said []hook.Event
	listener := hook.On(hook.UserMessage, func(_ context.Context, event *hook.Event) error {
		said = append(said, hook.Event{Kind: hook.UserMessage, Message: event.Message, Text: event.Text})
		return nil
	})
	err = whenFree(ctx, func() error {
		return agent.Chain(returning(nil)).Run(hook.With(r.apart(r.sessions), listener), session)
	})
	if err != nil {
		return err
	}
	_, err = r.submit(ctx, session.ID(), func(s *state) ([]hook.Event, error) {
		if s.isDue() {
			return nil, agent.ErrBusy
		}
		var events []hook.Event
		for _, event := range said {
			s.beginTurn(s.last + 1 + int64(len(events)))
			event.MessageID = s.remember("")
			events = append(events, event)
		}
		return append(events, s.start()...), nil
	})
	return err
}

func (s *state) start() []hook.Event {
	s.accept(input{Kind: startInput})
	s.wake()
	return []hook.Event{{Kind: Asked, Text: "start"}}
}

func (s *state) beginTurn(seq int64) { s.Turn, s.Cost, s.Unpriced = seq, 0, false }

// remember notes a message's id, and makes one if it has none.
func (s *state) remember(id string) string {
	id = cmp.Or(id, rand.Text())
	s.Recent = append(slices.Clone(s.Recent[max(0, len(s.Recent)-mostRecent+1):]), id)
	return id
}

// Send gives a session the user's words. During a run they steer it. Otherwise they are a new request, which starts a
// run, and drops the paused calls that nobody has decided.
func (r *Runs) Send(ctx context.Context, session, text string, images ...tool.Image) error {
	parts := []tool.Part{{Text: text}}
	for _, image := range images {
		parts = append(parts, tool.Part{Image: &image})
	}
	message, err := r.newMessage("", parts)
	if err != nil {
		return err
	}
	_, err = r.submit(ctx, session, message.add)
	return err
}

// A message is the user's words on their way to a log.
type message struct {
	id    string
	parts []tool.Part
	// seq is the number of its event once it is added. It stays 0 if a message with its id was there already.
	seq int64
}

func (r *Runs) newMessage(id string, parts []tool.Part) (*message, error) {
	parts = slices.DeleteFunc(parts, func(p tool.Part) bool { return !p.IsMedia() && strings.TrimSpace(p.Text) == "" })
	size := 0
	for _, part := range parts {
		size += sizeOf(part)
	}
	switch {
	case len(parts) == 0:
		return nil, invalid("the message is empty")
	case len(id) > longestName:
		return nil, invalid("a message's id may have %d bytes", longestName)
	case size > largestMessage:
		return nil, tooLarge("message", largestMessage)
	}
	parts, _ = r.secrets.MaskParts(parts)
	return &message{id: id, parts: parts}, nil
}

func sizeOf(part tool.Part) int {
	switch {
	case part.Image != nil:
		return len(part.Image.Data)
	case part.Document != nil:
		return len(part.Document.Data)
	}
	return len(part.Text)
}

func (m *message) add(s *state) ([]hook.Event, error) {
	m.seq = 0
	switch {
	case slices.Contains(s.Recent, m.id):
		return nil, nil
	case s.Phase == undoing:
		return nil, agent.ErrBusy
	case len(s.Inbox) >= mostInputs && s.isDue():
		return nil, fmt.Errorf("%w: %d messages are waiting already", ErrLimit, mostInputs)
	case s.Bytes > largestLog:
		return nil, fmt.Errorf("%w: the session's events take more than %d MB, so begin a new one", ErrLimit, largestLog>>20)
	}
	m.seq = s.last + 1
	said := provider.Message{Role: provider.User, Parts: m.parts, Steering: s.isDue() && !s.isCancelled()}
	if !said.Steering {
		s.beginTurn(m.seq)
	}
	s.accept(input{Kind: messageInput, Seq: m.seq})
	s.wake()
	return []hook.Event{{Kind: hook.UserMessage, Message: &said, MessageID: s.remember(m.id), Text: said.Text()}}, nil
}

// Decide settles paused calls, all or none. The run goes on once every call of the pause is decided.
// Of two decisions on one call the first counts, and the second fails with [agent.ErrNotPaused].
func (r *Runs) Decide(ctx context.Context, session string, decisions ...agent.Decision) error {
	edit, err := r.deciding(ctx, session, decisions)
	if err != nil {
		return err
	}
	_, err = r.submit(ctx, session, edit)
	return err
}

// deciding tries the decisions on a copy of the session, so that a bad one is refused to its sender.
func (r *Runs) deciding(ctx context.Context, session string, decisions []agent.Decision) (change, error) {
	if len(decisions) == 0 {
		return nil, invalid("there is no decision")
	}
	trial, err := r.sessions.Load(ctx, session)
	if err != nil {
		return nil, err
	}
	var events []hook.Event
	for _, d := range decisions {
		if len(d.Value)+len(d.Args)+len(d.Reason) > largestDecision {
			return nil, tooLarge("decision", largestDecision)
		}
		if err := trial.Decide(d); errors.Is(err, agent.ErrNotPaused) {
			return nil, err
		} else if err != nil {
			return nil, invalidError{err}
		}
		all := trial.Decisions()
		events = append(events, r.approvalEvent(all[len(all)-1]))
	}
	return func(s *state) ([]hook.Event, error) {
		if s.Phase == undoing {
			return nil, agent.ErrBusy
		}
		for _, d := range decisions {
			i := slices.Index(s.Waiting, d.Pause)
			if i < 0 {
				return nil, fmt.Errorf("%w: %q", agent.ErrNotPaused, d.Pause)
			}
			s.Waiting = slices.Delete(slices.Clone(s.Waiting), i, i+1)
			d.Time = time.Now().UTC()
			s.accept(input{Kind: decisionInput, Decision: &d})
		}
		if len(s.Waiting) == 0 {
			s.wake()
		}
		return events, nil
	}, nil
}

func (r *Runs) approvalEvent(d agent.Decision) hook.Event {
	event := hook.Event{Kind: hook.Approval, Call: &d.Call, PauseID: d.Pause, By: d.By, Text: r.secrets.Mask(d.Reason)}
	d.Call.Args = hide.JSON(r.secrets, d.Call.Args)
	if !d.Approved {
		event.Err = errors.New(cmp.Or(event.Text, "not approved"))
	}
	return event
}

// Cancel stops a session's run, or drops its pause, and does not wait for that. The work so far is kept, and
// [Runs.Send] or [Runs.Start] takes it up again. It does nothing if there is no run.
func (r *Runs) Cancel(ctx context.Context, session string) error {
	_, err := r.submit(ctx, session, func(s *state) ([]hook.Event, error) {
		if s.Phase == idle || s.Phase == undoing || len(s.Inbox) > 0 && s.Inbox[len(s.Inbox)-1].Kind == cancelInput {
			return nil, nil
		}
		s.accept(input{Kind: cancelInput})
		s.wake()
		return []hook.Event{{Kind: Asked, Text: "cancel"}}, nil
	})
	return err
}

// apart returns a context in which a session is masked and saved, and in which no hook takes that for a run.
func (r *Runs) apart(store agent.Store) context.Context {
	return agent.ContextWithStore(redact.With(context.Background(), r.secrets), store)
}

func returning(err error) agent.Agent {
	return agent.Func(func(context.Context, *agent.Session) error { return err })
}
