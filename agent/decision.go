package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A Decision is someone's answer to a call that waited.
type Decision struct {
	// Pause is the ID of the waiting call that it settles. It is empty if an approver answered during the run.
	Pause    string `json:"pause_id,omitempty"`
	Approved bool   `json:"approved"`
	// Reason is told to the model if the call is refused.
	Reason string `json:"reason,omitempty"`
	// Args, if set, replaces the arguments of an approved call. The guardrails and hooks judge them again, and the
	// model is told.
	Args json.RawMessage `json:"args,omitempty"`
	// Value is the answer to a tool that has called [Await], and implies Approved. [Session.Decisions] leaves it out.
	Value json.RawMessage `json:"value,omitempty"`
	// By names who decided, in any form that suits you. An approver gives it with [guard.DecidedBy].
	By string `json:"by,omitempty"`
	// Time and Call are filled in by the session. Call has the arguments that were approved.
	Time time.Time `json:"time,omitzero"`
	Call tool.Call `json:"call,omitzero"`
}

// A ruling is a decision, as its call's flight keeps it.
type ruling struct {
	Approved bool            `json:"approved"`
	Reason   string          `json:"reason,omitempty"`
	Edited   bool            `json:"edited,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	By       string          `json:"by,omitempty"`
	Time     time.Time       `json:"time,omitzero"`
	// Heard says that a run has acted on it.
	Heard bool `json:"heard,omitempty"`
}

var decisionsKey = tool.Key[[]Decision]{Name: state.Unforked("agent.decisions"), Scope: tool.Shared}

// Approve lets the paused call with this ID run when the session is run again.
func (s *Session) Approve(id string) error { return s.Decide(Decision{Pause: id, Approved: true}) }

// Deny refuses the paused call with this ID. When the session is run again, the model is told the reason.
func (s *Session) Deny(id, reason string) error { return s.Decide(Decision{Pause: id, Reason: reason}) }

// Decide settles a paused call. It can also name who decided, edit the arguments, or give the value that a tool awaits.
// A decision that does not fit its call is an error, and the call goes on waiting.
func (s *Session) Decide(decision Decision) error {
	flights := s.allFlights()
	i := slices.IndexFunc(flights, func(f flight) bool {
		return f.Pause != nil && f.Pause.ID == decision.Pause && (f.waits() || f.hasNews())
	})
	switch {
	case s.isRunning():
		return ErrBusy
	case i < 0:
		return fmt.Errorf("%w: %q", ErrNotPaused, decision.Pause)
	}
	if err := decision.complete(*flights[i].Pause); err != nil {
		return err
	}
	if err := s.rule(decision); err != nil {
		return err
	}
	decision.Value = nil
	return tool.Update(s.Context(context.Background()), decisionsKey, func(all *[]Decision) { *all = append(*all, decision) })
}

// complete checks a decision against its call, and fills in the rest.
func (d *Decision) complete(waiting hook.Waiting) error {
	if string(d.Args) == "null" {
		d.Args = nil
	}
	d.Args, d.Value = slices.Clone(d.Args), slices.Clone(d.Value)
	d.Time, d.Call, d.Approved = time.Now().UTC(), waiting.Call, d.Approved || len(d.Value) > 0
	wantsValue := waiting.Schema != nil
	switch {
	case !d.Approved:
		d.Args = nil
	case len(d.Args) > 0 && (wantsValue || waiting.Observed):
		return errors.New("the call has begun, so its arguments cannot be edited")
	case len(d.Value) > 0 && !wantsValue:
		return errors.New("the call waits for approval, and not for a value")
	case wantsValue && len(d.Value) == 0:
		return fmt.Errorf("the call waits for a value that fits the schema %s", waiting.Schema)
	case wantsValue:
		schema, err := tool.ParseSchema(waiting.Schema)
		if err == nil {
			err = schema.Validate(d.Value)
		}
		if err != nil {
			return fmt.Errorf("the value does not fit: %w", err)
		}
	case len(d.Args) > 0:
		d.Call.Args = d.Args
		if normalizeArgs(d.Call).Malformed != "" {
			return errors.New("the edited arguments are not a JSON object")
		}
	}
	return nil
}

// rule gives a decision to its call, wherever that is kept. A child that a tool runs is kept twice.
func (s *Session) rule(d Decision) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		return ErrBusy
	}
	s.head.Flights = slices.Clone(s.head.Flights) // a save may be reading the old list
	for i := range s.head.Flights {
		f := &s.head.Flights[i]
		if f.Pause == nil || f.Pause.ID != d.Pause {
			continue
		}
		f.Ruling = &ruling{Approved: d.Approved, Reason: d.Reason, Edited: len(d.Args) > 0, Value: d.Value, By: d.By, Time: d.Time}
		if f.Ruling.Edited || f.Args != nil {
			f.Args = d.Call.Args
		}
	}
	for _, inner := range s.inner() {
		if err := inner.rule(d); err != nil {
			return err
		}
	}
	return nil
}

// hearRuling tells the hooks of a new ruling, once.
func (s *Session) hearRuling(ctx context.Context, held flight) {
	if !held.hasNews() {
		return
	}
	r, call := *held.Ruling, held.Pause.Call
	r.Heard = true
	s.updateFlight(held.Key, func(f *flight) { f.Ruling = &r })
	if held.Args != nil {
		call.Args = held.Args
	}
	announce(ctx, Decision{Pause: held.Pause.ID, Approved: r.Approved, Reason: r.Reason, By: r.By, Time: r.Time, Call: call})
}

// Decisions returns every approval and refusal in the session and its sub-agents, oldest first.
func (s *Session) Decisions() []Decision {
	all, _ := tool.Get(s.Context(context.Background()), decisionsKey) // what cannot be read is no record
	return slices.Clone(all)
}

// consult asks the approver, and records its answer.
func consult(ctx context.Context, approve guard.Approver, action guard.Action, why guard.Verdict) error {
	decision := Decision{Call: action.Call}
	decision.Call.Name = action.Name()
	err := approve(runinfo.WithDecider(ctx, &decision.By), action, why)
	decision.Approved, decision.Time = err == nil, time.Now().UTC()
	if err != nil {
		decision.Reason = err.Error()
	}
	if err := tool.Update(ctx, decisionsKey, func(all *[]Decision) { *all = append(*all, decision) }); err != nil {
		hook.Warn(ctx, "an approval was not recorded: %v", err)
	}
	announce(ctx, decision)
	return err
}

func announce(ctx context.Context, d Decision) {
	event := &hook.Event{Kind: hook.Approval, Time: d.Time, Call: &d.Call, PauseID: d.Pause, By: d.By}
	if !d.Approved {
		event.Err = errors.New(cmp.Or(d.Reason, "not approved"))
	}
	hook.Emit(ctx, event)
}
