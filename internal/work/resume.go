package work

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// Resume brings the session in ctx up to date with the workspace, as a run begins. It returns the transactions that a
// crash left unsettled. They are open, so End finds what they changed.
func (s *Space) Resume(ctx context.Context) (interrupted []*Transaction, err error) {
	account := s.account(ctx)
	if s.dryRun {
		return nil, nil
	}
	if account.Base() == (host.Head{}) && !account.Used() && account.Home().Is(s.home()) {
		account.SetBase(s.head(ctx))
	}
	if !s.Info().Local { // it has just said what they are, which saves the first command a round trip
		if _, err := s.startCommits(ctx); err != nil {
			return nil, err
		}
	}
	request := host.Transaction{Token: host.Token(rand.Text()), Session: account.Session(), Request: account.Request(), Scope: host.Nothing}
	if _, err := s.host.Begin(ctx, s.Rules(ctx), request); err != nil && !errors.Is(err, host.ErrStorage) {
		return nil, err // a run that only reads needs no journal, and any other stops at its first change
	}
	return s.unsettled(ctx)
}

// unsettled returns the transactions of the session in ctx that nobody in this process is going to settle.
func (s *Space) unsettled(ctx context.Context) (interrupted []*Transaction, err error) {
	account := s.Ledger(ctx)
	if s.dryRun {
		return nil, nil
	}
	if err := s.endInterruptedAmendments(ctx); err != nil {
		return nil, err
	}
	tokens := account.Tokens(ledger.Pending)
	if len(tokens) == 0 && !account.Used() {
		return nil, nil
	}
	records, err := s.sync(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Backward(records) {
		switch {
		case r.State == host.Ended && r.Session == account.Session() && !slices.Contains(tokens, r.Token):
			if !account.Knows(r.Token) { // or only the word that it was kept has been lost
				tokens = append(tokens, r.Token)
			}
		case !r.State.InForce():
			tokens = slices.DeleteFunc(tokens, func(token host.Token) bool { return token == r.Token })
			account.Remove(ledger.Pending, r.Token)
		}
	}
	for _, token := range tokens {
		if s.live.isOpen(token) {
			continue
		}
		pending, known := account.Get(ledger.Pending, token)
		if !known { // the process died before the session was saved
			pending.Scope = host.Background
		}
		t := &Transaction{space: s, Transaction: pending.Transaction, state: host.Open, interrupted: true}
		t.Token, t.Planned = token, pending.Changes
		interrupted = append(interrupted, t)
	}
	return interrupted, nil
}

// Interrupted reports whether the transaction came from [Space.Resume].
func (t *Transaction) Interrupted() bool { return t.interrupted }

// sync takes what has been undone off the account of the session in ctx, and returns its records in brief.
func (s *Space) sync(ctx context.Context) ([]host.Record, error) {
	account := s.Ledger(ctx)
	if s.dryRun || account.Session() == "" {
		return nil, nil
	}
	records, err := s.host.Records(ctx, s.Rules(ctx), host.RecordQuery{Session: account.Session(), Brief: true})
	if err != nil {
		return nil, err
	}
	return records, account.Sync(records, func(name host.Path) host.Version {
		version, _ := s.peek(ctx, name)
		return version
	})
}

// Sync takes what has been undone off the account of the session in ctx.
func (s *Space) Sync(ctx context.Context) error {
	_, err := s.sync(ctx)
	return err
}

// AsItStands returns a context whose account has all that the session in ctx has changed and nobody has undone.
// After a crash, that is a copy with the changes that are still to be judged.
func (s *Space) AsItStands(ctx context.Context) (context.Context, error) {
	interrupted, err := s.unsettled(ctx)
	if err != nil || len(interrupted) == 0 {
		return ctx, err
	}
	bag := state.From(ctx).ForWorkspace()
	values, err := bag.All()
	if err != nil {
		return ctx, err
	}
	copied := &state.Bag{Session: bag.Session}
	copied.Apply(values, true)
	ctx = state.With(ctx, copied)
	for _, t := range interrupted {
		found, err := t.End(ctx)
		if found == nil {
			return ctx, err
		}
		if err := record(s.Ledger(ctx), t.Token, found); err != nil {
			return ctx, err
		}
	}
	return ctx, nil
}

// Release makes the changes that [Transaction.Hold] took back, and keeps them. If one of their files has changed
// since, it changes nothing and returns a [*host.ConflictError].
func (s *Space) Release(ctx context.Context, token host.Token) (_ *Transaction, _ []tool.Change, err error) {
	account := s.Ledger(ctx)
	held, ok := account.Get(ledger.Held, token)
	if !ok {
		return nil, nil, fmt.Errorf("%w: the session holds no changes under that name", host.ErrNoRecord)
	}
	account.Remove(ledger.Held, token)
	defer func() {
		if _, conflict := errors.AsType[*host.ConflictError](err); err != nil && !conflict { // the next run tries again
			err = errors.Join(err, account.Put(ledger.Held, held))
		}
	}()
	workspace := s.Info().ID
	_, err = s.host.Revert(ctx, s.Rules(ctx), host.Revert{To: host.Kept, Token: token})
	if errors.Is(err, host.ErrNoRecord) { // the journal is another one, so the session's copy must do
		return s.replayHeld(ctx, held)
	}
	if err != nil {
		return nil, nil, err
	}
	t := &Transaction{space: s, Transaction: held.Transaction, state: host.Open, workspace: workspace}
	found, err := t.End(ctx)
	if err != nil {
		return nil, nil, err
	}
	if found.Lost {
		return s.replayHeld(ctx, held)
	}
	return t, found.Changes, errors.Join(t.Keep(ctx), s.Sync(ctx))
}

func (s *Space) replayHeld(ctx context.Context, held host.Record) (*Transaction, []tool.Change, error) {
	write := host.Write{Git: held.Git, Foreign: true, AsGit: true}
	for _, change := range held.Changes {
		if change.Class == host.Listed && change.OfFile() {
			write.Changes = append(write.Changes, s.withContent(ctx, ledger.FilesOnly(change), true))
		}
	}
	others, err := s.Ledger(ctx).Others()
	if err != nil {
		return nil, nil, err
	}
	for _, other := range others {
		if other.Token == held.Token {
			write.Packs = append(write.Packs, other.Packs...)
		}
	}
	t, err := s.Commit(ctx, held.Label, write)
	if err != nil {
		return nil, nil, err
	}
	return t, t.found.Changes, nil
}

// Drop forgets changes that were held, and were not approved.
func (s *Space) Drop(ctx context.Context, token host.Token) { s.Ledger(ctx).Remove(ledger.Held, token) }
