package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// ChangesOf returns a record's changes to the files that git shows. One whose content is not to be had has no Content.
func (s *Space) ChangesOf(ctx context.Context, r host.Record) (changes []host.Change, err error) {
	read := func(name host.Path, version host.Version) ([]byte, bool) {
		if !version.Exists() {
			return nil, true
		}
		data, err := s.stored(ctx, name, version)
		return data, err == nil && !secretfile.InPath(string(name))
	}
	for _, change := range r.Changes {
		if change.Class != host.Listed || !change.OfFile() {
			continue
		}
		change = ledger.FilesOnly(change)
		before, hasBefore := read(change.Path, change.Before)
		after, hasAfter := read(change.Path, change.After)
		if hasBefore && hasAfter {
			change.Content = &host.Content{Before: before, After: after}
		}
		changes = append(changes, change)
	}
	return changes, s.addForms(ctx, changes)
}
