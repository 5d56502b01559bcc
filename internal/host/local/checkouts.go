package local

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/sandbox"
)

// checkouts returns the absolute paths of the folders in the workspace that may have a .git now.
//
// A plain git status goes into each one that an index names, and obeys its settings. So those count too, even in a folder
// that no scan enters.
func (h *Host) checkouts() []string {
	h.refreshSecrets()
	tops := map[string]bool{}
	var add func(top string)
	addNamedBy := func(repository git.Repository) {
		for _, name := range h.scanner.Indexes.Of(repository).Submodules() {
			add(filepath.Join(repository.Top, name))
		}
	}
	add = func(top string) {
		if _, inside := h.relative(top); !inside || tops[top] || disk.RealPath(top) != top {
			return
		}
		tops[top] = true
		if repository, ok := git.At(top); ok {
			addNamedBy(repository)
		}
	}
	if repository, ok := git.Find(h.root.Dir); ok {
		addNamedBy(repository)
	}
	for _, name := range h.lookout.checkoutsSeen() {
		add(h.root.Abs(name))
	}
	return slices.Sorted(maps.Keys(tops))
}

// worktreesMadeBy returns git's entries for the worktrees that a session has made, in this run or an earlier one.
func (h *Host) worktreesMadeBy(ctx context.Context, rules host.Rules, session string) (made []git.Worktree) {
	added, _ := h.WorktreesAdded(ctx, rules, session) // without the records, they count as the user's
	for _, change := range added {
		if owner, ok := git.At(h.root.Abs(string(change.Repo))); ok {
			made = append(made, git.Worktree(filepath.Join(owner.Common, "worktrees", string(change.Name))))
		}
	}
	return made
}

// cleanAfterKill is [journal.Options.Recover].
func (h *Host) cleanAfterKill(rules host.Rules, note []byte, ended time.Time) {
	h.secretsForJournal(rules, nil) // its scan finds the checkouts too
	warning := sandbox.CleanAfterKill(note, ended, h.root.Dir, h.checkouts)
	if warning == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.warnings = append(h.warnings, warning)
}

func (h *Host) showWarnings(warn func(string)) {
	if warn == nil {
		return
	}
	h.mu.Lock()
	warnings := h.warnings
	h.warnings = nil
	h.mu.Unlock()
	for _, warning := range warnings {
		warn(warning)
	}
}
