package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/text"
)

// layout lists the settings with which git describes a new repository. None names a program.
const layout = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.symlinks core.ignorecase core.precomposeunicode
	core.sparsecheckout core.sparsecheckoutcone index.sparse
	extensions.objectformat extensions.refstorage extensions.relativeworktrees extensions.worktreeconfig submodule.active`

// cleanAllBut takes out of the places that are not the user's all that could run a program or show another repository.
// It returns the names of those that lost something.
func (w *gitWork) cleanAllBut(isUsers func(gitPlace) bool) (cleaned []string) {
	places := w.places()
	for _, place := range places {
		if isUsers(place) {
			continue
		}
		relock := w.policy.unlock(place)
		staysOpen := w.staysOpen(place)
		taken, droppedBefore := values{}, len(w.dropped)
		switch place.kind {
		case pointerPlace:
			if !leadsTo(place, places) {
				w.drop(place.path)
			}
		case worktreePlace:
			w.resetCommonDir(place.path)
			taken = w.cleanConfig(filepath.Join(place.path, "config.worktree"), staysOpen)
		case repositoryPlace:
			taken = w.cleanConfig(filepath.Join(place.path, "config"), staysOpen)
			maps.Copy(taken, w.cleanConfig(filepath.Join(place.path, "config.worktree"), staysOpen))
			w.drop(w.controlsIn(place.path)...)
		}
		if staysOpen {
			w.noteMade(place.path, taken)
		}
		relock()
		if len(taken) > 0 || len(w.dropped) > droppedBefore {
			cleaned = append(cleaned, strings.TrimPrefix(place.path, w.policy.workspace+"/"))
		}
	}
	return cleaned
}

// warningOf tells the user of the places that were cleaned, if there are any.
func (w *gitWork) warningOf(cleaned []string) string {
	if len(cleaned) == 0 || w.access.Origin != "" { // the user makes nothing in a fork
		return ""
	}
	return fmt.Sprintf("git's settings, hooks or links were taken out of %s, as a command or job may have made them. If they were yours, copy them back from %s",
		text.Head(listed(cleaned), mostListed), w.aside)
}

// leadsTo reports whether a pointer is harmless: git either takes it for none, or follows it to one of the places.
// A path that git might read in another way than this program does is not.
func leadsTo(pointer gitPlace, places []gitPlace) bool {
	if disk.RealPath(pointer.path) != pointer.path || pointer.text == "" && !isEmpty(pointer.path) {
		return false
	}
	target, isPointer := strings.CutPrefix(strings.TrimSuffix(pointer.text, "\n"), "gitdir: ")
	if !isPointer {
		return true
	}
	if target != filepath.Clean(target) || strings.ContainsFunc(target, unicode.IsControl) {
		return false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(pointer.path), target)
	}
	target = disk.RealPath(target)
	return slices.ContainsFunc(places, func(place gitPlace) bool { return place.path == target && place.kind != pointerPlace })
}

func isEmpty(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// resetCommonDir makes a linked worktree take its settings and hooks from the repository that holds it.
func (w *gitWork) resetCommonDir(dir string) {
	const usual = "../..\n"
	file := filepath.Join(dir, "commondir")
	if content, _ := readRegular(file); string(content) != usual { // also if it cannot be read
		w.drop(file)
		w.faults = append(w.faults, w.policy.replace(file, []byte(usual)))
	}
}

// drop moves files and folders aside.
func (w *gitWork) drop(names ...string) {
	for _, name := range names {
		w.dropped = append(w.dropped, strings.TrimPrefix(name, w.policy.workspace+"/"))
		w.faults = append(w.faults, copyAside(name, filepath.Join(w.aside, nameFor(name))), w.policy.remove(name))
	}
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
	commonDir := filepath.Join(dir, "commondir")
	if _, err := os.Lstat(commonDir); err == nil {
		names = append(names, commonDir)
	}
	isForeign := func(objects string) bool { return !w.isOwn(dir, objects) && !withinAny(objects, w.access.Readable) }
	if slices.ContainsFunc(git.Repository{Common: dir}.Borrowed(), isForeign) {
		names = append(names, filepath.Join(dir, "objects/info/alternates"))
	}
	return names
}

// cleanConfig writes a new config again, with only its layout and what a [border] admits. It returns the other settings.
func (w *gitWork) cleanConfig(file string, staysOpen bool) values {
	if _, err := os.Lstat(file); err != nil {
		return values{}
	}
	content, readErr := readRegular(file) // anything else sets nothing
	config := git.ParseConfig(string(content))
	changes := valuesOf(config)
	maps.DeleteFunc(changes, func(key string, all []string) bool {
		isCheckout := key == "core.worktree" && len(all) == 1 && w.isOwn(filepath.Dir(file), all[0])
		return isCheckout || slices.Contains(strings.Fields(layout), key)
	})
	_, stay := (&border{added: map[string]bool{}}).sort(changes)
	config = slices.DeleteFunc(config, func(s git.Setting) bool { return stay[s.Key] != nil })
	if len(stay) > 0 {
		w.faults = append(w.faults, copyAside(file, filepath.Join(w.aside, nameFor(file))))
	}
	if clean := config.String(); readErr != nil || clean != string(content) {
		w.faults = append(w.faults, w.policy.replace(file, []byte(clean)))
	}
	delete(w.configs, file)
	if !staysOpen {
		w.keepPrivate(file, config, stay)
	}
	laterCommandsGetCopy := w.policy.home != nil && w.policy.cache.mounts != nil
	if staysOpen || laterCommandsGetCopy {
		w.kept = slices.AppendSeq(w.kept, maps.Keys(stay))
	} else {
		w.dropped = slices.AppendSeq(w.dropped, maps.Keys(stay))
	}
	return stay
}

// keepPrivate starts the [privateConfig] of a file that holds config, with the settings that were taken out of it.
func (w *gitWork) keepPrivate(file string, config git.Config, taken values) {
	c := w.config(file)
	c.own, c.first = maps.Clone(taken), nil
	for _, setting := range config {
		if section, name, _ := setting.Parts(); section == "remote" {
			c.added[name] = true
		}
	}
}

// unlock lets this process change a place, although the command has made its folder read-only.
func (p *policy) unlock(place gitPlace) (relock func()) {
	dir := place.path
	if place.kind == pointerPlace {
		dir = filepath.Dir(dir)
	}
	root, inside, err := p.rootOf(dir)
	if err != nil {
		return func() {} // the change will report that
	}
	restore := func() {}
	if info, err := root.Lstat(inside); err == nil {
		restore = root.Unlock(inside, info.Mode())
	}
	return func() {
		restore()
		root.Close()
	}
}

func (p *policy) remove(name string) error {
	root, inside, err := p.rootOf(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(inside)
}
