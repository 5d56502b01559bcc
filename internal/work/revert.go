package work

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// Revert undoes or redoes transactions. Under a session's context, it takes only that session's.
func (s *Space) Revert(ctx context.Context, revert host.Revert) (host.Outcome, error) {
	if s.dryRun {
		return host.Outcome{}, ErrDryRun
	}
	if account := s.Ledger(ctx); account.Session() != "" {
		revert.Session, revert.Present = account.Session(), account.Request()
	}
	outcome, err := s.host.Revert(ctx, s.Rules(ctx), revert)
	if err != nil {
		return outcome, err
	}
	// The sessions that live in this process are told at once, as the journal may be closed before they look.
	bags := map[*state.Bag]bool{state.From(ctx).ForWorkspace(): true}
	s.live.mu.Lock()
	for _, r := range outcome.Records {
		bags[s.live.sessions[r.Session].Value()] = true
	}
	s.live.mu.Unlock()
	for bag := range bags {
		err = errors.Join(err, s.Sync(state.With(ctx, bag)))
	}
	return outcome, err
}
