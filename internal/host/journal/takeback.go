package journal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/history"
)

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
