// Package ledger is a session's share of the journal: the changes that its calls made, file by file.
//
// It lives in the session, content included, so that the list of changed files, the diff and the limits hold in any
// process, with or without the journal's folder. All of them read this one account.
package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A Ledger is the account of one session and its sub-agents, for one folder.
type Ledger struct {
	bag     *state.Bag
	folder  string // "" for the session's own, and else a prefix that tells it from others
	dry     string
	secrets []string
}

// The names of a ledger's values are part of the session format.
var (
	homeKey = key("journal.home")
	turnKey = state.Name{Life: state.Request, Key: "journal.turn"}
)

func key(name string) state.Name { return state.Name{Life: state.Session, Key: name} }

// Open returns the ledger of the session in ctx for a folder. With "" it is that of the session's own folder.
// A dry run's changes are kept apart.
func Open(ctx context.Context, dir string, dryRun bool) Ledger {
	l := Ledger{bag: state.From(ctx).ForWorkspace(), secrets: redact.From(ctx).Values()}
	if home := Home(l.bag); dir != "" && home != "" && home != dir {
		l.folder = FolderID(dir) + "."
	}
	if dryRun {
		l.dry = "dry-"
	}
	return l
}

// Home returns the session's own folder, or "".
func Home(bag *state.Bag) string {
	home, _, _ := state.Get[journal.Path](bag, homeKey) // a damaged value is none
	return string(home)
}

// SetHome names the session's own folder.
func SetHome(bag *state.Bag, dir string) {
	if Home(bag) != dir {
		_ = state.Set(bag, homeKey, journal.Path(dir))
	}
}

// Turn returns a name that is the same until the user's next request.
func (l Ledger) Turn() string {
	turn, _, _ := state.Get[string](l.bag, turnKey)
	if turn == "" {
		_ = state.Update(l.bag, turnKey, func(held *string) {
			if *held == "" {
				*held = rand.Text()[:12]
			}
			turn = *held
		})
	}
	return turn
}

// Totals is guard.Tally, which documents it.
type Totals struct {
	Files    int  `json:"files"`
	Lines    int  `json:"lines"`
	Commands int  `json:"commands"`
	Edits    int  `json:"edits,omitempty"`
	Untested bool `json:"untested,omitempty"`
}

func (l Ledger) totalsKey() state.Name {
	if l.folder == "" { // every step reads the totals, and a constant needs no allocation
		return key("guard.tally")
	}
	return key("guard." + l.folder + "tally")
}

// Totals returns the sums of what has been added.
func (l Ledger) Totals() (Totals, error) {
	totals, _, err := state.Get[Totals](l.bag, l.totalsKey())
	return totals, err
}

// CountCommand adds a command that ran.
func (l Ledger) CountCommand() error {
	return state.Update(l.bag, l.totalsKey(), func(t *Totals) { t.Commands++ })
}

// MarkTested records that the changes so far have passed their tests.
func (l Ledger) MarkTested() error {
	return state.Update(l.bag, l.totalsKey(), func(t *Totals) { t.Untested = false })
}

// A history sums up the steps of one path, each of which has a key of its own so that a save writes only the new one.
type history struct {
	First journal.Version `json:"first,omitzero"`
	Last  journal.Version `json:"last,omitzero"`
	// Steps are in force. Undone more follow them, which a redo may bring back.
	Steps  int `json:"steps"`
	Undone int `json:"undone,omitempty"`
}

// changed leaves out a path that is as it began, and permissions that git does not know.
func (h history) changed() bool {
	return !h.First.Same(h.Last) || h.Last.Mode.IsRegular() && (h.First.Mode^h.Last.Mode)&0o100 != 0
}

func (l Ledger) prefix(table string) string { return "journal." + l.folder + l.dry + table + ":" }

func (l Ledger) pathKey(table string, name journal.Path) state.Name {
	text, _ := name.MarshalText() // it cannot fail
	return key(l.prefix(table) + string(text))
}

func (l Ledger) stepKey(name journal.Path, n int) state.Name {
	return l.pathKey("step"+strconv.Itoa(n), name)
}

func (l Ledger) history(name journal.Path) (history, bool, error) {
	return state.Get[history](l.bag, l.pathKey("file", name))
}

// paths lists, sorted, every path that has a history.
func (l Ledger) paths() (paths []journal.Path) {
	for _, text := range l.bag.Keys(l.prefix("file")) {
		var name journal.Path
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
	h, _, _ := l.history(journal.Path(name)) // a damaged value counts as a new file, which is the stricter for a limit
	return h.changed()
}

// Made returns the session's last version of a path that did not exist before it, or else the zero Version.
func (l Ledger) Made(name string) journal.Version {
	if h, _, _ := l.history(journal.Path(name)); !h.First.Exists() { // a damaged value has no versions
		return h.Last
	}
	return journal.Version{}
}

// A Change is a file's step and its content, as far as that is at hand.
type Change struct {
	journal.File
	Before, After []byte
	// Read says that Before and After are filled in.
	Read bool
}

// Add records the changes of one call.
func (l Ledger) Add(changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	files, err := l.append(changes)
	lines := Lines(changes)
	return errors.Join(err, state.Update(l.bag, l.totalsKey(), func(t *Totals) {
		t.Files, t.Lines, t.Edits, t.Untested = t.Files+files, t.Lines+lines, t.Edits+1, true
	}))
}

// Amend records what a formatter made of a call's changes. That counts toward no limit.
func (l Ledger) Amend(changes []Change) error {
	files, err := l.append(changes)
	return errors.Join(err, state.Update(l.bag, l.totalsKey(), func(t *Totals) { t.Files += files }))
}

// append returns by how many the changed files have grown.
func (l Ledger) append(changes []Change) (files int, err error) {
	if err := l.Keep(changes); err != nil {
		return 0, err
	}
	for _, change := range changes {
		step, n := journal.File{Path: change.Path, Before: change.File.Before, After: change.File.After}, 0
		if err := state.Update(l.bag, l.pathKey("file", step.Path), func(h *history) {
			if h.changed() {
				files--
			}
			if h.Steps == 0 {
				h.First = step.Before
			}
			h.Last, h.Steps, h.Undone = step.After, h.Steps+1, 0
			if n = h.Steps; h.changed() {
				files++
			}
		}); err != nil {
			return files, err
		}
		if err := state.Set(l.bag, l.stepKey(step.Path, n), step); err != nil {
			return files, err
		}
	}
	return files, nil
}

// Lines counts the lines that changes add and remove. A binary file, and one that only moved, count none.
func Lines(changes []Change) (lines int) {
	moves := map[string]int{} // how many more files with some content were made than were deleted
	for _, c := range changes {
		if c.File.Before.Exists() != c.File.After.Exists() {
			moves[c.File.After.ID]++
			moves[c.File.Before.ID]--
		}
	}
	for _, c := range changes {
		created, deleted := !c.File.Before.Exists(), !c.File.After.Exists()
		switch {
		case created && moves[c.File.After.ID] <= 0, deleted && moves[c.File.Before.ID] >= 0, bytes.Equal(c.Before, c.After),
			textfile.IsBinary(c.Before) || textfile.IsBinary(c.After):
			continue
		case created:
			moves[c.File.After.ID]--
		case deleted:
			moves[c.File.Before.ID]++
		}
		added, removed := diff.Lines(c.Before, c.After)
		lines += len(added) + len(removed)
	}
	return lines
}

// Sync notes the files that an undo or a redo has taken to another of their versions. Peek gives what is at a path now.
func (l Ledger) Sync(peek func(name string) (journal.Version, []byte)) error {
	for _, name := range l.paths() {
		h, _, err := l.history(name)
		if err != nil {
			return err
		}
		now, _ := peek(string(name))
		steps, err := l.steps(name, h, now)
		if err != nil {
			return err
		}
		if len(steps) == h.Steps {
			continue
		}
		synced := history{First: h.First, Last: h.First, Steps: len(steps), Undone: h.Steps + h.Undone - len(steps)}
		if len(steps) > 0 {
			synced.Last = steps[len(steps)-1].After
		}
		if err := errors.Join(state.Set(l.bag, l.pathKey("file", name), synced), state.Update(l.bag, l.totalsKey(), func(t *Totals) {
			if t.Untested = true; h.changed() && !synced.changed() {
				t.Files--
			} else if synced.changed() && !h.changed() {
				t.Files++
			}
		})); err != nil {
			return err
		}
	}
	return nil
}

// steps returns those steps of a path that are in force, given what is there now.
func (l Ledger) steps(name journal.Path, h history, now journal.Version) ([]journal.File, error) {
	steps := make([]journal.File, h.Steps+h.Undone)
	for i := range steps {
		var err error
		if steps[i], _, err = state.Get[journal.File](l.bag, l.stepKey(name, i+1)); err != nil {
			return nil, err
		}
	}
	is := func(v journal.Version) bool { return !history{First: v, Last: now}.changed() }
	if is(h.Last) {
		return steps[:h.Steps], nil
	}
	for i, step := range slices.Backward(steps) {
		if is(step.After) {
			return steps[:i+1], nil
		} else if is(step.Before) {
			return steps[:i], nil
		}
	}
	return steps[:h.Steps], nil // someone else has changed it since
}

// FolderID tells one workspace's stored things from another's.
func FolderID(dir string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(dir)))[:16] }

// Move has a session's values about one folder hold for another.
func Move(bag *state.Bag, from, to string) {
	if from == to {
		return
	}
	SetHome(bag, to)
	bag.Delete(storeKey)
	bag.Rename("workspace."+FolderID(from), "workspace."+FolderID(to))
}
