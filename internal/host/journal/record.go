package journal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

const formatVersion = 3

// A stack is a folder of records.
type stack string

const (
	// transactions are the records that undo takes back.
	transactions stack = "records"
	// reverts are records of what each undo did. Redo takes those back.
	reverts stack = "reverts"
)

// empty is the state of a record with nothing to undo: one with the scope [host.Nothing], or a receipt.
const empty host.State = "empty"

// An entry is a record's name. It holds all that choosing and counting records needs, so those read no file, and a
// change of state is one rename.
type entry struct {
	stack   stack
	id      int
	state   host.State
	session string // a short hash of it
	request string
	token   host.Token
}

func (e entry) name() string {
	return fmt.Sprintf("%s/%d.%s.%s.%s.%s.json", e.stack, e.id, e.state, e.session, e.request, e.token)
}

func sessionHash(session string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(session))) }

// of reports whether the record belongs to a session. Every record belongs to "".
func (e entry) of(session string) bool { return session == "" || e.session == sessionHash(session) }

// ownerless reports a record from before records named their session, or of work outside any session.
func (e entry) ownerless() bool { return e.session == sessionHash("") }

// checkNames keeps what the controller sends from reaching outside the store.
func checkNames(t host.Transaction) error {
	const longest = 64
	odd := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	if name := string(t.Token) + t.Request; t.Token == "" || len(name) > longest || strings.ContainsFunc(name, odd) {
		return errors.New("a transaction's token and request must be short, and made of letters and digits")
	}
	return nil
}

// entries lists a stack, newest first.
func (j *Journal) entries(s stack) (entries []entry, err error) {
	names, err := j.store.list(string(s))
	for _, name := range names {
		parts := strings.Split(name, ".")
		id, notNumber := strconv.Atoi(parts[0])
		if notNumber == nil && len(parts) == 6 && parts[5] == "json" {
			entries = append(entries, entry{s, id, host.State(parts[1]), parts[2], parts[3], host.Token(parts[4])})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.place(), a.place()) })
	return entries, err
}

// place orders the entries. An empty record has the ID of the record that it follows.
func (e entry) place() int {
	if e.state == empty {
		return 2*e.id + 1
	}
	return 2 * e.id
}

// find returns the entry of a transaction, and whether there is one.
func (j *Journal) find(token host.Token) (entry, bool, error) {
	if j.newest.token == token && j.store.has(j.newest.name()) {
		return j.newest, true, nil
	}
	entries, err := j.entries(transactions)
	i := slices.IndexFunc(entries, func(e entry) bool { return e.token == token })
	if i < 0 {
		return entry{}, false, err
	}
	return entries[i], true, nil
}

// A record is a [host.Record] as it is stored.
type record struct {
	Version int `json:"version"`
	host.Record
	// Of lists, for a revert, the transactions that it took back and how they were before it.
	Of []reverted `json:"of,omitempty"`
	// Partial says that the revert was of single paths, so its transactions have kept their places in the stack.
	Partial bool `json:"partial,omitempty"`

	entry entry
}

type reverted struct {
	Token host.Token  `json:"token"`
	State host.State  `json:"state"`
	Left  []host.Path `json:"left,omitempty"`
}

func (j *Journal) readRecord(e entry) (*record, error) {
	data, err := j.readText(e.name())
	if errors.Is(err, mask.ErrSecretUnknown) {
		return nil, fmt.Errorf("checkpoint %s cannot be read: %w, or delete that file to reach the older ones", j.describe(e), err)
	}
	if err != nil {
		return nil, err
	}
	r := &record{entry: e}
	err = json.Unmarshal(data, r)
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("checkpoint %s has format version %d, and this program reads %d: update it", j.describe(e), r.Version, formatVersion)
	case err != nil || r.Version != formatVersion:
		return nil, fmt.Errorf("checkpoint %s is damaged: delete that file to reach the older ones", j.describe(e))
	}
	r.ID, r.State = e.id, e.state
	return r, nil
}

func (j *Journal) describe(e entry) string { return strings.TrimPrefix(j.Folder()+"/"+e.name(), "/") }

// writeRecord stores a record under its entry. Only a revert waits for the disk: after a power cut, a transaction can
// be ended again from its pending file.
func (j *Journal) writeRecord(r *record) error {
	r.Version = formatVersion
	data, err := json.Marshal(r)
	if err == nil {
		err = j.putText(r.entry.name(), data, r.entry.stack == reverts)
	}
	return storageError(err)
}

// push adds a record to a stack, and tells the open transactions that its changes are not theirs.
func (j *Journal) push(s stack, r *record) error {
	id, err := j.nextID(s)
	if err != nil {
		return err
	}
	r.ID = id
	r.entry = entry{s, id, r.State, sessionHash(r.Session), cmp.Or(r.Request, string(r.Token)), r.Token}
	if err := j.writeRecord(r); err != nil {
		return err
	}
	if s == transactions {
		j.newest = r.entry
	}
	return j.tell(r.Token, r.Changes, r.Git)
}

// nextID returns the number after a stack's highest. A counter spares each call from listing a long stack.
func (j *Journal) nextID(s stack) (int, error) {
	counter := string(s) + ".last"
	data, _ := read(j.store, counter) // a new store has none
	last, err := strconv.Atoi(string(data))
	if err != nil || !slices.Contains(j.counted, s) { // a power cut may have left the counter behind, so each process checks it once
		entries, err := j.entries(s)
		if err != nil {
			return 0, err
		}
		if len(entries) > 0 {
			last = max(last, entries[0].id)
		}
		j.counted = append(j.counted, s)
	}
	return last + 1, storageError(j.store.put(counter, []byte(strconv.Itoa(last+1)), false))
}

// setState gives a record another state, and another ID if id is not 0.
func (j *Journal) setState(e entry, state host.State, id int) (entry, error) {
	next := e
	next.state, next.id = state, cmp.Or(id, e.id)
	if j.newest == e {
		j.newest = next
	}
	return next, storageError(j.store.rename(e.name(), next.name()))
}

// Records implements [host.Journal].
func (j *Journal) Records(ctx context.Context, rules host.Rules, query host.RecordQuery) (records []host.Record, err error) {
	if j.unused() {
		return nil, nil
	}
	err = j.exclusive(ctx, rules, func() error {
		records, err = j.records(query)
		return err
	})
	return records, err
}

func (j *Journal) records(query host.RecordQuery) (records []host.Record, err error) {
	entries, err := j.entries(transactions)
	if err != nil {
		return nil, err
	}
	if query.Brief { // format 2 kept no record of what it undid, but only of the undo
		undos, err := j.entries(reverts)
		if err != nil {
			return nil, err
		}
		entries = append(entries, slices.DeleteFunc(undos, func(e entry) bool { return !e.ownerless() })...)
	}
	for _, e := range entries {
		switch {
		case e.state == empty, !e.of(query.Session) && !e.ownerless():
		case query.Brief && e.state.InForce() && e.state != host.Trimmed:
			brief := host.Record{ID: e.id, State: e.state, Transaction: host.Transaction{Token: e.token}}
			if !e.ownerless() {
				brief.Session = query.Session
			}
			records = append(records, brief)
		default:
			r, err := j.readRecord(e)
			if err != nil {
				return nil, err
			}
			if query.Brief {
				r.Changes, r.Git = nil, nil
			}
			records = append(records, r.inForce())
		}
	}
	return records, nil
}

// Content returns a version of a file.
func (j *Journal) Content(ctx context.Context, rules host.Rules, name host.Path, version host.Version) (data []byte, err error) {
	err = j.locked(ctx, rules, func() error {
		data, err = j.content(name, version, rules)
		return err
	})
	return data, err
}
