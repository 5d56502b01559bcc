package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/textfile"
)

// layout lists the settings with which git describes a new repository. None names a program.
const layout = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.symlinks core.ignorecase core.precomposeunicode
	extensions.objectformat extensions.refstorage extensions.relativeworktrees submodule.active`

// repositories lists the workspace's own .git and the folders of all submodules, as they are now.
func (w *gitWork) repositories() (dirs []string) {
	var add func(dir string)
	add = func(dir string) {
		info, err := os.Lstat(dir)
		if err != nil || slices.Contains(dirs, dir) || !withinAny(dir, w.policy.writable) {
			return
		}
		dirs = append(dirs, dir)
		if info.IsDir() {
			for _, module := range Submodules(dir) {
				add(module)
			}
		}
	}
	add(filepath.Join(w.policy.workspace, ".git"))
	if w.access.Top != "" {
		add(w.access.Git)
	}
	for _, config := range w.access.GitConfigs {
		add(filepath.Dir(config))
	}
	return dirs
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

// cleanNew takes out of a repository that the command has made all that could run a program or show another
// repository. No rule could cover those files before they existed.
// It returns the keys that still hold in the sandbox, and the names of what is gone.
func (w *gitWork) cleanNew(dir, aside string) (stayed, removed []string, err error) {
	w.known = append(w.known, dir)
	var unwanted []string
	if info, statErr := os.Lstat(dir); statErr == nil && !info.IsDir() { // a file or link that leads to the repository
		target, isFile := strings.CutPrefix(textfile.FirstLine(dir), "gitdir: ")
		if !isFile || !w.isOwn(filepath.Dir(dir), target) {
			unwanted = append(unwanted, dir)
		}
	} else {
		stayed, err = w.cleanConfig(filepath.Join(dir, "config"), aside)
		unwanted = w.controlsIn(dir)
	}
	faults := []error{err}
	for _, name := range unwanted {
		removed = append(removed, strings.TrimPrefix(name, w.policy.workspace+"/"))
		faults = append(faults, copyAside(name, filepath.Join(aside, nameFor(name))), w.policy.remove(name))
	}
	if w.policy.home == nil || w.policy.cache.mounts == nil { // no later command gets a copy
		return nil, append(removed, stayed...), errors.Join(faults...)
	}
	return stayed, removed, errors.Join(faults...)
}

// isOwn reports whether a path that a file in dir names is one that the command could write anyway.
func (w *gitWork) isOwn(dir, name string) bool {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return withinAny(disk.RealPath(name), w.policy.writable)
}

// controlsIn lists the hooks of a new repository, and its files that lead git elsewhere.
func (w *gitWork) controlsIn(dir string) (names []string) {
	hooks := filepath.Join(dir, "hooks")
	if found, err := readHooks(hooks); len(found) > 0 || err != nil && exists(hooks) || disk.RealPath(hooks) != hooks {
		names = append(names, hooks)
	}
	for _, name := range below(dir, "commondir config.worktree") {
		if _, err := os.Lstat(name); err == nil {
			names = append(names, name)
		}
	}
	isForeign := func(objects string) bool { return !w.isOwn(dir, objects) && !withinAny(objects, w.access.Readable) }
	if slices.ContainsFunc(git.Repository{Common: dir}.Borrowed(), isForeign) {
		names = append(names, filepath.Join(dir, "objects/info/alternates"))
	}
	return names
}

// cleanConfig writes a new repository's config again, with only its layout and what a [border] admits.
func (w *gitWork) cleanConfig(file, aside string) (stayed []string, err error) {
	if _, err := os.Lstat(file); err != nil {
		return nil, nil //nolint:nilerr // it has none
	}
	content, _ := readRegular(file) // anything else sets nothing
	config := git.ParseConfig(string(content))
	changes := valuesOf(config)
	maps.DeleteFunc(changes, func(key string, all []string) bool {
		isCheckout := key == "core.worktree" && len(all) == 1 && w.isOwn(filepath.Dir(file), all[0])
		return isCheckout || slices.Contains(strings.Fields(layout), key)
	})
	_, stay := (&border{added: map[string]bool{}}).sort(changes)
	config = slices.DeleteFunc(config, func(s git.Setting) bool { return stay[s.Key] != nil })
	if len(stay) > 0 {
		err = copyAside(file, filepath.Join(aside, nameFor(file)))
	}
	err = errors.Join(err, w.policy.replace(file, []byte(config.String())))
	delete(w.configs, file)
	c := w.config(file)
	c.own, c.first = stay, nil
	for _, setting := range config {
		if section, name, _ := setting.Parts(); section == "remote" {
			c.added[name] = true
		}
	}
	return slices.Collect(maps.Keys(stay)), err
}

func (p *policy) remove(name string) error {
	root, inside, err := p.rootOf(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(inside)
}
