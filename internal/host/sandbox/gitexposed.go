package sandbox

import (
	"bytes"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host/git"
)

// exposedGit holds git's config and hooks as they were before commands could write them. Landlock cannot keep a command
// from that, as each right that it has in the workspace holds for all below it. So they are put back instead.
//
// Commands that run at the same time share one. Otherwise the later one would take what the earlier has planted for the
// user's own, and put that back.
type exposedGit struct {
	commands int
	configs  map[string][]byte
	hooks    map[string]map[string]*original // by folder
}

// inertSections hold the settings that neither run a program nor say where to push. A command may need one until it ends.
const inertSections = "user author committer advice color gc init pull"

// expose notes what the command can write.
func (w *gitWork) expose() {
	e, p := &w.exposed, w.policy
	if e.commands == 0 {
		e.configs, e.hooks = map[string][]byte{}, map[string]map[string]*original{}
	}
	for _, name := range w.access.GitConfigs {
		content, err := readRegular(name)
		if err != nil || !withinAny(name, p.writable) {
			continue
		}
		if _, known := e.configs[name]; !known {
			e.configs[name] = content
		}
		w.config(name)
		w.openConfigs = append(w.openConfigs, name)
	}
	for _, dir := range w.access.GitHooks {
		if !withinAny(dir, p.writable) {
			continue
		}
		if e.hooks[dir] == nil {
			e.hooks[dir] = readOriginals([]string{dir})
		}
		w.openHooks = append(w.openHooks, dir)
	}
	p.covered = slices.Concat(w.openConfigs, w.openHooks)
	if len(p.covered) > 0 {
		e.commands++
	}
}

// end says that the command, and all that it started, have ended.
func (w *gitWork) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.openConfigs)+len(w.openHooks) > 0 {
		w.exposed.commands--
	}
}

// patrol takes back a hook, or a setting that the user's git must not see, while the command still runs.
func (w *gitWork) patrol() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.takeBackAll(slices.DeleteFunc(slices.Clone(w.openConfigs), w.isInert))
}

// isInert reports whether a config has only such changes as can wait for the command's end.
func (w *gitWork) isInert(name string) bool {
	before := w.exposed.configs[name]
	now, err := readRegular(name)
	if err != nil || bytes.Equal(now, before) {
		return err == nil
	}
	c, users := w.config(name), valuesOf(git.ParseConfig(string(before)))
	trial := border{users: users, added: maps.Clone(c.added), first: c.first}
	_, stay := trial.sort(users.changesTo(valuesOf(git.ParseConfig(string(now)))))
	for key := range stay {
		if section, _, _ := (git.Setting{Key: key}).Parts(); !slices.Contains(strings.Fields(inertSections), section) {
			return false
		}
	}
	return true
}

// takeBackAll puts back these configs, and the hooks.
func (w *gitWork) takeBackAll(configs []string) {
	if len(configs)+len(w.openHooks) == 0 {
		return
	}
	for _, name := range configs {
		stayed, err := w.takeBack(name)
		w.dropped, w.faults = append(w.dropped, stayed...), append(w.faults, err)
	}
	for _, dir := range w.openHooks {
		hooks := restorer{policy: w.policy, paths: []string{dir}, originals: w.exposed.hooks[dir]}
		restored, err := hooks.restoreTo(w.aside)
		w.dropped, w.faults = append(w.dropped, restored...), append(w.faults, err)
		w.changedHooks = w.changedHooks || len(restored) > 0 || err != nil
	}
	// A command that plants the same again and again must not fill the memory.
	slices.Sort(w.dropped)
	w.dropped = slices.Compact(w.dropped)
	w.faults = slices.DeleteFunc(w.faults, func(err error) bool { return err == nil })
	w.faults = w.faults[:min(len(w.faults), mostFaults)]
}

const mostFaults = 5

// takeBack puts back a config that the command could write, and then makes the changes that are allowed.
// The command's own text is never kept, as git might read in it what this program does not.
func (w *gitWork) takeBack(original string) (stayed []string, err error) {
	before := w.exposed.configs[original]
	now, err := readRegular(original)
	if err == nil && bytes.Equal(now, before) {
		return nil, nil
	}
	if err := errors.Join(copyAside(original, filepath.Join(w.aside, nameFor(original))), w.policy.replace(original, before)); err != nil {
		return nil, err
	}
	if err != nil {
		return []string{"the removal of " + original}, nil //nolint:nilerr // it is back
	}
	stay, err := w.config(original).export(valuesOf(git.ParseConfig(string(before))).changesTo(valuesOf(git.ParseConfig(string(now)))))
	if content, readErr := readRegular(original); readErr == nil {
		w.exposed.configs[original] = content
	}
	return slices.Collect(maps.Keys(stay)), err
}
