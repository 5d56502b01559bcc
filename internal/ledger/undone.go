package ledger

import (
	"maps"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// undone holds the transactions that have been taken back, each with the paths that stayed as they were.
type undone map[host.Token][]host.Path

// trimmed comes first among the paths of a transaction that is still in force, as only single paths of it were undone.
const trimmed host.Path = "."

func (l Ledger) undoneKey() state.Name { return key(l.prefix("undone")) }

func (l Ledger) undone() undone {
	known, _, _ := state.Get[undone](l.bag, l.undoneKey()) // the next Sync replaces a damaged value
	return known
}

func (u undone) covers(token host.Token, name host.Path) bool {
	left, ok := u[token]
	return ok && !slices.ContainsFunc(left, func(stays host.Path) bool {
		return stays == name || left[0] == trimmed && host.Selects(string(name), string(stays)) // a folder stands for its ignored files
	})
}

// IsUndone reports whether a transaction has been taken back.
func (l Ledger) IsUndone(token host.Token) bool {
	left, gone := l.undone()[token]
	return gone && !slices.Contains(left, trimmed)
}

// Used reports whether the session has any transaction on its account.
func (l Ledger) Used() bool {
	totals, _ := l.Totals() // a damaged value is reported where it is counted
	return totals.Edits > 0 || totals.Files > 0 || totals.Commands > 0 || len(l.bag.Keys(l.prefix("other"))) > 0
}

// Sync brings the account up to date with the states of the journal's records. A transaction that the journal does
// not know, as on another machine, stays as it was. Peek is for the steps of older formats: see [inferUndone].
func (l Ledger) Sync(records []host.Record, peek func(host.Path) host.Version) error {
	known, now := l.undone(), undone{}
	maps.Copy(now, known)
	olderUndo := false
	replaced := l.standIns()
	for _, r := range slices.Backward(records) {
		if r.State == host.Reverted && replaced[r.Token] != nil { // a rebuild that did not fit
			continue
		}
		for _, token := range append([]host.Token{r.Token}, replaced[r.Token]...) {
			delete(now, token)
			if r.State == host.Trimmed {
				now[token] = append([]host.Path{trimmed}, r.Left...)
			} else if !r.State.InForce() {
				now[token] = r.Left
			}
		}
		olderUndo = olderUndo || r.Session == "" && !r.State.InForce()
	}
	if maps.EqualFunc(known, now, slices.Equal) && !l.hasOlderSteps() {
		return nil
	}
	for _, name := range l.paths() {
		steps, err := l.steps(name)
		if err != nil {
			return err
		}
		synced := slices.Clone(steps)
		for i, s := range synced {
			synced[i].Undone = now.covers(s.Token, name)
		}
		if olderUndo || slices.ContainsFunc(steps, func(s step) bool { return s.Token == "" && s.Undone }) {
			inferUndone(synced, func() host.Version { return peek(name) })
		}
		if err := l.replaceSteps(name, steps, synced); err != nil {
			return err
		}
	}
	return state.Set(l.bag, l.undoneKey(), now)
}

func (l Ledger) replaceSteps(name host.Path, old, steps []step) error {
	if slices.Equal(old, steps) {
		return nil
	}
	var summed history
	for i, s := range steps {
		summed.add(s)
		if err := state.Set(l.bag, l.stepKey(name, i+1), s); err != nil {
			return err
		}
	}
	if err := l.updateHistory(name, func(h *history) { *h = summed }); err != nil {
		return err
	}
	return state.Update(l.bag, l.totalsKey(), func(t *Totals) { t.Untested = true })
}
