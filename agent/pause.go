package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/hide"
	"github.com/architect-sdk/architect/tool"
)

// A Pause is the error of a run that waits for someone: a call needs approval and there is no approver, or a tool has
// called [Await]. Settle each call with [Session.Approve], [Session.Deny] or [Session.Decide], in this process or
// another, and run the session again. A new request from the user drops the calls that are not settled.
type Pause struct {
	// These fields are those of the first call that waits. See [hook.Waiting].
	ID       string      `json:"id"`
	Call     tool.Call   `json:"call"`
	Effect   tool.Effect `json:"effect"`
	Reason   string      `json:"reason"`
	Observed bool        `json:"observed,omitempty"`

	// Waiting lists every call that waits, with those of sub-agents, in the order in which they were made.
	Waiting []hook.Waiting `json:"waiting,omitempty"`
}

func pauseFor(waiting ...hook.Waiting) *Pause {
	if len(waiting) == 0 {
		return nil
	}
	first := waiting[0]
	return &Pause{ID: first.ID, Call: first.Call, Effect: first.Effect, Reason: first.Reason, Observed: first.Observed, Waiting: waiting}
}

func (p *Pause) Error() string {
	need, more := "approval", ""
	if len(p.Waiting) > 0 && p.Waiting[0].Schema != nil {
		need = "an answer"
	}
	if len(p.Waiting) > 1 {
		more = fmt.Sprintf(", and %d more wait", len(p.Waiting)-1)
	}
	return fmt.Sprintf("paused: %s needs %s (%s)%s", p.Call.Name, need, p.Reason, more)
}

// Unwrap returns [ErrPaused].
func (p *Pause) Unwrap() error { return ErrPaused }

// Paused returns the calls that wait and are not settled, the session's own and those of its sub-agents and children.
// It returns nil if there are none.
func (s *Session) Paused() *Pause {
	if s == nil {
		return nil
	}
	var waiting []hook.Waiting
	for _, f := range s.allFlights() {
		if f.waits() {
			waiting = append(waiting, *f.Pause)
		}
	}
	return pauseFor(waiting...)
}

// seekApproval returns nil when the call is approved or refused, and a pause when nobody is there to say.
func (a *attempt) seekApproval(ctx context.Context, why guard.Verdict, held flight) error {
	action := guard.Action{Call: a.call, Effect: a.effect}
	if held.wasCalled() || a.isApproved(action, held) {
		return nil
	}
	if approve := guard.ApproverFrom(ctx); approve != nil {
		if err := consult(ctx, approve, action, why); err != nil {
			a.forbid(declined(err.Error()))
			return nil
		}
		a.session().updateFlight(held.Key, func(f *flight) { f.Pause, f.Ruling = nil, nil }) // if it had paused a run before
		return nil
	}
	return a.pause(a.waiting(ctx, action, why), nil)
}

// isApproved reports whether a ruling covers the call as it is now. Whoever edits the arguments approves what they
// wrote, unless that makes a rule ask which had not.
func (a *attempt) isApproved(action guard.Action, held flight) bool {
	if held.Ruling == nil {
		return false
	}
	isNew := func(rule string) bool { return !slices.Contains(held.Rules, rule) }
	return held.Pause.ID == a.digest(action) || held.Ruling.Edited && !slices.ContainsFunc(a.rules, isNew)
}

func (a *attempt) waiting(ctx context.Context, action guard.Action, why guard.Verdict) hook.Waiting {
	return a.run.sign(ctx, hook.Waiting{
		ID: a.digest(action), Call: action.Call, Effect: action.Effect, Reason: why.String(), Observed: action.Observed,
	})
}

// sign says whose call it is that waits. It masks the keys too, because a pause is stored and shown.
func (r *run) sign(ctx context.Context, waiting hook.Waiting) hook.Waiting {
	secrets := redact.From(ctx)
	waiting.Call.Args, waiting.Request = hide.JSON(secrets, waiting.Call.Args), hide.JSON(secrets, waiting.Request)
	waiting.Effect, waiting.Reason = hide.Effect(secrets, waiting.Effect), secrets.Mask(waiting.Reason)
	if r != nil {
		waiting.Session, waiting.Agent = r.Session, r.Agent()
	}
	return waiting
}

// pause stores that the call waits. Held is nil unless it has run.
func (a *attempt) pause(waiting hook.Waiting, held *heldChanges) *Pause {
	a.session().updateFlight(a.key, func(f *flight) {
		*f = flight{Key: f.Key, Pause: &waiting, Rules: a.rules, Held: held, Args: f.Args, Runs: f.Runs, Remembers: f.Remembers}
	})
	return pauseFor(waiting)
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

// pauseError is the error of a run that has just had a call wait.
func (s *Session) pauseError() error {
	if pause := s.Paused(); pause != nil {
		return pause
	}
	return errors.New("a tool's agent paused, and left no call to decide")
}

// completePause makes the pause in a run's error list all that waits. It may have come from just one of several children.
func (s *Session) completePause(err error) {
	if pause, ok := errors.AsType[*Pause](err); ok {
		*pause = *cmp.Or(s.Paused(), pause)
	}
}
