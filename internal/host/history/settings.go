package history

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// readSettings returns the keys of a repository's config that belong to its state. Their values have no credentials.
func readSettings(repository git.Repository) map[host.Path]host.Text {
	settings := map[host.Path]host.Text{}
	for _, setting := range repository.Config() {
		if setting.IsState() {
			settings[host.Path(setting.Key)] += host.Text(git.WithoutCredentials([]byte(setting.Value))) + "\n"
		}
	}
	return settings
}

func (s *State) writeSetting(ctx context.Context, change host.RepoChange) error {
	setting := git.Setting{Key: string(change.Name)}
	if !setting.IsState() {
		return errUnknownPart
	}
	top := s.repository.Top
	if change.Before != "" {
		if _, err := git.Text(ctx, top, "", "config", "--local", "--unset-all", "--", setting.Key); err != nil {
			return err
		}
	}
	for _, value := range slices.Collect(strings.Lines(string(change.After))) {
		if _, err := git.Text(ctx, top, "", "config", "--local", "--add", "--", setting.Key, strings.TrimSuffix(value, "\n")); err != nil {
			return err
		}
	}
	return nil
}
