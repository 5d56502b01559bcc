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
			if target, ok := strings.CutPrefix(textfile.FirstLine(git), "gitdir: "); ok { // a worktree or a submodule
				git = pathFrom(dir, target)
			}
			return git, prefix
		}
		if filepath.Dir(dir) == dir {
			return "", ""
		}
	}
}

// pathFrom resolves a path that a file in dir names.
func pathFrom(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return realPath(name)
}

// gitStore returns the folder that holds the objects and branches of the checkout at top, whose own folder is git.
// A command can write a .git file that points anywhere, so it returns "" unless that folder names the checkout too.
func gitStore(top, git string) string {
	own := filepath.Join(top, ".git")
	if info, err := os.Lstat(own); err == nil && info.IsDir() {
		return own
	}
	git = realPath(git)
	if back := textfile.FirstLine(filepath.Join(git, "gitdir")); back != "" && pathFrom(git, filepath.Dir(back)) == top {
		store := filepath.Dir(filepath.Dir(git))
		if _, err := os.Stat(filepath.Join(store, "HEAD")); err == nil && filepath.Base(filepath.Dir(git)) == "worktrees" {
			return store
		}
	}
	for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(git, "config"), 1<<20))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "worktree" && pathFrom(git, strings.Trim(value, "\" \t\r\n")) == top {
			return git
		}
	}
	return ""
}

// gitControls lists what decides which programs git runs later, outside any sandbox: those paths that exist, and those
// that must not appear. git is a .git file or folder, and own the folder of the workspace's own linked worktree.
func gitControls(git, own string) (found, absent []string) {
	info, err := os.Lstat(git)
	if err == nil && info.Mode().IsRegular() {
		return []string{git}, nil
	}
	if err != nil || !info.IsDir() {
		return nil, nil
	}
	add := func(dir string, names ...string) {
		for _, name := range names {
			name = filepath.Join(dir, name)
			if info, err := os.Lstat(name); err != nil {
				absent = append(absent, name)
			} else if info.Mode()&fs.ModeSymlink == 0 {
				found = append(found, name)
			}
		}
	}
	add(git, "config", "config.worktree", "hooks", "commondir")
	modules := submoduleStores(filepath.Join(git, "modules"))
	worktrees, _ := os.ReadDir(filepath.Join(git, "worktrees")) // most repositories have none
	for _, entry := range worktrees {
		if dir := filepath.Join(git, "worktrees", entry.Name()); dir == own {
			add(dir, "config.worktree", "commondir", "gitdir")
			modules = append(modules, submoduleStores(filepath.Join(dir, "modules"))...)
		} else if entry.IsDir() && !isScratchWorktree(dir) {
			found = append(found, dir)
		}
	}
	for _, dir := range modules {
		more, moreAbsent := gitControls(dir, "")
		found, absent = append(found, more...), append(absent, moreAbsent...)
	}
	return found, absent
}

// isScratchWorktree reports whether a worktree's checkout is in a sandbox's own /tmp, where nothing outside can use it.
func isScratchWorktree(dir string) bool {
	checkout := textfile.FirstLine(filepath.Join(dir, "gitdir"))
	_, err := os.Lstat(checkout)
	return strings.HasPrefix(checkout, "/tmp/") && os.IsNotExist(err)
}

// submoduleStores finds the repositories under a modules folder. A submodule's name may hold slashes.
func submoduleStores(modules string) (stores []string) {
	entries, _ := os.ReadDir(modules) // most repositories have none
	for _, entry := range entries {
		dir := filepath.Join(modules, entry.Name())
		if _, err := os.Stat(filepath.Join(dir, "HEAD")); err == nil && entry.IsDir() {
			stores = append(stores, dir)
		} else if entry.IsDir() {
			stores = append(stores, submoduleStores(dir)...)
		}
	}
	return stores
}

// Branch returns the git branch that the workspace is on, or "" if there is none.
func (w *Workspace) Branch() string {
	git, _ := findGit(w.dir)
	if git == "" {
		return ""
	}
	branch, onBranch := strings.CutPrefix(textfile.FirstLine(filepath.Join(git, "HEAD")), "ref: refs/heads/")
	if !onBranch || branch == ".invalid" { // a repository with reftables keeps HEAD elsewhere
		return ""
	}
	return branch
}
