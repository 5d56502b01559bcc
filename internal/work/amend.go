package work

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
)

// Amend runs work such as a formatter, and makes what that does to a kept transaction's files a part of it. So undo
// does not take it for the user's work, also if the process is killed meanwhile. The work runs whatever the error.
func (t *Transaction) Amend(ctx context.Context, work func()) error {
	if t == nil || t.State() != host.Kept || len(t.found.files) == 0 {
		work()
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	s := t.space
	amendment := host.Transaction{Token: host.Token(rand.Text()), Session: t.Session, Request: t.Request, Label: t.Label, Scope: host.Files, Amends: t.Token}
	withFiles := amendment
	withFiles.Planned = t.found.files
	if _, err := s.host.Begin(ctx, s.Rules(ctx), withFiles); err != nil {
		work()
		return err
	}
	s.live.setOpen(amendment.Token, true)
	defer s.live.setOpen(amendment.Token, false)
	err := s.Ledger(ctx).Put(ledger.Pending, host.Record{Transaction: amendment})
	work()
	return errors.Join(err, s.endAmendment(ctx, amendment))
}

// endAmendment puts its changes on the account. No guardrail judges them, as the work was the user's own program.
func (s *Space) endAmendment(ctx context.Context, amendment host.Transaction) error {
	account := s.account(ctx)
	observed, err := s.host.End(ctx, s.Rules(ctx), amendment.Token)
	if observed == nil && err != nil { // the next run takes it up
		return err
	}
	account.Remove(ledger.Pending, amendment.Token)
	if observed == nil || len(observed.Changes) == 0 || account.IsUndone(amendment.Amends) {
		return err
	}
	for _, change := range observed.Changes {
		if change.Content != nil && s.WasRead(ctx, string(change.Path), change.Content.Before) {
			s.MarkRead(ctx, string(change.Path), change.Content.After)
		}
	}
	if observed.Amends == "" { // the host has made it a record of its own
		return errors.Join(err, account.Amend(amendment.Token, observed.Changes), s.host.Keep(ctx, amendment.Token))
	}
	return errors.Join(err, account.Amend(amendment.Amends, observed.Changes))
}

// endInterruptedAmendments ends those that a crash left.
func (s *Space) endInterruptedAmendments(ctx context.Context) error {
	account := s.Ledger(ctx)
	for _, token := range account.Tokens(ledger.Pending) {
		pending, _ := account.Get(ledger.Pending, token)
		if pending.Amends == "" || s.live.isOpen(token) {
			continue
		}
		if err := s.endAmendment(ctx, pending.Transaction); err != nil {
			return err
		}
	}
	return nil
}
