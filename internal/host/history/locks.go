package history

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/host"
)

// CheckLocks fails if git has locked a file that these changes, which are among the plan's own, must write.
func (p *Plan) CheckLocks(changes []host.RepoChange) error {
	for _, change := range changes {
		for _, file := range p.states[change.Repo].lockedFor(change) {
			if _, err := os.Lstat(file + ".lock"); err == nil {
				return lockError(file + ".lock")
			}
		}
	}
	return nil
}

func lockError(lock string) error {
	return fmt.Errorf("git has locked the repository: wait for that git to end, or if none is running, delete %s", lock)
}

// lockedFor returns the files that are locked while a change is made.
func (s *State) lockedFor(change host.RepoChange) []string {
	switch change.Part {
	case host.Staged:
		return []string{filepath.Join(s.repository.Dir, "index")}
	case host.Setting:
		return []string{filepath.Join(s.repository.Common, "config")}
	case host.Stash: // it may be deleted, and made again
		return s.lockedForRef(stashRef, true)
	case host.Ref:
		return s.lockedForRef(string(change.Name), change.After == "")
	}
	return nil
}

func (s *State) lockedForRef(name string, isDeleted bool) []string {
	dir := s.repository.Common
	if name == "HEAD" || isPerWorktree(name) {
		dir = s.repository.Dir
	}
	files := []string{filepath.Join(dir, name), filepath.Join(dir, "reftable", "tables.list")}
	if isDeleted {
		files = append(files, filepath.Join(s.repository.Common, "packed-refs"))
	}
	if s.Refs["HEAD"] == symbolic+name { // the move goes into HEAD's log too
		files = append(files, filepath.Join(s.repository.Dir, "HEAD"))
	}
	return files
}
