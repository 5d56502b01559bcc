package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

// A Pause is the error of a run that needs approval for a call and has no approver. Settle it with [Session.Approve]
// or [Session.Deny], in this process or another, and run the session again. A new request from the user,
// made while it is unsettled, drops the call.
type Pause struct {
	// ID stands for this exact call and effect. If the effect differs on resuming, as when its file has changed,
	// the approval lapses and the run pauses again with a new ID.
	ID     string      `json:"id"`
	Call   tool.Call   `json:"call"`
	Effect tool.Effect `json:"effect"`
	Reason string      `json:"reason"`
	// Observed says that the call has run, and that Effect holds what it changed. Those changes have been taken back.
	// An approval makes them again, without running the call a second time.
	Observed bool `json:"observed,omitempty"`
}

// newPause masks the keys in the files' content, because a pause is stored and shown.
func newPause(ctx context.Context, id string, action guard.Action, why guard.Verdict) *Pause {
	secrets := redact.From(ctx)
	mask := func(content []byte) []byte {
		text := string(textfile.ToUTF8(content))
		if masked := secrets.Mask(text); masked != text {
			return textfile.EncodeLike(content, []byte(masked))
		}
		return content
	}
	effect := action.Effect
	effect.Changes = slices.Clone(effect.Changes)
	for i, change := range effect.Changes {
		effect.Changes[i].Before, effect.Changes[i].After = mask(change.Before), mask(change.After)
	}
	return &Pause{ID: id, Call: action.Call, Effect: effect, Reason: why.String(), Observed: action.Observed}
}

func (p *Pause) Error() string {
	return fmt.Sprintf("paused: %s needs approval (%s)", p.Call.Name, p.Reason)
}

// Unwrap returns [ErrPaused].
func (p *Pause) Unwrap() error { return ErrPaused }

type ruling struct {
	Approved bool      `json:"approved"`
	Reason   string    `json:"reason,omitempty"`
	By       string    `json:"by,omitempty"`
	Time     time.Time `json:"time,omitzero"`
}

// Paused returns the call that waits for a decision, the session's own or that of a sub-agent or a child, or nil.
// If several children wait, it returns the next one once the first is settled.
func (s *Session) Paused() *Pause {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.head.Flight; s.child == nil && held.Ruling == nil && held.Pause != nil {
		return held.Pause
	}
	for _, inner := range s.inner() {
		if pause := inner.Paused(); pause != nil {
			return pause
		}
	}
	return nil
}

// ruled reports whether someone has settled the paused call. The caller holds s.mu.
func (s *Session) ruled() bool {
	if s.child == nil {
		return s.head.Flight.Ruling != nil
	}
	s.child.mu.Lock()
	defer s.child.mu.Unlock()
	return s.child.ruled()
}

// held is what a session remembers of a call.
type held struct {
	flight
	delegated bool // its sub-agent has begun
}

func (s *Session) inFlight(callID string) held {
	if s == nil {
		return held{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if callID == "" || s.head.Flight.CallID != callID {
		return held{}
	}
	return held{s.head.Flight, s.child != nil}
}

// isOpen reports whether the model asked for the call and it has no result. The caller holds s.mu.
func (s *Session) isOpen(callID string) bool {
	return slices.ContainsFunc(s.open, func(c tool.Call) bool { return c.ID == callID })
}

// hold records the state of an open call. It reports false for any other, such as one that a tool makes itself.
func (s *Session) hold(f flight) (before flight, ok bool) {
	if s == nil {
		return flight{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isOpen(f.CallID) {
		return flight{}, false
	}
	before, s.head.Flight = s.head.Flight, f
	return before, true
}

// seekApproval returns nil when the call is approved or refused, and a pause when nobody is there to say.
func (a *attempt) seekApproval(ctx context.Context, why guard.Verdict, held held) error {
	if held.delegated {
		return nil // approved before its sub-agent began
	}
	action := guard.Action{Call: a.call, Effect: a.effect}
	if held.Ruling != nil && held.Pause.ID == a.digest(action) {
		return nil
	}
	if approve := guard.ApproverFrom(ctx); approve != nil {
		if err := consult(ctx, approve, action, why); err != nil {
			a.forbid(declined(err.Error()))
		}
		return nil
	}
	pause := newPause(ctx, a.digest(action), action, why)
	a.session().hold(flight{CallID: a.call.ID, Pause: pause})
	return pause
}

func declined(reason string) string {
	return strings.TrimSpace("Not run: it was not approved. " + reason)
}

// digest covers the session too, as two sub-agents can make the same call under the same id.
func (a *attempt) digest(action guard.Action) string {
	hash := sha256.New()
	if a.run != nil {
		hash.Write([]byte(a.run.Session))
	}
	_ = json.NewEncoder(hash).Encode(action) // the arguments are known to be JSON
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
