package ledger

import (
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// Other is what a transaction changed besides the files that git shows.
type Other struct {
	Token host.Token `json:"token"`
	// Ignored holds the ignored files and folders that changed, or as many of them as a person could read.
	Ignored []host.Path `json:"ignored,omitempty"`
	// Git holds the changes to repositories, and Packs the objects that they need.
	Git   []host.RepoChange `json:"git,omitempty"`
	Packs []host.Pack       `json:"packs,omitempty"`
}

// AddOther records such changes.
func (l Ledger) AddOther(other Other) error {
	if len(other.Ignored)+len(other.Git)+len(other.Packs) == 0 {
		return nil
	}
	n := 0
	err := state.Update(l.bag, key(l.prefix("others")), func(count *int) {
		*count++
		n = *count
	})
	if err != nil {
		return err
	}
	return state.Set(l.bag, key(fmt.Sprintf("%s%08d", l.prefix("other"), n)), other)
}

// Others returns those that are in force, oldest first.
func (l Ledger) Others() (others []Other, err error) {
	gone := l.undone()
	for _, n := range l.bag.Keys(l.prefix("other")) {
		other, _, err := state.Get[Other](l.bag, key(l.prefix("other")+n))
		if err != nil {
			return nil, err
		}
		other.Ignored = slices.DeleteFunc(slices.Clone(other.Ignored), func(name host.Path) bool { return gone.covers(other.Token, name) })
		if gone.covers(other.Token, ".git") {
			other.Git = nil // its objects may still be needed by a later transaction
		}
		others = append(others, other)
	}
	return others, nil
}

// Ignored lists, sorted, the ignored files and folders that have changed.
func (l Ledger) Ignored() (names []string) {
	others, _ := l.Others() // a damaged value names nothing
	for _, other := range others {
		for _, name := range other.Ignored {
			names = append(names, string(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
