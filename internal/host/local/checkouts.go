package local

import (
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
