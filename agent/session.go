package agent

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/picture"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Session is a conversation and all the state of the runs on it. It encodes as versioned JSON, holds no key,
// and can continue in another process.
//
// A run owns its session: a second run on it fails with [ErrBusy]. From other goroutines, change it only with [Session.Say].
type Session struct {
	mu       sync.Mutex
	head     header
	messages []provider.Message
	children map[string]*Session // with those of its calls. The map is replaced whole, never changed
	kept     bool                // [Session.Child] made it
	state    state.Bag
	running  bool
	bound    bool           // the present run has a workspace
	worked   bool           // the present run has taken up the task
	parent   *Session       // during a sub-agent's run
	secrets  *redact.Masker // of the latest run
	saved    position
	asked    *provider.Request // the latest step's, without its messages. It is not stored

	// These follow from the above.
	view       []provider.Message // nil until the first compaction
	viewTokens int
	savings    map[int]int // what stubs would save, in tokens, by the index of the message
	open       []tool.Call
	callIDs    map[string]struct{}
}

// header is the small part of a session that every save writes whole.
type header struct {
	ID  string `json:"id"`
	Dir string `json:"workspace,omitempty"`
	// WorkspaceID tells that the workspace has been renamed, and not replaced.
	WorkspaceID string             `json:"workspace_id,omitempty"`
	DryRun      *bool              `json:"dry_run,omitempty"`
	Steps       int                `json:"steps,omitempty"`
	Queue       []provider.Message `json:"queue,omitempty"`
	Cut         *cut               `json:"compaction,omitempty"`
	LeftOut     leftOut            `json:"left_out,omitzero"`
	Cached      cached             `json:"cached,omitzero"`
	Size        size               `json:"size,omitzero"`
	// Flights is replaced whole, never changed. Up to format 2 there was only one, OldFlight.
	Flights   []flight `json:"flights,omitempty"`
	OldFlight *flight  `json:"in_flight,omitempty"`
	// Heard is how many of the messages the hooks have had the chance to hear of.
	Heard  int    `json:"heard,omitempty"`
	Labels Labels `json:"labels,omitempty"`
	// Agent names the member of a [Team] that has the conversation, and HandOff the one that gets it after this step.
	Agent   string `json:"agent,omitempty"`
	HandOff string `json:"hand_off,omitempty"`
	// Called says that a tool ran this session last, and Returned that this is the copy of such a run which has ended.
	Called   bool `json:"called,omitempty"`
	Returned bool `json:"returned,omitempty"`
	// GaveUp is the reason of a give_up call, until the other calls of its step have their results.
	GaveUp string `json:"gave_up,omitempty"`
	// Finished is the same for the answer that a tool gave to [Finish].
	Finished string  `json:"finished,omitempty"`
	Outcome  Outcome `json:"outcome,omitzero"`
}

// NewSession returns an empty session with a random id.
func NewSession() *Session {
	id := newID()
	return &Session{head: header{ID: id}, state: state.Bag{Session: id}, messages: make([]provider.Message, 0, 16)}
}

func newID() string {
	var id [8]byte
	rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// ID returns the session's id.
func (s *Session) ID() string { return s.head.ID }

func (s *Session) isRunning() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running
}

// Say gives the agent the user's words. Between runs they are a new request, which drops any call that has not begun,
// a paused one too unless it is settled.
// During a run they steer it, and reach
// the model once every call under way has its result. Words that come after the run's last step wait for the next run,
// and until then [Session.Answered] is false.
func (s *Session) Say(text string, images ...tool.Image) {
	parts := []tool.Part{{Text: text}}
	for _, image := range images {
		parts = append(parts, tool.Part{Image: &image})
	}
	s.SayParts(parts...)
}

// SayParts is [Session.Say] for any mix of text, images and documents. Other kinds of part are left out.
func (s *Session) SayParts(parts ...tool.Part) {
	message := provider.Message{Role: provider.User}
	for _, part := range picture.FitAll(parts) {
		if part.IsMedia() || strings.TrimSpace(part.Text) != "" {
			message.Parts = append(message.Parts, part)
		}
	}
	if len(message.Parts) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	message.Steering = s.running
	s.head.Queue = append(s.head.Queue, message)
	if !s.running {
		s.reopenLocked()
		s.deliverLocked()
	}
}

// Note gives the model text that is not the user's, such as a failed check's output. Origin names the sender.
// After an answer, a note sends the agent back to work. During calls, it waits for their results.
func (s *Session) Note(origin, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if origin == "" || origin == summaryOrigin {
		origin = "note"
	}
	message := provider.Message{Role: provider.User, Origin: origin, Parts: []tool.Part{{Text: text}}}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) > 0 {
		s.head.Queue = append(s.head.Queue, message)
	} else {
		s.push(message)
	}
}

// deliver moves queued messages into the history, unless a call still needs its result.
func (s *Session) deliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliverLocked()
}

func (s *Session) deliverLocked() {
	if len(s.open) > 0 {
		return
	}
	for _, message := range s.head.Queue {
		s.push(message)
	}
	s.head.Queue = nil
}

// Messages returns the whole history, which compaction never shortens. Do not change it.
func (s *Session) Messages() []provider.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.messages)
}

// OpenCalls returns the calls of the last reply that have no result yet. Do not change them.
func (s *Session) OpenCalls() []tool.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.open)
}

// Answered reports whether the last message is a complete reply without calls, and nothing more waits to be said.
func (s *Session) Answered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.head.Queue) == 0 && s.endsInAnswer()
}

func (s *Session) endsInAnswer() bool {
	last := s.last()
	return last.Role == provider.Assistant && !last.Partial && len(s.open) == 0
}

// last returns the newest message that is not a compaction marker.
func (s *Session) last() provider.Message {
	for _, message := range slices.Backward(s.messages) {
		if message.Origin != summaryOrigin {
			return message
		}
	}
	return provider.Message{}
}

// Answer returns the text of the latest reply to the current request. After a run that failed it may be partial or empty.
func (s *Session) Answer() string {
	for _, message := range slices.Backward(s.Messages()) {
		if message.IsRequest() {
			break
		}
		if message.Role == provider.Assistant {
			return message.Text()
		}
	}
	return ""
}

// Steps returns how many turns the model has taken on the current request.
func (s *Session) Steps() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Steps
}

// Context binds the session's state to ctx, so that [tool.Get] and [Call] work on it outside a run.
func (s *Session) Context(ctx context.Context) context.Context {
	return state.With(ctx, &s.state)
}
