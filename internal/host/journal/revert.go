package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/history"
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

// run takes back records, newest first. It calls note before the first write, so that there is always a way back.
func (p *planner) run(records []*record, note func([]host.Change, []host.RepoChange) error) (outcome host.Outcome, err error) {
	var planned []host.RepoChange
	for _, r := range records {
		planned = append(planned, p.reversedGit(r)...)
	}
	if err := p.gitPlan.Foresee(p.ctx, planned); err != nil {
		return outcome, err
	}
	for _, r := range records {
		if err := p.takeBack(r); err != nil {
			return outcome, err
		}
	}
	if err := p.check(); err != nil {
		return outcome, err
	}
	changes, moves, err := p.possible()
	if err := cmp.Or(err, p.ctx.Err()); err != nil {
		return outcome, err
	}
	git := slices.DeleteFunc(p.gitPlan.Changes(), func(change host.RepoChange) bool { return p.removes(change.Repo) })
	if err := p.gitPlan.CheckLocks(git); err != nil && !p.despiteLocks {
		return outcome, fmt.Errorf("nothing was changed, because %w", err)
	}
	if err := note(changes, git); err != nil {
		return outcome, err
	}
	if outcome.Left, err = p.carryOut(changes, moves); err != nil {
		return host.Outcome{}, fmt.Errorf("only part of it was done, so try again: %w", err)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(p.spared)), slices.Collect(maps.Keys(p.lost))) {
		if p.built[name] {
			outcome.Rebuildable = append(outcome.Rebuildable, p.builtFolder(name))
		} else {
			outcome.Left = append(outcome.Left, shown(name))
		}
	}
	for _, r := range records {
		outcome.Records = append(outcome.Records, r.Record)
		for _, change := range r.remaining() {
			if change.Class == host.Rebuildable {
				outcome.Rebuildable = append(outcome.Rebuildable, string(change.Path))
			}
		}
		if r.mayBeTheUsers() && !p.force {
			for _, change := range r.Git {
				outcome.Left = append(outcome.Left, history.Name(change))
			}
		}
	}
	outcome.Left, outcome.Rebuildable = sortedNames(outcome.Left), sortedNames(outcome.Rebuildable)
	return outcome, nil
}

// builtFolder returns the outermost folder around a path that a build writes.
func (p *planner) builtFolder(name host.Path) string {
	folder := ""
	for element := range strings.SplitSeq(string(name), "/") {
		folder = path.Join(folder, element)
		if n := p.journal.baseline().At(folder); n != nil && n.Is(host.Built) {
			return folder
		}
	}
	return path.Dir(string(name))
}

// reversedGit returns the changes to repositories that take back what is left of a record.
func (p *planner) reversedGit(r *record) (changes []host.RepoChange) {
	if r.mayBeTheUsers() && !p.force || r.State == host.PartlyUndone && !slices.Contains(r.Left, gitLeft) {
		return nil
	}
	for _, change := range slices.Backward(r.Git) {
		changes = append(changes, history.Reversed(change))
	}
	return changes
}

// takeBack rehearses the reverse of one record.
func (p *planner) takeBack(r *record) error {
	for _, change := range p.reversedGit(r) {
		if err := p.addGit(change); err != nil {
			return err
		}
	}
	spare := r.mayBeTheUsers() && !p.force
	made := ""
	for _, change := range r.remaining() {
		name := string(change.Path)
		p.built[change.Path] = change.Built
		var err error
		switch {
		case change.Class == host.Rebuildable, made != "" && host.GitFolderOf(name) == made:
		case change.Class == host.Unrecorded:
			p.lost[change.Path] = true
		case spare:
			p.spared[change.Path] = p.spared[change.Path] || change.OfFile()
		case name == host.GitFolderOf(name) && !change.Before.Exists() && change.After.Kind == host.Dir:
			made, err = name, p.removeRepository(change, r.entry.stack == reverts)
		default:
			err = p.add(reversed(change))
		}
		if err != nil {
			return err
		}
	}
	maps.DeleteFunc(p.spared, func(_ host.Path, spared bool) bool { return !spared })
	return nil
}

// removeRepository plans to delete a repository that a record made, unless someone has made a commit in it since.
// One that a revert brought back has no such record of its refs, and a redo deletes it as it is.
func (p *planner) removeRepository(made host.Change, redo bool) error {
	repo := host.Path(path.Dir(string(made.Path)))
	if !p.force && !redo && !p.gitPlan.Emptied(p.ctx, repo) {
		p.spared[made.Path] = true
		return nil
	}
	state, err := p.state(made.Path, host.GitData)
	if err != nil {
		return err
	}
	if state.Before.Kind == host.Dir {
		_, err = p.removeAll(made.Path, host.GitData)
	}
	for name, below := range p.paths {
		if host.GitFolderOf(string(name)) == string(made.Path) {
			below.After = host.Version{}
		}
	}
	return err
}

// removes reports whether the plan deletes a repository.
func (p *planner) removes(repo host.Path) bool {
	folder := p.paths[host.Path(host.Join(string(repo), ".git"))]
	return folder != nil && !folder.After.Exists()
}

// carryOut writes the files and then the repositories' state, which may need objects that come back with the files.
// It returns what it had to leave of that state.
func (p *planner) carryOut(changes []host.Change, moves map[host.Path]string) (left []string, err error) {
	j := p.journal
	p.close()
	j.root.RemoveTemps(changes)
	open := func(change host.Change) (io.ReadCloser, error) {
		return j.openVersion(change.Path, change.After, p.rules)
	}
	if _, err := j.root.Apply(changes, files.Source{Open: open, Moves: moves}); err != nil {
		return nil, err
	}
	plan := j.history.NewPlan()
	if err := plan.Foresee(p.ctx, p.git); err != nil {
		return nil, err
	}
	for _, change := range p.git {
		if p.removes(change.Repo) {
			continue
		}
		if err := plan.Add(p.ctx, change); err != nil {
			return nil, err
		}
	}
	plan.LeavePruned(p.ctx)
	return plan.Left, j.history.Apply(p.ctx, plan.Changes())
}
