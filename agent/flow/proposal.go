package flow

import (
	"cmp"
	"context"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

var (
	// proposalKey names the child that holds an isolated run's changes. Unlike other attempts, it outlasts its request.
	proposalKey = tool.Key[string]{Name: state.Unforked("flow.proposal")}
	// attemptsKey is the prefix of the names of a [BestOf]'s attempts, until that has ended. They stand for the proposal meanwhile.
	attemptsKey = tool.Key[string]{Name: state.Unforked("flow.attempts")}
	// deliveryKey says whether the proposal has been applied. Sessions of format 2 have only appliedKey for that.
	deliveryKey = tool.Key[delivery]{Name: state.Unforked("flow.delivery")}
	appliedKey  = tool.Key[bool]{Name: state.Unforked("flow.applied"), Scope: tool.PerRequest}
)

type delivery struct {
	// Of is the proposal's name.
	Of      string `json:"of"`
	Applied bool   `json:"applied,omitempty"`
	// Token names the transaction that applied it.
	Token host.Token `json:"token,omitempty"`
}

// propose makes a child the proposal of the session in ctx.
func propose(ctx context.Context, name string) error {
	return cmp.Or(
		proposeAttempts(ctx, ""),
		tool.Update(ctx, proposalKey, func(held *string) { *held = name }),
		tool.Update(ctx, deliveryKey, func(held *delivery) { *held = delivery{Of: name} }),
	)
}

func proposeAttempts(ctx context.Context, prefix string) error {
	return tool.Update(ctx, attemptsKey, func(held *string) { *held = prefix })
}

// proposalNames returns the values of attemptsKey and proposalKey. What cannot be read is no proposal.
func proposalNames(session *agent.Session) (attempts, child string) {
	ctx := session.Context(context.Background())
	attempts, _ = tool.Get(ctx, attemptsKey)
	child, _ = tool.Get(ctx, proposalKey)
	return attempts, child
}

func accountOf(session *agent.Session) ledger.Ledger {
	return ledger.Open(session.Context(context.Background()), ledger.Home{}, false)
}

// Proposal returns the session that holds the work of an [Isolated] run, or nil if session had none.
// Its Diff and FilesChanged say what [Apply] would do. It is there also if the run failed, was stopped or was killed.
// For a [BestOf] that was cut off, it is the attempt that got furthest.
func Proposal(session *agent.Session) *agent.Session {
	attempts, name := proposalNames(session)
	proposal := session.Child(name, nil)
	if attempts != "" {
		proposal = furthest(session, attempts)
	}
	if proposal == nil {
		return nil
	}
	inner := Pending(proposal)
	if inner == nil {
		return proposal
	}
	if !accountOf(proposal).Used() {
		return inner
	}
	both := inner.Fork()
	if cmp.Or(accountOf(both).Append(accountOf(proposal)), accountOf(both).Append(accountOf(inner))) != nil {
		return proposal // which is damaged, and says so when it is read
	}
	return both
}

// furthest returns the attempt that has succeeded, or else the one that has made the most changes and not failed.
func furthest(session *agent.Session, prefix string) (best *agent.Session) {
	rank := func(attempt *agent.Session) []int {
		totals, _ := accountOf(attempt).Totals() // a damaged attempt comes last
		switch ended, err := endOf(attempt); {
		case totals.Edits == 0:
			return []int{0}
		case ended && err != nil:
			return []int{1, totals.Edits}
		case ended:
			return []int{3}
		}
		return []int{2, totals.Edits}
	}
	for i := 0; ; i++ {
		attempt := session.Child(run{prefix: prefix}.name(i), nil)
		if attempt == nil {
			return best
		}
		if best == nil || slices.Compare(rank(attempt), rank(best)) > 0 {
			best = attempt
		}
	}
}

// Pending returns the session's [Proposal] while it waits to be applied, and otherwise nil.
// Use it to choose whose diff to show: the proposal's or the session's own.
func Pending(session *agent.Session) *agent.Session {
	proposal := Proposal(session)
	if proposal == nil {
		return nil
	}
	ctx := session.Context(context.Background())
	changed := session.FilesChanged() // which also takes note of an undo
	d, _ := tool.Get(ctx, deliveryKey)
	attempts, name := proposalNames(session)
	waits := d.Of != cmp.Or(attempts, name) || !d.Applied || accountOf(session).IsUndone(d.Token)
	if d.Of == "" && attempts == "" {
		applied, _ := tool.Get(ctx, appliedKey)
		waits = len(changed) == 0 || !applied && slices.ContainsFunc(Attempts(session), func(a Attempt) bool { return a.Session == proposal })
	}
	if !waits {
		return nil
	}
	return proposal
}
