package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// findGit returns the .git folder for dir, and dir's place in that repository with a final slash.
func findGit(dir string) (git, prefix string) {
	for ; ; dir, prefix = filepath.Dir(dir), filepath.Base(dir)+"/"+prefix {
		git = filepath.Join(dir, ".git")
		if _, err := os.Stat(git); err == nil {
			if target, ok := strings.CutPrefix(strings.TrimSpace(string(textfile.ReadStart(git, 4096))), "gitdir: "); ok { // a worktree
				if git = target; !filepath.IsAbs(target) {
					git = filepath.Join(dir, target)
				}
			}
			return git, prefix
		}
		if filepath.Dir(dir) == dir {
			return "", ""
		}
	}
}

// gitControls lists what decides which programs git runs later, outside any sandbox.
func gitControls(git string, entry fs.DirEntry) []string {
	if entry.Type().IsRegular() {
		return []string{git}
	}
	if !entry.IsDir() {
		return nil
	}
	var found []string
	for _, name := range []string{"config", "config.worktree", "hooks", "modules", "worktrees"} {
		name = filepath.Join(git, name)
		if info, err := os.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			found = append(found, name)
		}
	}
	return found
}
