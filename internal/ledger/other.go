package ledger

import (
	"errors"
	"fmt"
	"reflect"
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
	// Head is what was checked out afterwards, if it changed a ref of the workspace's own repository.
	Head host.Head `json:"head,omitzero"`
	// Stage numbers the request that it was made in.
	Stage int `json:"stage,omitempty"`
}

// AddOther records such changes.
func (l Ledger) AddOther(other Other) error {
	if len(other.Ignored)+len(other.Git)+len(other.Packs) == 0 {
		return nil
	}
	var err error
	other.Stage, err = l.stage()
	return errors.Join(err, l.putOther(other))
}

func (l Ledger) putOther(other Other) error {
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
			other.Git, other.Head = nil, host.Head{} // its objects may still be needed by a later transaction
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

// Head returns what the session last had checked out, and whether it has changed any ref.
func (l Ledger) Head() (head host.Head, moved bool) {
	others, _ := l.Others() // as in Ignored
	for _, other := range slices.Backward(others) {
		if other.Head != (host.Head{}) {
			return other.Head, true
		}
	}
	return l.Base(), false
}

// ForgetIgnored takes the ignored files off the account, because their changes are gone.
func (l Ledger) ForgetIgnored() error {
	return l.updateOthers(func(other *Other) { other.Ignored = nil })
}

// ForgetGit does the same for the changes to repositories.
func (l Ledger) ForgetGit() error {
	return l.updateOthers(func(other *Other) { other.Git, other.Packs, other.Head = nil, nil, host.Head{} })
}

func (l Ledger) updateOthers(change func(*Other)) error {
	for _, n := range l.bag.Keys(l.prefix("other")) {
		name := key(l.prefix("other") + n)
		other, _, err := state.Get[Other](l.bag, name)
		changed := other
		change(&changed)
		if err == nil && !reflect.DeepEqual(changed, other) { // or a save would write its packs again
			err = state.Set(l.bag, name, changed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
