package work

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/internal/host"
)

// Commit makes a write of the program's own as one transaction, which no guardrail judges.
// After a cut it writes again, as what is there already needs nothing. It returns the try that made the changes.
func (s *Space) Commit(ctx context.Context, label string, write host.Write) (made *Transaction, err error) {
	err = host.DespiteCuts(func() error {
		t, err := s.commitOnce(ctx, label, write)
		if !made.hasChanges() {
			made = t
		}
		return err
	})
	return made, err
}

func (t *Transaction) hasChanges() bool {
	return t != nil && t.observed != nil && len(t.observed.Changes)+len(t.observed.Git) > 0
}

func (s *Space) commitOnce(ctx context.Context, label string, write host.Write) (*Transaction, error) {
	t, err := s.Begin(ctx, label, host.Files, write.Changes)
	if err != nil {
		return nil, err
	}
	writeErr := t.write(ctx, write)
	found, err := t.End(ctx)
	if found != nil {
		found.other.Packs = write.Packs
		err = errors.Join(err, t.Keep(ctx))
	}
	if found != nil && found.Lost {
		writeErr = host.ErrCut
	}
	return t, errors.Join(writeErr, err)
}

// unjudged does work of the program's own in a transaction that watches everything, and keeps what it changes.
// After a cut it does the work again.
func (s *Space) unjudged(ctx context.Context, label string, do func(context.Context, *Transaction) error) error {
	return host.DespiteCuts(func() error {
		t, err := s.Begin(ctx, label, host.Everything, nil)
		if err != nil {
			return err
		}
		workErr := do(t.Context(ctx), t)
		found, err := t.End(ctx)
		if found == nil {
			return errors.Join(workErr, err)
		}
		if found.Lost {
			workErr = host.ErrCut
		}
		return errors.Join(workErr, err, t.Keep(ctx))
	})
}

// WriteAside makes a write that is no part of the agent's work, such as a note in the memory file, and records nothing.
func (s *Space) WriteAside(ctx context.Context, write host.Write) error {
	t, err := s.Begin(ctx, "", host.Files, write.Changes)
	if err != nil {
		return err
	}
	defer t.Cancel(ctx)
	return t.write(ctx, write)
}
