package ledger

import (
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/state"
)

// The tables of records that are not, or not yet, part of a ledger.
const (
	// Pending holds the calls under way, with the changes that they plan. One that is found later was cut off by a crash.
	Pending Table = "pending"
	// Held holds changes that were taken back while they wait for approval.
	Held Table = "held"
)

// A Table holds records by their tokens.
type Table string

// Put stores a record.
func (l Ledger) Put(table Table, r journal.Record) error {
	return state.Set(l.bag, key(l.prefix(string(table))+r.Token), r)
}

// Take removes a record, and returns it if there was one.
func (l Ledger) Take(table Table, token string) (journal.Record, bool) {
	name := key(l.prefix(string(table)) + token)
	r, found, err := state.Get[journal.Record](l.bag, name)
	l.bag.Delete(name)
	return r, found && err == nil
}

// Tokens lists a table's records.
func (l Ledger) Tokens(table Table) []string { return l.bag.Keys(l.prefix(string(table))) }

var storeKey = key("journal.store")

// Store returns the folder of the journal that holds what was too large for the session, or "".
func (l Ledger) Store() string {
	dir, _, _ := state.Get[journal.Path](l.bag, storeKey) // a damaged value is none
	return string(dir)
}

// SetStore names that folder.
func (l Ledger) SetStore(dir string) {
	if l.folder == "" && l.Store() != dir {
		_ = state.Set(l.bag, storeKey, journal.Path(dir))
	}
}
