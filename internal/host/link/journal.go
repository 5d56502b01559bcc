package link

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

type beginInput struct {
	Transaction host.Transaction
	// Have is the number of the tree that the controller holds.
	Have int
}

var begin = single("begin", repeatable, func(ctx context.Context, c call, in beginInput) (*treeDelta, error) {
	tree, err := c.Begin(ctx, c.rules, in.Transaction)
	if err == nil && ctx.Err() != nil { // nobody will end it, and it may hold the workspace's turn
		return nil, errors.Join(ctx.Err(), c.Keep(context.WithoutCancel(ctx), in.Transaction.Token))
	}
	return c.space.trees.delta(tree, in.Have), err
})

// Begin implements [host.Journal].
func (h *Host) Begin(ctx context.Context, rules host.Rules, transaction host.Transaction) (*host.Tree, error) {
	if transaction.Amends == "" {
		return h.begin(ctx, rules, transaction)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deferred[transaction.Token] = &amendment{rules: rules, Transaction: transaction}
	return nil, nil //nolint:nilnil // it watches no tree
}

// An amendment is begun only before a command. A hook can reach the files in no other way, so most cost no round trip.
type amendment struct {
	host.Transaction
	rules host.Rules
	// settled is used up when it is begun, or ended without that.
	settled sync.Once
}

func (h *Host) beginDeferred(ctx context.Context) (err error) {
	h.mu.Lock()
	waiting := slices.Collect(maps.Values(h.deferred))
	h.mu.Unlock()
	for _, a := range waiting {
		a.settled.Do(func() {
			_, beginErr := h.begin(ctx, a.rules, a.Transaction)
			err = errors.Join(err, beginErr)
		})
	}
	return err
}

// dropDeferred reports whether a transaction has never been begun.
func (h *Host) dropDeferred(token host.Token) (dropped bool) {
	h.mu.Lock()
	a := h.deferred[token]
	delete(h.deferred, token)
	h.mu.Unlock()
	if a != nil {
		a.settled.Do(func() { dropped = true })
	}
	return dropped
}

func (h *Host) begin(ctx context.Context, rules host.Rules, transaction host.Transaction) (tree *host.Tree, err error) {
	transaction.Planned = withoutContent(transaction.Planned)
	have := h.tree(true)
	err = begin.each(ctx, h, rules, beginInput{transaction, have.number}, func(delta *treeDelta, on *connection) (err error) {
		if transaction.Scope != host.Nothing {
			h.mu.Lock()
			h.begun[transaction.Token] = on
			h.mu.Unlock()
		}
		tree, err = h.takeTree(true, have, delta)
		return err
	})
	if err == nil && tree == nil && transaction.Scope != host.Files && transaction.Scope != host.Nothing {
		err = errNonsense
	}
	if err != nil {
		_ = h.Keep(ctx, transaction.Token) // it may be open all the same
		return nil, err
	}
	return tree, nil
}

func withoutContent(changes []host.Change) []host.Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Content = nil
	}
	return changes
}

var write = single("write", once, func(ctx context.Context, c call, w host.Write) (nothing, error) {
	return false, c.Write(ctx, c.rules, w)
})

// Write implements [host.Journal].
func (h *Host) Write(ctx context.Context, rules host.Rules, w host.Write) error {
	defer h.changing()()
	w.Changes = slices.Clone(w.Changes)
	for i, change := range w.Changes {
		if change.Content != nil { // the host has the other side
			w.Changes[i].Content = &host.Content{After: change.Content.After}
		}
	}
	rules.Within = w.Token
	_, err := write.call(ctx, h, rules, w)
	return err
}

type endInput struct {
	Token host.Token
	Reads []string
}

type endOutput struct {
	Observed *host.Observed
	// The controller is about to ask for these: the forms of the listed changes, in order, and what is checked out if
	// a repository has changed.
	Forms []host.Form
	Head  *host.Head
	// Around is for a glance that follows the work.
	Around surroundings
}

var end = single("end", repeatable, func(ctx context.Context, c call, in endInput) (out endOutput, err error) {
	out.Observed, err = c.End(ctx, c.rules, in.Token)
	names := listedFiles(out.Observed)
	out.Around = c.lookAround(ctx, slices.Concat(in.Reads, names))
	if len(names) > 0 {
		entries, _ := c.Look(ctx, c.rules, host.Look{Names: names, KeepLink: true, Want: host.WantForm}) // else it asks again
		for _, entry := range entries {
			out.Forms = append(out.Forms, entry.Form)
		}
	}
	if out.Observed != nil && len(out.Observed.Git) > 0 {
		now, _ := c.Facts(ctx, host.WantHead) // as above
		out.Head = &now.Head
	}
	return out, err
})

func listedFiles(observed *host.Observed) (names []string) {
	if observed == nil {
		return nil
	}
	for _, change := range observed.Changes {
		if change.Class == host.Listed && change.OfFile() {
			names = append(names, string(change.Path))
		}
	}
	return names
}

// End implements [host.Journal].
func (h *Host) End(ctx context.Context, rules host.Rules, token host.Token) (*host.Observed, error) {
	if h.dropDeferred(token) {
		return &host.Observed{}, nil
	}
	out, err := end.call(ctx, h, rules, endInput{token, host.ReadsIn(ctx)})
	if checkErr := cmp.Or(checkObserved(out.Observed, h.Info()), out.Around.check(rules, h.Info())); checkErr != nil {
		return nil, checkErr
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.begun, token)
	h.changes++
	h.forms, h.afterWork = map[string]host.Form{}, out.Around.seen(h.changes, rules)
	if out.Head != nil && checkFacts(host.Facts{Head: *out.Head}) == nil {
		h.facts.Head, h.have, h.factsAt = *out.Head, h.have&lasting|host.WantHead, time.Now()
	}
	for i, name := range listedFiles(out.Observed) {
		if i < len(out.Forms) {
			h.forms[name] = out.Forms[i]
		}
	}
	return out.Observed, err
}

// Keep implements [host.Journal]. It does not wait for the host.
func (h *Host) Keep(_ context.Context, token host.Token) error {
	h.mu.Lock()
	delete(h.begun, token)
	h.mu.Unlock()
	h.client.keep(kept{h.fork, token})
	return nil
}

var revert = single("revert", once, func(ctx context.Context, c call, r host.Revert) (host.Outcome, error) {
	return c.Revert(ctx, c.rules, r)
})

// Revert implements [host.Journal].
func (h *Host) Revert(ctx context.Context, rules host.Rules, r host.Revert) (host.Outcome, error) {
	defer h.changing()()
	outcome, err := revert.call(ctx, h, rules, r)
	if errors.Is(err, host.ErrCut) && r.Token != "" { // it names its record, so a second try can take no other
		err = host.DespiteCuts(func() (err error) {
			outcome, err = revert.call(ctx, h, rules, r)
			return err
		})
		if errors.Is(err, host.ErrNoRecord) && r.To != host.Kept { // an earlier try has done it, or the changes went with their machine
			err = nil
		}
	}
	if checkErr := checkRecords(outcome.Records, h.Info()); checkErr != nil {
		return host.Outcome{}, checkErr
	}
	return outcome, err
}

var records = single("records", repeatable, func(ctx context.Context, c call, query host.RecordQuery) ([]host.Record, error) {
	return c.Records(ctx, c.rules, query)
})

// Records implements [host.Journal].
func (h *Host) Records(ctx context.Context, rules host.Rules, query host.RecordQuery) ([]host.Record, error) {
	all, err := records.call(ctx, h, rules, query)
	if checkErr := checkRecords(all, h.Info()); checkErr != nil {
		return nil, checkErr
	}
	return all, err
}

var clearAll = single("clear", repeatable, func(ctx context.Context, c call, _ nothing) (nothing, error) {
	return false, c.Clear(ctx, c.rules)
})

// Clear implements [host.Journal].
func (h *Host) Clear(ctx context.Context, rules host.Rules) error {
	_, err := clearAll.call(ctx, h, rules, false)
	return err
}
