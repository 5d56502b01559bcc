package journal

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
)

// SessionAtWork returns the session whose call is running commands in this process, or "".
func (j *Journal) SessionAtWork() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.open {
		if t.Scope == host.Everything {
			return t.Session
		}
	}
	return ""
}

// WorktreesAdded returns the changes by which a session's calls added worktrees, less those that they removed again.
func (j *Journal) WorktreesAdded(ctx context.Context, rules host.Rules, session string) (added []host.RepoChange, err error) {
	records, err := j.Records(ctx, rules, host.RecordQuery{Session: session})
	for _, r := range slices.Backward(records) {
		if !r.State.InForce() || r.Session != session || r.Scope == host.Background { // a job's changes may be the user's
			continue
		}
		for _, change := range r.Git {
			if change.Part != host.Worktree {
				continue
			}
			added = slices.DeleteFunc(added, func(old host.RepoChange) bool { return old.Repo == change.Repo && old.Name == change.Name })
			if change.After != "" {
				added = append(added, change)
			}
		}
	}
	return added, err
}
