package history

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// withNeededCuts returns the list of shallow commits that a change wants, and those present ones whose parents were never
// fetched. A remote's branch may still lead to such a commit, and git would then fail at it.
func (s *State) withNeededCuts(ctx context.Context, change host.RepoChange) host.Text {
	list := strings.TrimSuffix(string(change.After), progressEnd)
	wanted := firstHashes(list)
	for _, commit := range firstHashes(string(change.Before)) {
		if !slices.Contains(wanted, commit) && s.lacksParentOf(ctx, commit) {
			list += commit + "\n"
		}
	}
	if list == "" {
		return ""
	}
	return host.Text(list + progressEnd)
}

func (s *State) lacksParentOf(ctx context.Context, commit string) bool {
	text, _ := git.Text(ctx, s.repository.Top, "", "cat-file", "commit", commit) // a commit that is gone needs no cut
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return len(s.missing(ctx, parents)) > 0
}
