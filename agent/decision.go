package agent

import (
	"cmp"
	"context"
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

// A Decision is someone's answer to a call that needed approval.
type Decision struct {
	// Pause is the ID of the [Pause] that it settles. It is empty if an approver answered during the run.
	Pause    string `json:"pause_id,omitempty"`
	Approved bool   `json:"approved"`
	// Reason is told to the model if the call is refused.
	Reason string `json:"reason,omitempty"`
	// By names who decided, in any form that suits you. An approver gives it with [guard.DecidedBy].
	By string `json:"by,omitempty"`
	// Time and Call are filled in by the session.
	Time time.Time `json:"time,omitzero"`
	Call tool.Call `json:"call,omitzero"`
}

var decisionsKey = tool.Key[[]Decision]{Name: state.Unforked("agent.decisions"), Scope: tool.Shared}

// Approve lets the paused call with this [Pause.ID] run when the session is run again.
func (s *Session) Approve(id string) error { return s.Decide(Decision{Pause: id, Approved: true}) }

// Deny refuses the paused call with this [Pause.ID]. When the session is run again, the model is told the reason.
func (s *Session) Deny(id, reason string) error { return s.Decide(Decision{Pause: id, Reason: reason}) }

// Decide is [Session.Approve] or [Session.Deny] with the name of who decided.
func (s *Session) Decide(decision Decision) error {
	decision.Time = time.Now().UTC()
	if err := s.rule(&decision); err != nil {
		return err
	}
	return tool.Update(s.Context(context.Background()), decisionsKey, func(all *[]Decision) { *all = append(*all, decision) })
}

func (s *Session) rule(decision *Decision) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		return ErrBusy
	}
	if held := &s.head.Flight; s.child == nil && held.Pause != nil && held.Pause.ID == decision.Pause {
		decision.Call = held.Pause.Call
		held.Ruling = &ruling{Approved: decision.Approved, Reason: decision.Reason, By: decision.By, Time: decision.Time}
		return nil
	}
	for _, inner := range s.inner() {
		if err := inner.rule(decision); !errors.Is(err, ErrNotPaused) {
			return err
		}
	}
	return fmt.Errorf("%w: %q", ErrNotPaused, decision.Pause)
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
