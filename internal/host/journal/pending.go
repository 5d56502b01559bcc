package journal

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/history"
	"github.com/architect-sdk/architect/internal/mask"
)

// pending is the stored form of an open transaction, from which another process can end it after a crash.
type pending struct {
	Version int `json:"version"`
	// Changes holds the planned files, with what they were. If Manifest is set, it is how the tree differed from that scan.
	// Git holds what Write has done to repositories.
	host.Record
	// HasPlan says that the controller knows of changes that it may have made.
	HasPlan  bool          `json:"has_plan,omitempty"`
	Manifest string        `json:"manifest,omitempty"`
	Repos    []storedState `json:"repos,omitempty"`
	// Others and OthersGit hold what other transactions and reverts have done since this one began.
	Others    map[host.Path]host.Version `json:"others,omitempty"`
	OthersGit []host.RepoChange          `json:"others_git,omitempty"`
	// OthersIgnored holds those of the Others that git ignores.
	OthersIgnored map[host.Path]bool `json:"others_ignored,omitempty"`
}

// ignored returns the paths among Changes and Others that git ignores.
func (p *pending) ignored() map[host.Path]bool {
	paths := map[host.Path]bool{}
	for _, change := range p.Changes {
		paths[change.Path] = change.Class == host.Unlisted
	}
	maps.Copy(paths, p.OthersIgnored)
	return paths
}

func (p *pending) name() string { return pendingDir + "/" + string(p.Token) }

func (p *pending) watchesAll() bool { return p.Scope != host.Files }

func (j *Journal) writePending(p *pending) error {
	p.Version = formatVersion
	data, err := json.Marshal(p)
	if err == nil {
		err = j.putText(p.name(), data, !p.watchesAll() && p.Amends == "")
	}
	return storageError(err)
}

func (j *Journal) removePending(p *pending) {
	j.store.remove(p.name())
	j.store.remove(p.name() + heldSuffix)
}

func (j *Journal) readPending(token host.Token) (*pending, error) {
	data, err := j.readText(pendingDir + "/" + string(token))
	if err != nil {
		return nil, err
	}
	p := &pending{}
	if json.Unmarshal(data, p) != nil || p.Token != token {
		return nil, errCorrupt
	}
	if p.Version > formatVersion {
		return nil, errors.New("a newer version of architect is at work in this workspace: update this one")
	}
	return p, nil
}

// pendings returns the open transactions, oldest first.
func (j *Journal) pendings() (all []*pending, err error) {
	names, err := j.store.list(pendingDir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if strings.Contains(name, ".") {
			continue
		}
		p, err := j.readPending(host.Token(name))
		if errors.Is(err, errCorrupt) || errors.Is(err, mask.ErrSecretUnknown) { // it is torn or cannot be opened, and nothing says what was there before
			j.store.remove(pendingDir + "/" + name)
			continue
		}
		if err != nil {
			return nil, storageError(err)
		}
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b *pending) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// tell keeps the open transactions from being blamed for what another one, or a revert, did.
func (j *Journal) tell(by host.Token, changes []host.Change, git []host.RepoChange) error {
	open, err := j.pendings()
	if err != nil || len(changes)+len(git) == 0 {
		return err
	}
	for _, p := range open {
		if p.Token == by {
			continue
		}
		if p.Others == nil {
			p.Others = map[host.Path]host.Version{}
		}
		if p.OthersIgnored == nil {
			p.OthersIgnored = map[host.Path]bool{}
		}
		for _, change := range changes {
			p.Others[change.Path] = change.After
			if change.Class == host.Unlisted {
				p.OthersIgnored[change.Path] = true
			}
		}
		p.OthersGit = append(p.OthersGit, git...)
		if err := j.writePending(p); err != nil {
			return err
		}
	}
	return nil
}

// A storedState names the content that holds a repository's state, and its index file.
type storedState struct {
	State string `json:"state"`
	Index string `json:"index,omitempty"`

	from *history.State
}

// storeStates stores those of the states that have changed since the last transaction.
func (j *Journal) storeStates(rules host.Rules, states []*history.State) (stored []storedState, err error) {
	if j.home == "" { // such a journal ends with its process, so nobody else will need them
		return nil, nil
	}
	k := j.newKeeper(rules, false)
	keep := func(data []byte) string {
		version := host.VersionOf(0, data)
		err = errors.Join(err, k.keep(version, data))
		return version.Hash
	}
	for _, state := range states {
		s := j.states[state.Repo]
		if !state.Unchanged(s.from) {
			data, _ := json.Marshal(state) // it holds only text
			s.State = keep(data)
		}
		if state.Index == nil {
			s.Index = ""
		} else if s.from == nil || s.from.Index != state.Index {
			s.Index = keep([]byte(state.Index.File))
		}
		if err != nil {
			return nil, err
		}
		s.from = state
		j.states[state.Repo] = s
		stored = append(stored, s)
	}
	return stored, nil
}

// loadStates is the reverse of storeStates. A repository whose state was lost is taken to be unchanged.
func (j *Journal) loadStates(rules host.Rules, stored []storedState, now []*history.State) (states []*history.State) {
	load := func(hash string) ([]byte, error) {
		return j.store.content(hash, j.secrets(rules), noHint)
	}
	for _, s := range stored {
		state := &history.State{}
		data, err := load(s.State)
		if err != nil || json.Unmarshal(data, state) != nil {
			return now
		}
		present := history.Find(now, state.Repo)
		if index, err := load(s.Index); err == nil && present != nil {
			state.UseIndex(string(index), present)
		}
		states = append(states, state)
	}
	return states
}
