package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// A madePlace belongs to a checkout that the session's commands made inside the workspace. Later commands must be able
// to move or delete it, which a mount would prevent. So it stays open to them, and is cleaned after each as a new one is.
type madePlace struct {
	// controls is what the last cleaning left.
	controls string
	// own holds the settings that were taken out, and that still hold in the sandbox.
	own values
}

// madeConfig is a file among the session's kept ones, which the commands' global config includes.
const madeConfig = "gitconfig-made"

// OpenMade takes out of the command's Access the rules for the checkouts that its session has made.
func (c *Command) OpenMade() {
	c.open = c.Session.git.stillMade()
	if len(c.open) == 0 {
		return
	}
	access := *c.Access
	for _, paths := range []*[]string{&access.ReadOnly, &access.Absent, &access.GitConfigs, &access.GitHooks} {
		*paths = slices.DeleteFunc(slices.Clone(*paths), func(name string) bool { return withinAny(name, c.open) })
	}
	c.Access = &access
}

// Adopt counts as made the worktrees that an agent's session made before it was resumed. It asks for them once, and only
// if the command's Access closes a worktree to it.
func (c *Command) Adopt(author string, worktrees func() []git.Worktree) {
	if !slices.ContainsFunc(c.Access.ReadOnly, host.IsWorktreeEntry) || !c.Session.isNews("the worktrees of "+author) {
		return
	}
	for _, worktree := range worktrees() {
		if within(worktree.Top(), c.Workspace) && isPlain(worktree) {
			c.Session.git.adopt(string(worktree))
			c.Session.git.adopt(filepath.Join(worktree.Top(), ".git"))
		}
	}
}

// isPlain reports a worktree that has no settings or submodules of its own. The user may have added those, and a cleaning would take them.
func isPlain(worktree git.Worktree) bool {
	checkout, ok := git.At(worktree.Top())
	if !ok || checkout.Dir != string(worktree) {
		return false
	}
	return checkout.ReadFile("config.worktree") == "" && len(Submodules(checkout.Dir)) == 0
}

func (g *privateGit) adopt(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, known := g.made[name]; !known {
		g.made[name] = madePlace{controls: controlsOf(name)}
	}
}

// stillMade lists those that are as they were left. One in which the user has set something is theirs from now on,
// and so is the repository that holds it.
func (g *privateGit) stillMade() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var users []string
	for name, made := range g.made {
		if !exists(name) {
			delete(g.made, name)
		} else if controlsOf(name) != made.controls {
			users = append(users, name)
		}
	}
	for _, name := range users {
		maps.DeleteFunc(g.made, func(outer string, _ madePlace) bool { return within(name, outer) })
	}
	return slices.Sorted(maps.Keys(g.made))
}

// controlsOf returns a text that changes with a place's settings and with the names of its hooks.
func controlsOf(name string) string {
	var parts []string
	for _, file := range []string{name, name + "/config", name + "/config.worktree"} {
		content, _ := readRegular(file) // a place has only some of these
		parts = append(parts, string(content))
	}
	hooks, _ := readHooks(name + "/hooks") // the same
	return strings.Join(slices.Concat(parts, slices.Sorted(maps.Keys(hooks))), "\x00")
}

// staysOpen reports whether a new place is a [madePlace]. The workspace's own repository and its submodules are not.
func (w *gitWork) staysOpen(place gitPlace) bool {
	if place.kind == worktreePlace && within(git.Worktree(place.path).Top(), w.policy.workspace) {
		return true
	}
	if filepath.Base(place.path) == ".git" {
		return filepath.Dir(place.path) != w.policy.workspace
	}
	return withinAny(place.path, slices.Collect(maps.Keys(w.made)))
}

// noteMade remembers a place that has just been cleaned of these settings.
func (w *gitWork) noteMade(name string, taken values) {
	own := values{}
	maps.Copy(own, w.made[name].own)
	maps.Copy(own, taken)
	w.made[name] = madePlace{controlsOf(name), own}
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// shareMade gives later commands the settings of each madePlace, in that repository alone.
func (w *gitWork) shareMade() error {
	var includes git.Config
	for _, name := range slices.Sorted(maps.Keys(w.made)) {
		own := w.made[name].own
		if len(own) == 0 || !exists(name) { // it is not forgotten yet, as a guardrail's revert may bring it back
			continue
		}
		file := madeConfig + "-" + nameFor(name)
		if err := replaceIn(w.policy.session.Dir(), file, []byte(own.applyTo(nil).String())); err != nil {
			return err
		}
		includes = append(includes, git.Setting{Key: "includeif.gitdir:" + escapeGlob.Replace(name) + ".path", Value: file})
	}
	text := includes.String()
	if text == w.shared {
		return nil
	}
	w.shared = text
	return replaceIn(w.policy.session.Dir(), madeConfig, []byte(text))
}
