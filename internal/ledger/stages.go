package ledger

import (
	"errors"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// This file reads the account request by request, so that the work can be made again in another checkout.

func (l Ledger) requestsKey() state.Name { return key(l.prefix("requests")) }

// requests lists those that have changed something, oldest first.
func (l Ledger) requests() []string {
	requests, _, _ := state.Get[[]string](l.bag, l.requestsKey()) // a damaged value is reported by the next change
	return requests
}

// stage returns the number of the present request, counting from 1. Stage 0 holds what older formats recorded.
func (l Ledger) stage() (int, error) {
	requests := l.requests()
	if n := len(requests); n > 0 && requests[n-1] == l.Request() {
		return n, nil
	}
	return len(requests) + 1, state.Set(l.bag, l.requestsKey(), append(slices.Clip(requests), l.Request()))
}

// A Stage is what one request did, besides its changes to files.
type Stage struct {
	Request string
	// Tokens are those of its transactions that are in force.
	Tokens []host.Token
	Git    []host.RepoChange
	Packs  []host.Pack
}

// Stages returns the stages by their numbers.
func (l Ledger) Stages() ([]Stage, error) {
	stages := []Stage{{Request: "earlier"}}
	for _, request := range l.requests() {
		stages = append(stages, Stage{Request: request})
	}
	at := func(n int) *Stage { return &stages[min(max(n, 0), len(stages)-1)] }
	others, err := l.Others()
	for _, other := range others {
		stage := at(other.Stage)
		stage.Git = append(stage.Git, other.Git...)
		stage.Packs = append(stage.Packs, other.Packs...)
		if len(other.Git) > 0 {
			stage.Tokens = append(stage.Tokens, other.Token)
		}
	}
	for _, name := range l.paths() {
		steps, stepsErr := l.stepsInForce(name)
		err = errors.Join(err, stepsErr)
		for _, s := range steps {
			at(s.Stage).Tokens = append(at(s.Stage).Tokens, s.Token)
		}
	}
	for i := range stages {
		slices.Sort(stages[i].Tokens)
		stages[i].Tokens = slices.Compact(stages[i].Tokens)
	}
	return stages, err
}

// A Result is what the session had made of a file by the end of a stage.
type Result struct {
	Stage int
	// Change starts from the file as the session found it, and leaves out what others did to it since.
	host.Change
	// OnDisk is the file as it really was.
	OnDisk host.Version
}

// Results returns, for each path that the session has touched, one result for each stage that did so.
func (l Ledger) Results() (all [][]Result, err error) {
	last := len(l.requests())
	for _, name := range l.paths() {
		steps, err := l.stepsInForce(name)
		if err != nil {
			return nil, err
		}
		var results []Result
		for i, s := range steps {
			if i+1 < len(steps) && steps[i+1].Stage == s.Stage || s.After == asOnDisk {
				continue
			}
			change := (&fileReader{ledger: l, name: name}).sum(steps[:i+1])
			results = append(results, Result{Stage: min(max(s.Stage, 0), last), Change: change, OnDisk: s.After})
		}
		if len(results) > 0 {
			all = append(all, results)
		}
	}
	return all, nil
}

// standIns holds, for each transaction that made a stage again, the transactions that it stands for.
type standIns map[host.Token][]host.Token

func (l Ledger) standInsKey() state.Name { return key(l.prefix("stand-ins")) }

// StandIn records that a transaction makes a stage again. To undo it is then to undo all of the stage's.
func (l Ledger) StandIn(token host.Token, stage Stage) error {
	if len(stage.Tokens) == 0 {
		return nil
	}
	return state.Update(l.bag, l.standInsKey(), func(known *standIns) {
		if *known == nil {
			*known = standIns{}
		}
		(*known)[token] = stage.Tokens
	})
}

func (l Ledger) standIns() standIns {
	known, _, _ := state.Get[standIns](l.bag, l.standInsKey()) // a damaged value stands for nothing
	return known
}

// Knows reports whether a transaction's changes are on the account. It reads all of that.
func (l Ledger) Knows(token host.Token) bool {
	stages, _ := l.Stages() // what is damaged is not known
	return l.standIns()[token] != nil || slices.ContainsFunc(stages, func(stage Stage) bool { return slices.Contains(stage.Tokens, token) })
}

// Forget takes a path off the account, because its change is gone.
func (l Ledger) Forget(name host.Path) error {
	return l.updateHistory(name, func(h *history) { *h = history{} })
}

// Append adds all that is in force on another account, as later work.
func (l Ledger) Append(later Ledger) error {
	if l.Home().Dir == "" {
		l.SetHome(later.Home())
		l.SetBase(later.Base())
	}
	offset := len(l.requests())
	err := errors.Join(
		state.Set(l.bag, l.requestsKey(), slices.Concat(l.requests(), later.requests())),
		copyTable[content](l, later, "journal.content:"),
		copyTable[host.Form](l, later, l.prefix(formTable)),
		copyTable[host.Record](l, later, l.prefix(string(Breached))),
	)
	for _, name := range later.paths() {
		steps, stepsErr := later.stepsInForce(name)
		err = errors.Join(err, stepsErr)
		for _, s := range steps {
			s.Stage += offset
			err = errors.Join(err, l.addStep(s))
		}
	}
	others, othersErr := later.Others()
	for _, other := range others {
		other.Stage += offset
		err = errors.Join(err, l.putOther(other))
	}
	l.SetUncommitted(later.Uncommitted())
	added, totalsErr := later.Totals()
	return errors.Join(err, othersErr, totalsErr, state.Update(l.bag, l.totalsKey(), func(t *Totals) {
		t.Lines += added.Lines
		t.Edits += added.Edits
		t.Commands += added.Commands
		t.Untested = t.Untested || added.Untested
	}))
}

// copyTable copies the values with a prefix that one ledger lacks.
func copyTable[Value any](to, from Ledger, prefix string) error {
	for _, name := range from.bag.Keys(prefix) {
		if _, held, _ := state.Get[Value](to.bag, key(prefix+name)); held {
			continue
		}
		value, _, err := state.Get[Value](from.bag, key(prefix+name))
		if err := errors.Join(err, state.Set(to.bag, key(prefix+name), value)); err != nil {
			return err
		}
	}
	return nil
}
