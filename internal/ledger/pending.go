package ledger

import (
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
)

// A Table holds, by their tokens, records that are not part of the account.
type Table string

// The tables.
const (
	// Pending holds the transactions under way, with the changes that they plan. One that is found later was cut off by a crash.
	Pending Table = "pending"
	// Held holds changes that were taken back while they wait for approval.
	Held Table = "held"
	// Breached holds changes that broke a rule and had to stay, because they may be the user's.
	Breached Table = "breached"
)

// Put stores a record.
func (l Ledger) Put(table Table, r host.Record) error {
	return state.Set(l.bag, key(l.prefix(string(table))+string(r.Token)), r)
}

// Get returns a record, and whether there is one.
func (l Ledger) Get(table Table, token host.Token) (host.Record, bool) {
	r, found, err := state.Get[host.Record](l.bag, key(l.prefix(string(table))+string(token)))
	return r, found && err == nil
}

// Remove drops a record.
func (l Ledger) Remove(table Table, token host.Token) {
	l.bag.Delete(key(l.prefix(string(table)) + string(token)))
}

// Tokens lists a table's records.
func (l Ledger) Tokens(table Table) (tokens []host.Token) {
	for _, token := range l.bag.Keys(l.prefix(string(table))) {
		tokens = append(tokens, host.Token(token))
	}
	return tokens
}
