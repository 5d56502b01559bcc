package work

import (
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
)

// Changes returns what the session in ctx has changed, one change for each file.
func (s *Space) Changes(ctx context.Context) ([]host.Change, error) {
	ctx, err := s.AsItStands(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := s.Ledger(ctx).Changes(s.Source(ctx))
	if err != nil {
		return nil, err
	}
	return changes, s.addForms(ctx, changes)
}

// Source returns where a ledger finds the content that it does not hold.
func (s *Space) Source(ctx context.Context) ledger.Source {
	return ledger.Source{
		Peek:   func(name host.Path) (host.Version, []byte) { return s.peek(ctx, name) },
		Stored: func(name host.Path, version host.Version) ([]byte, error) { return s.stored(ctx, name, version) },
	}
}

// addForms finds out how git stores each of the files.
func (s *Space) addForms(ctx context.Context, changes []host.Change) error {
	if len(changes) == 0 {
		return nil
	}
	entries, err := s.host.Look(ctx, s.Rules(ctx), host.Look{Names: namesOf(changes), KeepLink: true, Want: host.WantForm})
	for i, entry := range entries {
		if !changes[i].Before.IsLink() && !changes[i].After.IsLink() {
			changes[i].Form = entry.Form
		}
	}
	return err
}

// keepForms records how git stores the files, if the workspace may be gone by the time that a patch is wanted.
func (s *Space) keepForms(ctx context.Context, changes []host.Change) error {
	if !s.home().Fleeting() {
		return nil
	}
	account := s.Ledger(ctx)
	changes = slices.DeleteFunc(slices.Clone(changes), func(change host.Change) bool {
		_, known := account.Form(change.Path)
		return known
	})
	err := s.addForms(ctx, changes)
	for _, change := range changes {
		err = errors.Join(err, account.SetForm(change.Path, change.Form))
	}
	return err
}

func namesOf(changes []host.Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = string(change.Path)
	}
	return names
}
