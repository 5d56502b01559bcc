package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/history"
)

// End implements [host.Journal].
func (j *Journal) End(ctx context.Context, rules host.Rules, token host.Token) (observed *host.Observed, err error) {
	if j.unused() {
		return nil, nil
	}
	err = j.exclusive(ctx, rules, func() (err error) {
		if token == host.SinceFork {
			observed, err = j.sinceMark(ctx, rules)
			return err
		}
		if t := j.open[token]; t != nil {
			observed, err = j.endOpen(ctx, rules, t)
			return err
		}
		e, found, err := j.find(token)
		if !found {
			return err
		}
		r, err := j.readRecord(e)
		if err == nil {
			observed, err = j.observe(ctx, rules, r.Record, nil, nil)
		}
		return err
	})
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.open[token]; t != nil { // the journal could not be locked, so its next use ends the transaction
		j.release(t)
	}
	return observed, err
}

func (j *Journal) endOpen(ctx context.Context, rules host.Rules, t *transaction) (*host.Observed, error) {
	defer j.release(t)
	if stored, err := j.readPending(t.Token); err == nil {
		t.Others, t.OthersGit, t.OthersIgnored = stored.Others, stored.OthersGit, stored.OthersIgnored
	}
	r, storeErr := j.difference(ctx, rules, t, nil)
	if r == nil {
		return nil, storeErr
	}
	r.Changes = slices.DeleteFunc(r.Changes, func(change host.Change) bool { return host.WithinAny(string(change.Path), t.unwritable) })
	observed, err := j.observe(ctx, rules, r.Record, t.states, t.unwritable)
	r.Changes = observed.Changes // they now say which are inherited
	commitErr := j.commit(&t.pending, r)
	observed.ID, observed.Amends = r.ID, r.Amends
	return observed, cmp.Or(err, storeErr, commitErr)
}

// difference compares what a transaction watches with how it began. Known holds versions that are newer than its tree.
// If the store fails, it returns the record all the same.
func (j *Journal) difference(ctx context.Context, rules host.Rules, t *transaction, known map[host.Path]host.Version) (*record, error) {
	r := &record{Record: host.Record{State: host.Ended, Transaction: t.Transaction, Time: t.Time}}
	var err error
	if t.Amends != "" {
		r.Changes, err = j.amendments(rules, t)
		return r, err
	}
	if !t.watchesAll() {
		r.Changes, err = j.plannedChanges(rules, t)
		r.Git = j.history.Made(context.WithoutCancel(ctx), t.Git)
		return r, err
	}
	tree, storeErr := j.rescan(ctx, rules, t.tree)
	if tree == nil {
		return nil, storeErr
	}
	if known == nil {
		known = map[host.Path]host.Version{}
	}
	maps.Copy(known, t.Others)
	r.Changes = withoutGitsOwnWork(since(compare(nil, ".", t.tree, tree), known, t.ignored(), tree))
	states, err := j.history.All(ctx, tree)
	if err != nil {
		return nil, err
	}
	if t.states == nil && t.Repos != nil {
		t.states = j.loadStates(rules, t.Repos, states)
	}
	for i, state := range t.states {
		t.states[i] = state.With(t.OthersGit)
	}
	damaged, mendErr := j.mendRepositories(ctx, rules, t, tree, states)
	r.Damaged = damaged
	if len(damaged) > 0 {
		states, err = j.history.All(ctx, tree)
	}
	if err != nil {
		return nil, err
	}
	r.Git = slices.DeleteFunc(history.Compare(t.states, states), func(change host.RepoChange) bool {
		// A repository that only came into view, as when its folder was moved, has no state that could be taken back.
		return history.Find(t.states, change.Repo) == nil && !makesRepository(r.Changes, change.Repo)
	})
	j.history.AddIndexes(r.Git, t.states, states)
	return r, cmp.Or(mendErr, storeErr)
}

func makesRepository(changes []host.Change, repo host.Path) bool {
	folder := host.Path(host.Join(string(repo), ".git"))
	return slices.ContainsFunc(changes, func(c host.Change) bool { return c.Path == folder && !c.Before.Exists() && c.After.Kind == host.Dir })
}

func (j *Journal) plannedChanges(rules host.Rules, t *transaction) (changes []host.Change, storeErr error) {
	k := j.newKeeper(rules, false)
	for _, change := range t.Changes {
		after, err := k.look(change.Path)
		change.After, storeErr = after, cmp.Or(storeErr, err)
		if other, ok := t.Others[change.Path]; ok {
			change.Before = other
		}
		if change.Before != change.After {
			changes = append(changes, change)
		}
	}
	return changes, storeErr
}

func (j *Journal) commit(p *pending, r *record) (err error) {
	switch changed := len(r.Changes)+len(r.Git)+len(r.Damaged) > 0; {
	case changed && p.Amends != "":
		err = j.fold(p, r)
	case changed:
		err = j.push(transactions, r)
	case p.HasPlan:
		err = j.noteUnchanged(r)
	}
	if err != nil {
		return err
	}
	j.removePending(p)
	j.collectIfDue(r)
	return nil
}

// noteUnchanged remembers that a plan came to nothing. If a second End knew nothing of it, the controller would go by
// the files, and list as changed one that was as planned from the start.
func (j *Journal) noteUnchanged(r *record) error {
	entries, err := j.entries(transactions)
	if err != nil {
		return err
	}
	follows := entry{stack: transactions, session: sessionHash(r.Session), request: cmp.Or(r.Request, string(r.Token))}
	if len(entries) > 0 {
		follows = entries[0]
	}
	return j.leaveReceipt(r, follows)
}

// leaveReceipt stores a record that only a repeated End reads. For undo, it is an empty part of the record that it follows.
func (j *Journal) leaveReceipt(r *record, follows entry) error {
	r.entry = follows
	r.entry.state, r.entry.token = empty, r.Token
	return j.writeRecord(r)
}

// recoverAll ends the transactions whose process is gone.
func (j *Journal) recoverAll(ctx context.Context, rules host.Rules) error {
	names, err := j.store.list(pendingDir)
	if err != nil {
		return err
	}
	j.recoverNotes(rules, names) // first, so that no record holds what they take away
	isOthers := func(name string) bool { return !strings.Contains(name, ".") && j.open[host.Token(name)] == nil }
	if !slices.ContainsFunc(names, isOthers) {
		return nil
	}
	open, err := j.pendings()
	if err != nil {
		return err
	}
	// A call's changes are its own, and not those of the background transaction that was open around it.
	slices.Reverse(open)
	for _, p := range open {
		if lastAlive, abandoned := j.store.abandoned(p.name()); abandoned && j.open[p.Token] == nil {
			if err := j.recover(ctx, rules, p.Token, lastAlive); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Journal) recover(ctx context.Context, rules host.Rules, token host.Token, lastAlive time.Time) error {
	p, err := j.readPending(token) // again, as ending another has told it of that one's changes
	if err != nil {
		return err
	}
	if _, committed, err := j.find(token); committed || err != nil {
		if committed {
			j.removePending(p)
		}
		return err
	}
	t := &transaction{pending: *p}
	expected := map[host.Path]host.Version{}
	for _, change := range p.Changes {
		expected[change.Path] = change.After
	}
	var known map[host.Path]host.Version
	if p.watchesAll() {
		if t.tree, err = j.readManifest(p.Manifest); err != nil {
			j.removePending(p) // a power cut lost it, and nothing says what was there before
			return nil
		}
		j.baseline()
		known, expected = expected, nil
	}
	r, err := j.difference(ctx, rules, t, known)
	if r == nil || err != nil && !errors.Is(err, host.ErrStorage) && !errors.Is(err, history.ErrRuined) {
		return err
	}
	j.root.RemoveTemps(slices.Concat(p.Changes, r.Changes))
	deadline := latestEnd(lastAlive).UnixNano()
	r.Changes = slices.DeleteFunc(r.Changes, func(change host.Change) bool {
		stamp, _ := j.root.Stamp(string(change.Path)) // a deletion has no time, and counts as the transaction's
		return change.After.IsFile() && stamp.Changed > deadline && !change.After.Same(expected[change.Path])
	})
	r.Git = j.gitChangesBefore(ctx, deadline, r.Git)
	return j.commit(p, r)
}

// gitChangesBefore drops the changes to repositories that were made after the deadline.
func (j *Journal) gitChangesBefore(ctx context.Context, deadline int64, changes []host.RepoChange) []host.RepoChange {
	states := map[host.Path]*history.State{}
	late := func(change host.RepoChange) bool {
		if states[change.Repo] == nil {
			states[change.Repo], _ = j.history.Read(ctx, change.Repo) // it has just been read
		}
		return states[change.Repo] != nil && states[change.Repo].ChangedAt(change) > deadline
	}
	early, anyLate := false, false
	for _, change := range changes {
		if change.Part == host.Ref {
			early, anyLate = early || !late(change), anyLate || late(change)
		}
	}
	// git status rewrites the index, so its time says little. If the refs are all the transaction's, so is the index.
	indexFollowsRefs := early && !anyLate
	return slices.DeleteFunc(changes, func(change host.RepoChange) bool {
		return late(change) && (change.Part != host.Staged || !indexFollowsRefs)
	})
}
