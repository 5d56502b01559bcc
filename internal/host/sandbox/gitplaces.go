package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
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
	// pointerPlace is a file or link that leads to the others: a .git, or a link in place of a folder that holds them.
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
		addAll := func(folder string, list func(string) []string, kind placeKind) {
			if _, err := os.Readlink(folder); err == nil { // behind it, one of the user's repositories would look new
				add(folder, pointerPlace)
				return
			}
			for _, inner := range list(folder) {
				add(inner, kind)
			}
		}
		addAll(filepath.Join(name, "modules"), repositoriesIn, repositoryPlace)
		addAll(filepath.Join(name, "worktrees"), subfolders, worktreePlace)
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

// controlStamps holds the stamps of the files that have a say in a repository, by their names in it. They stay the same
// when a folder above them is moved, and no command can give them to other files.
type controlStamps map[string]host.Stamp

func stampControls(repository string) controlStamps {
	stamps := controlStamps{}
	for name := range listAll(below(repository, "config config.worktree hooks commondir objects/info/alternates")) {
		stamps[strings.TrimPrefix(name, repository)], _ = files.StampAt(name) // one that has just gone has none
	}
	return stamps
}

// stampKnown notes how to recognise the known repositories at another path.
func (w *gitWork) stampKnown() {
	if w.exposed.commands > 0 { // one of those may have just changed a repository
		return
	}
	for _, place := range w.known {
		if place.kind == repositoryPlace {
			w.knownStamps = append(w.knownStamps, stampControls(place.path))
		}
	}
}

// isKnown reports a place that was there before the command, or a repository that has only been moved since.
func (w *gitWork) isKnown(place gitPlace) bool {
	if slices.Contains(w.known, place) {
		return true
	}
	if place.kind != repositoryPlace {
		return false
	}
	now := stampControls(place.path)
	return len(now) > 0 && slices.ContainsFunc(w.knownStamps, func(old controlStamps) bool { return maps.Equal(old, now) })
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
