package work

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// KeepBreach is [Transaction.Keep] for changes that broke a rule and have to stay. [Space.Breaches] returns them.
func (t *Transaction) KeepBreach(ctx context.Context) error {
	breach := host.Record{Transaction: host.Transaction{Token: t.Token, Label: t.Label}, Changes: t.found.authored}
	account := t.space.Ledger(ctx)
	for _, change := range t.observed.Changes {
		if slices.ContainsFunc(t.found.Judged, func(c tool.Change) bool { return c.Ignored && c.Path == string(change.Path) }) {
			breach.Changes = append(slices.Clip(breach.Changes), change)
		}
	}
	return errors.Join(account.Keep(breach.Changes), account.Put(ledger.Breached, breach), t.Keep(ctx))
}

// Breaches returns what is left of the changes that broke a rule: each file from before that change to how it is now,
// and to how it was then if git still holds that.
func (s *Space) Breaches(ctx context.Context) (changes []tool.Change) {
	account := s.Ledger(ctx)
	inGit := sync.OnceValue(func() string { return s.newObjects(ctx) })
	for _, token := range account.Tokens(ledger.Breached) {
		breach, _ := account.Get(ledger.Breached, token)
		for _, change := range breach.Changes {
			now, content := s.peek(ctx, change.Path)
			if !now.SameToGit(change.Before) {
				changes = append(changes, s.describeBreach(ctx, change, now, content))
			}
			if change.After.Kind != host.Blob || now.Same(change.After) || !strings.Contains(inGit(), change.After.Hash) {
				continue
			}
			committed, err := s.Git(ctx, host.Git{Args: []string{"cat-file", "blob", change.After.Hash}, Limit: host.MaxLoaded})
			if err == nil {
				changes = append(changes, s.describeBreach(ctx, change, change.After, committed.Data))
			}
		}
	}
	return changes
}

func (s *Space) describeBreach(ctx context.Context, change host.Change, now host.Version, content []byte) tool.Change {
	before, err := s.stored(ctx, change.Path, change.Before)
	change.After, change.Content = now, nil
	if (err == nil || !change.Before.Exists()) && now.Kind != host.Unread {
		change.Content = &host.Content{Before: before, After: content}
	}
	described := ledger.ToTool(change)
	described.Ignored = change.Class != host.Listed
	return described
}

// newObjects lists what the repository's refs, stashes and index hold, and did not when the session began.
// With no repository, that is nothing.
func (s *Space) newObjects(ctx context.Context) string {
	revisions, _ := s.GitLine(ctx, "", "rev-list", "--walk-reflogs", "refs/stash", "--")
	if base := s.Ledger(ctx).Base().Commit; base != "" {
		revisions += "\n^" + base
	}
	objects, _ := s.GitLine(ctx, strings.TrimSpace(revisions), "rev-list", "--objects", "--no-object-names", "--all", "--indexed-objects", "--stdin")
	return objects
}

// ClearBreaches forgets them, once the rules accept what is left.
func (s *Space) ClearBreaches(ctx context.Context) {
	account := s.Ledger(ctx)
	for _, token := range account.Tokens(ledger.Breached) {
		account.Remove(ledger.Breached, token)
	}
}
