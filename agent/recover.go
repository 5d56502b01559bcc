package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A recovery is what a run has found of the session's earlier runs. The sub-agents in its workspace share it.
type recovery struct {
	mu      sync.Mutex
	resumed bool
	// interrupted holds the transactions that a crash left unjudged.
	interrupted []*work.Transaction
	// toldOfBreach says that the model knows of the changes that still break a rule.
	toldOfBreach bool
}

// resume brings the session up to date with its workspace, once a run.
func (r *run) resume(ctx context.Context) (err error) {
	ws, found := work.From(ctx), &r.owner.recovery
	if ws == nil {
		return nil
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	if found.resumed {
		return nil
	}
	found.resumed = true
	found.interrupted, err = ws.Resume(ctx)
	return err
}

// take removes from the interrupted transactions those that wanted accepts, and returns them.
func (f *recovery) take(wanted func(host.Token) bool) (taken []*work.Transaction) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interrupted = slices.DeleteFunc(f.interrupted, func(t *work.Transaction) bool {
		if !wanted(t.Token) {
			return false
		}
		taken = append(taken, t)
		return true
	})
	return taken
}

// catchUp judges what a crash left, and tells the model. It waits until there is work to do, because only then are all
// the guardrails in the context. For the same reason, it leaves a sub-agent's call to that sub-agent.
func (r *run) catchUp(ctx context.Context) error {
	if r == nil || work.From(ctx) == nil {
		return nil
	}
	report, err := r.judgeInterrupted(ctx, func(token host.Token) bool { return !r.session.innerFlightHas(token) })
	r.session.Note("guardrail", report)
	if err != nil || r.owner != r || r.recovery.toldOfBreach {
		return err
	}
	r.recovery.toldOfBreach = true
	if action, verdict := breach(ctx); verdict.Decision == guard.Deny {
		r.session.Note("guardrail", fmt.Sprintf("These files still hold changes that break a rule (%s): %s. "+
			"The task cannot succeed until they are put right.", verdict, listNames(action.Effect.Writes())))
	}
	return nil
}

// judgeInterrupted returns a report of what it reverted, or "".
func (r *run) judgeInterrupted(ctx context.Context, wanted func(host.Token) bool) (string, error) {
	var reports []string
	for _, transaction := range r.owner.recovery.take(wanted) {
		t := trial{Transaction: transaction, action: guard.Action{Cause: "interrupted work"}, amidJobs: transaction.Scope == host.Background}
		if call, flight, ok := r.session.flightOf(transaction.Token); ok {
			t.action, t.foreseen = guard.Action{Call: call}, flight.Foreseen
		}
		judged, err := r.judge(ctx, t)
		if err != nil {
			return "", err
		}
		if judged.reverted != "" {
			hook.Warn(ctx, "what an interrupted run left: %s\n(redo brings the changes back)", judged.reverted)
			reports = append(reports, "The changes of the interrupted work have been judged. "+judged.reverted)
		}
	}
	return strings.Join(reports, "\n"), nil
}

// innerFlightHas reports whether a token is that of a call in a sub-agent or a child.
func (s *Session) innerFlightHas(token host.Token) bool {
	s.mu.Lock()
	inner := s.inner()
	s.mu.Unlock()
	return slices.ContainsFunc(inner, func(each *Session) bool {
		_, _, has := each.flightOf(token)
		return has || each.innerFlightHas(token)
	})
}

// breach judges again what is left of the changes that broke a rule and had to stay.
func breach(ctx context.Context) (guard.Action, guard.Verdict) {
	changes := work.From(ctx).Breaches(ctx)
	action := guard.Action{Cause: backgroundLabel, Effect: tool.Effect{Changes: changes}, Observed: true}
	if len(changes) == 0 {
		return action, guard.Verdict{Decision: guard.Allow}
	}
	verdict, _ := guard.Check(ctx, action)
	return action, verdict
}

// vouch is the last word on a run that would succeed: nothing is unjudged, and no rule is still broken.
func (r *run) vouch(ctx context.Context) error {
	ws := work.From(ctx)
	if ws == nil || r.owner != r || !r.session.hasWorked() {
		return nil
	}
	report, err := r.judgeInterrupted(ctx, func(host.Token) bool { return true })
	if err != nil {
		return err
	}
	if report != "" {
		r.session.Note("guardrail", report)
		return fmt.Errorf("%w: %s", ErrBlocked, report)
	}
	action, verdict := breach(ctx)
	if refusal := refusalOf(ctx, action, verdict); refusal != "" {
		return fmt.Errorf("%w: these files still hold changes that broke a rule: %s. %s. Put them right, or revert them with a forced undo",
			ErrBlocked, listNames(action.Effect.Writes()), strings.TrimSuffix(refusal, "."))
	}
	if verdict.Decision == guard.Ask || len(action.Effect.Changes) == 0 { // a rule that only allows may be one of fewer
		ws.ClearBreaches(ctx)
	}
	return nil
}
