package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// gitLeft stands, among a record's Left, for its changes to repositories.
const gitLeft host.Path = ".git"

// Revert implements [host.Journal].
func (j *Journal) Revert(ctx context.Context, rules host.Rules, revert host.Revert) (outcome host.Outcome, err error) {
	if j.unused() {
		return outcome, host.ErrNoRecord
	}
	err = j.exclusive(ctx, rules, func() error {
		unlock, err := j.lockAcross(ctx, "write")
		if err != nil {
			return err
		}
		defer unlock()
		p := j.newPlanner(ctx, rules, revert.Force)
		defer p.close()
		// A command must not be able to keep a forbidden file by leaving a lock behind.
		p.despiteLocks = revert.To == host.Reverted || revert.To == host.Held
		switch {
		case revert.Token == host.SinceFork:
			outcome, err = j.dropIgnored(p, revert)
		case revert.To == host.Kept:
			outcome, err = j.redo(p, revert)
		case len(revert.Paths) > 0:
			outcome, err = j.undoPaths(p, revert)
		default:
			outcome, err = j.undo(p, revert)
		}
		return err
	})
	return outcome, err
}

func (j *Journal) undo(p *planner, revert host.Revert) (host.Outcome, error) {
	records, err := j.choose(revert)
	if err != nil {
		return host.Outcome{}, err
	}
	done := &record{Record: host.Record{State: revert.To, Transaction: records[0].Transaction, Time: time.Now().UTC()}}
	done.Token, done.Label = host.Token(rand.Text()), labelOf(records)
	for _, r := range records {
		done.Of = append(done.Of, reverted{r.Token, r.State, r.Left})
	}
	outcome, err := p.run(records, j.noting(done))
	if err != nil {
		return outcome, err
	}
	for i, r := range records {
		taken := r.inForce().Changes
		if err := j.markReverted(p, r, revert.To); err != nil {
			return outcome, err
		}
		outcome.Records[i] = r.Record
		outcome.Records[i].Changes = taken
	}
	return outcome, nil
}

// noting returns the function that stores what a revert is about to write, so that a redo can take it back.
func (j *Journal) noting(done *record) func([]host.Change, []host.RepoChange) error {
	return func(changes []host.Change, git []host.RepoChange) error {
		if len(changes)+len(git) == 0 {
			return nil
		}
		done.Changes, done.Git = changes, git
		return j.push(reverts, done)
	}
}

func labelOf(records []*record) string {
	var labels []string
	for _, r := range slices.Backward(records) {
		if !slices.Contains(labels, r.Label) {
			labels = append(labels, r.Label)
		}
	}
	return strings.Join(labels, ", ")
}

// markReverted records that a transaction has been taken back, and what of it has not.
func (j *Journal) markReverted(p *planner, r *record, state host.State) (err error) {
	var left []host.Path
	for _, change := range r.remaining() {
		if change.Built {
			continue
		}
		if p.spared[change.Path] {
			state = host.PartlyUndone
		}
		if p.spared[change.Path] || p.lost[change.Path] {
			left = append(left, change.Path)
		}
	}
	if len(r.Git) > 0 && r.mayBeTheUsers() && !p.force {
		left, state = append(left, gitLeft), host.PartlyUndone
	}
	if !slices.Equal(left, r.Left) {
		r.Left = left
		if err := j.writeRecord(r); err != nil {
			return err
		}
	}
	r.State = state
	r.entry, err = j.setState(r.entry, state, 0)
	return err
}

func (r *record) mayBeTheUsers() bool {
	return r.Scope == host.Background && r.entry.stack == transactions
}

// remaining returns the changes that no revert has taken back yet.
func (r *record) remaining() []host.Change {
	if r.State != host.PartlyUndone && r.State != host.Trimmed {
		return r.Changes
	}
	left := map[host.Path]bool{}
	for _, name := range r.Left {
		left[name] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Changes), func(change host.Change) bool { return !left[change.Path] })
}

// inForce returns the record without the paths that have been undone singly.
func (r *record) inForce() host.Record {
	shown := r.Record
	if r.State == host.Trimmed {
		shown.Changes = r.remaining()
	}
	return shown
}

func (j *Journal) redo(p *planner, revert host.Revert) (host.Outcome, error) {
	undone, err := j.chooseRevert(revert)
	if errors.Is(err, host.ErrNoRecord) && j.isInForce(revert.Token) { // whoever asked for this before has not heard back
		return host.Outcome{}, nil
	}
	if err != nil {
		return host.Outcome{}, err
	}
	redone, replacesWork := &record{Record: undone.Record}, false
	outcome, err := p.run([]*record{undone}, func(changes []host.Change, git []host.RepoChange) error {
		redone.Changes, redone.Git = changes, git
		replacesWork = len(p.conflictNames()) > 0
		if !replacesWork {
			return j.tell("", changes, git)
		}
		// A redo that replaces the user's work is a record of its own, so that undo can bring that work back.
		return j.pushRedone(redone)
	})
	if err != nil {
		return outcome, err
	}
	entries, err := j.entries(transactions)
	if err != nil {
		return outcome, err
	}
	restored := 0
	for _, was := range slices.Backward(undone.Of) {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.token == was.Token })
		if i < 0 {
			continue
		}
		restored++
		if redone.ID, err = j.restoreState(entries[i], was, !replacesWork && !undone.Partial); err != nil {
			return outcome, err
		}
	}
	if restored == 0 && !replacesWork { // its transactions have been dropped since, or come from an older format
		err = j.pushRedone(redone)
	}
	j.store.remove(undone.entry.name())
	redone.Changes, redone.Git = reversedAll(undone.Changes), undone.Git
	outcome.Records = []host.Record{redone.Record}
	return outcome, err
}

func (j *Journal) isInForce(token host.Token) bool {
	if token == "" {
		return false
	}
	e, _, _ := j.find(token) // what cannot be found is not in force
	return e.state.InForce()
}

func (j *Journal) pushRedone(r *record) error {
	r.State, r.Token, r.Scope = host.Kept, host.Token(rand.Text()), host.Files
	return j.push(transactions, r)
}

func reversedAll(changes []host.Change) (all []host.Change) {
	for _, change := range changes {
		all = append(all, reversed(change))
	}
	return all
}

// restoreState gives a transaction the state that it had before a revert. If toTop is set, it becomes the newest.
func (j *Journal) restoreState(e entry, was reverted, toTop bool) (id int, err error) {
	r, err := j.readRecord(e)
	if err != nil {
		return 0, err
	}
	if !slices.Equal(r.Left, was.Left) {
		r.Left = was.Left
		if err := j.writeRecord(r); err != nil {
			return 0, err
		}
	}
	state := was.State
	if state == host.Ended {
		state = host.Kept
	}
	if toTop {
		if id, err = j.nextID(transactions); err != nil {
			return 0, err
		}
	}
	e, err = j.setState(e, state, id)
	return e.id, err
}
