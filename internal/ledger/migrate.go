package ledger

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// Migrate brings the values of an older session to the present format. Dir is the session's workspace.
// It does nothing to a session that has none.
func Migrate(bag *state.Bag, dir string, dryRun bool) error {
	l := Ledger{bag: bag}
	if dryRun {
		l.dry = "dry-"
	}
	return errors.Join(l.fromFormat2(dir), l.fromFormat1())
}

// olderStepsKey marks a session that has steps with no token.
var olderStepsKey = key("journal.older")

func (l Ledger) hasOlderSteps() bool {
	has, _, _ := state.Get[bool](l.bag, olderStepsKey)
	return has
}

// fromFormat2 converts a ledger that knew its workspace by its path, and whose undone steps lay past the count.
func (l Ledger) fromFormat2(dir string) error {
	oldHome, oldStore := key("journal.home"), key("journal.store")
	home, isFormat2, _ := state.Get[host.Path](l.bag, oldHome) // a damaged value is none
	store, _, _ := state.Get[host.Path](l.bag, oldStore)
	for _, name := range []string{dir, string(home)} {
		l.bag.Rename("workspace."+host.PathID(name)+".", "workspace.")
	}
	if start, found, _ := state.Get[map[string][]string](l.bag, key("workspace.start")); found {
		l.bag.Delete(key("workspace.start"))
		_ = state.Set(l.bag, Ledger{}.Key("start", ""), append([]string{}, start[host.PathID(dir)]...)) // the key is new
	}
	if !isFormat2 {
		if l.Home().Dir == "" && dir != "" {
			l.SetHome(Home{Dir: host.Path(dir)})
		}
		return nil
	}
	l.bag.Delete(oldHome)
	l.bag.Delete(oldStore)
	l.SetHome(Home{Dir: home, Store: store})
	type oldHistory struct {
		history
		UndonePast int `json:"undone"`
	}
	for _, name := range l.paths() {
		old, _, err := state.Get[oldHistory](l.bag, l.pathKey("file", name))
		if err != nil {
			return err
		}
		for n := old.Steps + 1; n <= old.Steps+old.UndonePast; n++ {
			err = errors.Join(err, state.Update(l.bag, l.stepKey(name, n), func(s *step) { s.Undone = true }))
		}
		old.Steps, old.Undone = old.Steps+old.UndonePast, old.UndonePast
		l.bag.Delete(l.pathKey("file", name))
		if err := errors.Join(err, state.Set(l.bag, l.pathKey("file", name), old.history), state.Set(l.bag, olderStepsKey, true)); err != nil {
			return err
		}
	}
	return nil
}

// inferUndone marks the steps of an older format that an undo has taken back. Those name no transaction, so only the
// file can tell: they are in force up to the one whose result it holds.
func inferUndone(steps []step, peek func() host.Version) {
	older := slices.IndexFunc(steps, func(s step) bool { return s.Token != "" })
	if older < 0 {
		older = len(steps)
	}
	if older == 0 {
		return
	}
	var now host.Version
	if next := slices.IndexFunc(steps[older:], func(s step) bool { return !s.Undone }); next >= 0 {
		now = steps[older+next].Before
	} else {
		now = peek()
	}
	inForce := older // if the file is none of their versions, someone else has changed it since
	for i, s := range slices.Backward(steps[:older]) {
		if s.After.SameToGit(now) {
			inForce = i + 1
			break
		}
		if s.Before.SameToGit(now) {
			inForce = i
			break
		}
	}
	for i := range older {
		steps[i].Undone = i >= inForce
	}
}

// asOnDisk stands for the result of a change in format 1, which kept only each file's first content.
var asOnDisk = host.Version{Kind: host.Legacy}

// fromFormat1 turns the two accounts of such a session into a ledger.
func (l Ledger) fromFormat1() error {
	const changedPrefix, workspacePrefix = "guard.changed/", "workspace."
	type original struct {
		Exists bool        `json:"exists"`
		Mode   fs.FileMode `json:"mode"`
		Data   []byte      `json:"data"`
	}
	originals := map[string]*original{}
	for _, name := range l.bag.Keys(changedPrefix) {
		originals[name] = &original{}
		l.bag.Delete(key(changedPrefix + name))
	}
	for _, rest := range l.bag.Keys(workspacePrefix) {
		table, name, _ := strings.Cut(rest, ":")
		if !strings.HasSuffix(table, "original") {
			continue
		}
		o, _, err := state.Get[*original](l.bag, key(workspacePrefix+rest))
		if err != nil {
			return err
		}
		l.bag.Delete(key(workspacePrefix + rest))
		if o != nil {
			originals[name] = o
		}
	}
	if len(originals) == 0 {
		return nil
	}
	var changes []host.Change
	for name, o := range originals {
		change := host.Change{Path: host.Path(name), After: asOnDisk, Content: &host.Content{Before: o.Data}}
		if o.Exists {
			change.Before = host.VersionOf(o.Mode, o.Data)
		}
		changes = append(changes, change)
	}
	totals, err := l.Totals() // they have counted these files already
	return errors.Join(err, l.Amend("", changes), state.Set(l.bag, l.totalsKey(), totals), state.Set(l.bag, olderStepsKey, true))
}
