// Package ledger is a session's share of the journal: the changes that its transactions made, file by file.
//
// It lives in the session, content included, so that the list of changed files, the diff and the limits hold in any
// process and on any machine. All of them read this one account. It never looks at the files: a change leaves the
// account only when the journal says that its transaction was undone.
//
// The names of its values, and their JSON, are part of the session format.
package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/state"
)

// A Ledger is the account of one session and its sub-agents, for one workspace.
type Ledger struct {
	bag     *state.Bag
	foreign string // "" for the session's own workspace, and else a prefix that tells this one from others
	dry     string
	keys    []string
}

// A Home is the workspace that a session belongs to.
type Home struct {
	ID  string    `json:"id,omitempty"`
	Dir host.Path `json:"dir"`
	// Prefix is the path from the top of its repository down to Dir.
	Prefix host.Path `json:"prefix,omitempty"`
	// Store is the folder of its journal, if that is on this machine and outlasts the process.
	Store host.Path `json:"store,omitempty"`
	// Remote says that Dir is a location on another machine.
	Remote bool `json:"remote,omitempty"`
	// Next is the ID of the folder in which the session's work is being made again.
	Next string `json:"next,omitempty"`
	// Fork says that it is a temporary copy.
	Fork bool `json:"fork,omitempty"`
}

// Fleeting reports a home that the session cannot count on finding again, so that it must hold all of its work itself.
func (h Home) Fleeting() bool { return h.Remote || h.Fork }

// Is reports whether a workspace is the home: the same folder under any name, or the folder that is now at its path.
func (h Home) Is(other Home) bool { return h.Dir == "" || h.Dir == other.Dir || h.ID == other.ID }

var (
	homeKey        = key("journal.workspace")
	baseKey        = key("journal.base")
	uncommittedKey = key("journal.uncommitted")
	requestKey     = state.Name{Life: state.Request, Key: "journal.turn"}
)

func key(name string) state.Name { return state.Name{Life: state.Session, Key: name} }

// Owns reports whether a key of a session's state is part of a ledger, and not a user's that only begins alike.
func Owns(key string) bool { return ownKeys().MatchString(key) }

var ownKeys = sync.OnceValue(func() *regexp.Regexp {
	const otherWorkspace = `([0-9a-f]+\.)?`
	return regexp.MustCompile(`^(journal\.(workspace|turn|older|base|uncommitted)$|guard\.` + otherWorkspace + `tally$|` +
		`journal\.` + otherWorkspace + `(dry-)?(content|file|step\d+|others?|pending|held|breached|undone|requests|stand-ins|form):)`)
})

// Open returns the ledger of the session in ctx for a workspace. With the zero Home it is that of the session's own.
// A dry run's changes are kept apart.
func Open(ctx context.Context, workspace Home, dryRun bool) Ledger {
	l := Ledger{bag: state.From(ctx).ForWorkspace(), keys: (*mask.Masker)(redact.From(ctx)).AllValues()}
	if workspace.Dir != "" && !l.Home().Is(workspace) {
		l.foreign = workspace.ID + "."
	}
	if dryRun {
		l.dry = "dry-"
	}
	return l
}

// Session returns the id of the session that keeps the account, or "".
func (l Ledger) Session() string {
	if l.bag == nil {
		return ""
	}
	return l.bag.Session
}

// Home returns the session's own workspace, or the zero Home.
func (l Ledger) Home() Home {
	home, _, _ := state.Get[Home](l.bag, homeKey) // a damaged value is none
	return home
}

// SetHome names the session's own workspace.
func (l Ledger) SetHome(home Home) {
	if l.Home() != home {
		_ = state.Set(l.bag, homeKey, home) // it always has this type
	}
}

// MoveHome says that the session's workspace is now another folder, which may lack its work.
func (l Ledger) MoveHome(dir string) {
	home := l.Home()
	if home.Dir == "" || home.Dir == host.Path(dir) {
		return
	}
	home.ID = cmp.Or(home.ID, host.PathID(string(home.Dir))) // older formats knew a workspace only by its path
	home.Dir = host.Path(dir)
	l.SetHome(home)
}

// Base returns what was checked out when the session began.
func (l Ledger) Base() host.Head {
	base, _, _ := state.Get[host.Head](l.bag, baseKey) // a damaged value is none
	return base
}

// SetBase records it.
func (l Ledger) SetBase(base host.Head) {
	if l.Base() != base {
		_ = state.Set(l.bag, baseKey, base) // it always has this type
	}
}

// Uncommitted returns what the user had not committed when the session's latest fork was made. If the session has made
// commits, its earlier forks count too. See [Ledger.SetUncommitted].
func (l Ledger) Uncommitted() []host.Path {
	names, _, _ := state.Get[[]host.Path](l.bag, uncommittedKey) // a damaged value is none
	return names
}

// SetUncommitted records those paths, from the top of the repository. The top itself stands for any past a thousand.
func (l Ledger) SetUncommitted(names []host.Path) {
	const mostNames = 1000
	if _, moved := l.Head(); moved { // its commits may hold work that the user has since taken back
		names = slices.Concat(names, l.Uncommitted())
		slices.Sort(names)
		names = slices.Compact(names)
	}
	if len(names) > mostNames {
		names = append(names[:mostNames:mostNames], ".")
	}
	if !slices.Equal(l.Uncommitted(), names) {
		_ = state.Set(l.bag, uncommittedKey, names) // it always has this type
	}
}

// Key returns the name of a value that is about this workspace, such as what the model has read of a file.
func (l Ledger) Key(table, name string) state.Name {
	return key("workspace." + l.foreign + l.dry + table + ":" + name)
}

func (l Ledger) prefix(table string) string { return "journal." + l.foreign + l.dry + table + ":" }

// Request returns a name that is the same until the user's next request.
func (l Ledger) Request() string {
	request, _, _ := state.Get[string](l.bag, requestKey)
	if request != "" {
		return request
	}
	_ = state.Update(l.bag, requestKey, func(held *string) { // it always has this type
		if *held == "" {
			*held = rand.Text()[:12]
		}
		request = *held
	})
	return request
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
	if l.foreign == "" { // every step reads the totals, and a constant needs no allocation
		return key("guard.tally")
	}
	return key("guard." + l.foreign + "tally")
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
