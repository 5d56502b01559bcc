package ledger

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A step is one transaction's change to one path.
type step struct {
	host.Change
	// Token is empty in a session of format 1 or 2.
	Token  host.Token `json:"token,omitempty"`
	Undone bool       `json:"undone,omitempty"`
	// Stage numbers the request that it was made in.
	Stage int `json:"stage,omitempty"`
}

// A history sums up the steps of one path, each of which has a key of its own so that a save writes only the new one.
type history struct {
	// First and Last are the ends of the steps that are in force.
	First host.Version `json:"first,omitzero"`
	Last  host.Version `json:"last,omitzero"`
	// Steps counts all of them, and Undone those that are not in force.
	Steps  int `json:"steps"`
	Undone int `json:"undone_steps,omitempty"`
	// Inherited says that all the steps in force came from older commits.
	Inherited bool `json:"inherited,omitempty"`
}

// changed leaves out a path that is as it began, and permissions that git does not know.
func (h history) changed() bool { return !h.First.SameToGit(h.Last) }

// counts reports whether the path counts toward the limit on files.
func (h history) counts() bool { return h.changed() && !h.Inherited }

func (h *history) add(s step) {
	isFirst := h.Steps == h.Undone
	h.Steps++
	if s.Undone {
		h.Undone++
		return
	}
	if isFirst {
		h.First, h.Inherited = s.Before, true
	}
	h.Last, h.Inherited = s.After, h.Inherited && s.Inherited
}

func (l Ledger) pathKey(table string, name host.Path) state.Name {
	text, _ := name.MarshalText() // it cannot fail
	return key(l.prefix(table) + string(text))
}

func (l Ledger) stepKey(name host.Path, n int) state.Name {
	return l.pathKey("step"+strconv.Itoa(n), name)
}

func (l Ledger) history(name host.Path) (history, error) {
	h, _, err := state.Get[history](l.bag, l.pathKey("file", name))
	return h, err
}

func (l Ledger) steps(name host.Path) ([]step, error) {
	h, err := l.history(name)
	steps := make([]step, h.Steps)
	for i := 0; i < len(steps) && err == nil; i++ {
		steps[i], _, err = state.Get[step](l.bag, l.stepKey(name, i+1))
	}
	return steps, err
}

func (l Ledger) stepsInForce(name host.Path) ([]step, error) {
	steps, err := l.steps(name)
	return slices.DeleteFunc(steps, func(s step) bool { return s.Undone }), err
}

// paths lists, sorted, every path that has a history.
func (l Ledger) paths() (paths []host.Path) {
	for _, text := range l.bag.Keys(l.prefix("file")) {
		var name host.Path
		if name.UnmarshalText([]byte(text)) == nil {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// Changed lists, sorted, the paths that differ from how the session found them.
func (l Ledger) Changed() (names []string) {
	for _, name := range l.paths() {
		if l.Has(string(name)) {
			names = append(names, string(name))
		}
	}
	return names
}

// Has reports whether a path is among [Ledger.Changed].
func (l Ledger) Has(name string) bool {
	h, _ := l.history(host.Path(name)) // a damaged value has no versions
	return h.changed()
}

// Counts reports whether a path is among the [Totals]' files.
func (l Ledger) Counts(name string) bool {
	h, _ := l.history(host.Path(name)) // a damaged value counts as a new file, which is the stricter for a limit
	return h.counts()
}

// Made returns the session's last version of a path that did not exist before it, or else the zero Version.
func (l Ledger) Made(name string) host.Version {
	h, _ := l.history(host.Path(name)) // as in Has
	if h.First.Exists() {
		return host.Version{}
	}
	return h.Last
}

// Add records the changes of one transaction. Authored is the part of its work that counts toward the limit on lines.
func (l Ledger) Add(token host.Token, changes, authored []host.Change) error {
	if len(changes) == 0 {
		return nil
	}
	lines := Lines(authored)
	return errors.Join(l.Amend(token, changes), state.Update(l.bag, l.totalsKey(), func(t *Totals) {
		t.Lines += lines
		t.Edits++
		t.Untested = true
	}))
}

// Amend adds to a transaction what a formatter made of its changes. That counts toward no limit.
func (l Ledger) Amend(token host.Token, changes []host.Change) error {
	if len(changes) == 0 {
		return nil
	}
	stage, err := l.stage()
	if err := errors.Join(err, l.Keep(changes)); err != nil {
		return err
	}
	for _, change := range changes {
		change := host.Change{Path: change.Path, Before: change.Before, After: change.After, Inherited: change.Inherited}
		if err := l.addStep(step{Change: change, Token: token, Stage: stage}); err != nil {
			return err
		}
	}
	return nil
}

func (l Ledger) addStep(s step) error {
	n := 0
	err := l.updateHistory(s.Path, func(h *history) {
		h.add(s)
		n = h.Steps
	})
	return errors.Join(err, state.Set(l.bag, l.stepKey(s.Path, n), s))
}

// updateHistory changes a path's history, and keeps the total of files in step.
func (l Ledger) updateHistory(name host.Path, change func(*history)) error {
	var counted, counts bool
	err := state.Update(l.bag, l.pathKey("file", name), func(h *history) {
		counted = h.counts()
		change(h)
		counts = h.counts()
	})
	if err != nil || counted == counts {
		return err
	}
	return state.Update(l.bag, l.totalsKey(), func(t *Totals) {
		if counts {
			t.Files++
		} else {
			t.Files--
		}
	})
}

// Lines counts the lines that changes add and remove. A binary file, and one that only moved, count none.
func Lines(changes []host.Change) (lines int) {
	moves := map[string]int{} // how many more files with some content were made than were deleted
	for _, c := range changes {
		if c.Before.Exists() != c.After.Exists() {
			moves[c.After.Hash]++
			moves[c.Before.Hash]--
		}
	}
	for _, c := range changes {
		if c.Content == nil {
			continue
		}
		before, after := c.Content.Before, c.Content.After
		created, deleted := !c.Before.Exists(), !c.After.Exists()
		switch {
		case created && moves[c.After.Hash] <= 0, deleted && moves[c.Before.Hash] >= 0:
			continue
		case bytes.Equal(before, after), textfile.IsBinary(before), textfile.IsBinary(after):
			continue
		case created:
			moves[c.After.Hash]--
		case deleted:
			moves[c.Before.Hash]++
		}
		added, removed := diff.Lines(before, after)
		lines += len(added) + len(removed)
	}
	return lines
}

const formTable = "form"

// Form returns how git stores a path, and whether that has been recorded.
func (l Ledger) Form(name host.Path) (host.Form, bool) {
	form, known, _ := state.Get[host.Form](l.bag, l.pathKey(formTable, name)) // a damaged value is the plain form
	return form, known
}

// SetForm records it.
func (l Ledger) SetForm(name host.Path, form host.Form) error {
	return state.Set(l.bag, l.pathKey(formTable, name), form)
}
