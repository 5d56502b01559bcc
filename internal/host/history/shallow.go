package history

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

func isShallow(change host.RepoChange) bool {
	return change.Part == host.Progress && change.Name == host.Shallow
}

// cutsIn returns the commits, each on a line, in a value of the file [host.Shallow]. valueOfCuts is its reverse.
func cutsIn(value host.Text) host.Text {
	return host.Text(strings.TrimSuffix(string(value), progressEnd))
}

func valueOfCuts(cuts host.Text) host.Text {
	if cuts == "" { // git takes even an empty file for a shallow repository
		return ""
	}
	return cuts + progressEnd
}

// fitCuts makes a change to a list of shallow commits, and leaves in it those of other fetches.
func fitCuts(change host.RepoChange, now host.Text) host.Text {
	change.Before, change.After = cutsIn(change.Before), cutsIn(change.After)
	return valueOfCuts(fitList(change, cutsIn(now)))
}

// withNeededCuts returns the list of shallow commits that a change wants, and those present ones whose parents were never
// fetched. A remote's branch may still lead to such a commit, and git would then fail at it.
func (s *State) withNeededCuts(ctx context.Context, change host.RepoChange) host.Text {
	cuts := cutsIn(change.After)
	wanted := firstHashes(string(cuts))
	for _, commit := range firstHashes(string(change.Before)) {
		if !slices.Contains(wanted, commit) && s.lacksParentOf(ctx, commit) {
			cuts += host.Text(commit + "\n")
		}
	}
	return valueOfCuts(cuts)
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
