package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/internal/host/git"
)

// A gitPlace is a file or folder that has a say in which programs git runs in some checkout.
type gitPlace struct {
	path string
	kind placeKind
	// text is what a pointer holds.
	text string
}

type placeKind int

const (
	repositoryPlace placeKind = iota
	// worktreePlace is the folder in which a repository keeps the state of a linked worktree.
	worktreePlace
	// pointerPlace is a file or link named .git, which leads to one of the others.
	pointerPlace
)

// places lists those that the command can write, as they are now.
func (w *gitWork) places() (places []gitPlace) {
	seen := map[string]bool{}
	var add func(name string, kind placeKind)
	add = func(name string, kind placeKind) {
		info, err := os.Lstat(name)
		if err != nil || seen[name] || !withinAny(name, w.policy.writable) {
			return
		}
		seen[name] = true
		if !info.IsDir() {
			places = append(places, gitPlace{name, pointerPlace, string(readContent(name, info))})
			return
		}
		places = append(places, gitPlace{path: name, kind: kind})
		for _, module := range Submodules(name) {
			add(module, repositoryPlace)
		}
		for _, worktree := range subfolders(filepath.Join(name, "worktrees")) {
			add(worktree, worktreePlace)
		}
	}
	add(filepath.Join(w.policy.workspace, ".git"), repositoryPlace)
	if w.access.Top != "" {
		add(w.access.Git, repositoryPlace)
	}
	for _, top := range w.checkouts() {
		add(filepath.Join(top, ".git"), repositoryPlace)
	}
	for _, config := range w.access.GitConfigs {
		add(filepath.Dir(config), repositoryPlace)
	}
	return places
}

// guarded lists the places that the sandbox's rules cover. It leaves out those that are open to the command.
func (w *gitWork) guarded(open []string) []gitPlace {
	return slices.DeleteFunc(w.places(), func(place gitPlace) bool {
		return withinAny(place.path, open) || place.kind == worktreePlace && git.Worktree(place.path).Scratch()
	})
}

// Submodules returns the repositories that one keeps for its submodules.
func Submodules(dir string) []string { return repositoriesIn(filepath.Join(dir, "modules")) }

// repositoriesIn goes down through other folders, as a submodule's name may hold slashes.
func repositoriesIn(dir string) (found []string) {
	for _, name := range subfolders(dir) {
		if exists(filepath.Join(name, "HEAD")) {
			found = append(found, name)
		} else {
			found = append(found, repositoriesIn(name)...)
		}
	}
	return found
}
