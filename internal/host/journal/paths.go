package journal

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// undoPaths takes back some paths of the records, which stay in force for the rest.
func (j *Journal) undoPaths(p *planner, revert host.Revert) (host.Outcome, error) {
	records, parts, err := j.chooseParts(revert)
	if err != nil {
		return host.Outcome{}, err
	}
	done := &record{Record: host.Record{State: revert.To, Transaction: records[0].Transaction, Time: time.Now().UTC()}, Partial: true}
	done.Token, done.Label = host.Token(rand.Text()), labelOf(records)
	for _, r := range records {
		done.Of = append(done.Of, reverted{r.Token, r.State, r.Left})
	}
	outcome, err := p.run(parts, j.noting(done))
	if err != nil {
		return outcome, err
	}
	for i, r := range records {
		if err := j.markTrimmed(p, r, parts[i]); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}

// chooseParts returns the records that a revert of paths selects, newest first, and of each a copy with only those paths.
func (j *Journal) chooseParts(revert host.Revert) (records, parts []*record, err error) {
	entries, err := j.entries(transactions)
	if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !e.state.InForce() || !e.selectedBy(revert) })
	if revert.Since != 0 {
		entries = entries[:slices.IndexFunc(entries, func(e entry) bool { return e.id == revert.Since })+1]
	}
	newest := map[string]entry{} // for each path, the newest record that changed it
	for _, e := range entries {
		wanted := slices.DeleteFunc(slices.Clone(revert.Paths), func(name string) bool {
			first, found := newest[name]
			return found && revert.Since == 0 && (!revert.Request || first.request != e.request)
		})
		if len(wanted) == 0 {
			continue
		}
		r, err := j.readRecord(e)
		if err != nil {
			return nil, nil, err
		}
		changes, found := within(r.remaining(), wanted)
		for _, name := range found {
			if _, known := newest[name]; !known {
				newest[name] = e
			}
		}
		if len(found) > 0 {
			part := *r
			part.Changes, part.Git, part.State, part.Left = changes, nil, host.Kept, nil
			records, parts = append(records, r), append(parts, &part)
		}
	}
	untouched := slices.DeleteFunc(slices.Clone(revert.Paths), func(name string) bool { return newest[name].id != 0 })
	if len(untouched) > 0 {
		return nil, nil, fmt.Errorf("%w: the agent has made no change to %s that is still to be undone", host.ErrNoRecord, strings.Join(untouched, ", "))
	}
	return records, parts, nil
}

// within returns the changes at or below the named paths, with the new folders that hold nothing else, and the deleted
// folders that they need. Found lists the names that have any.
func within(changes []host.Change, names []string) (chosen []host.Change, found []string) {
	isChosen, isFound := map[host.Path]bool{}, map[string]bool{}
	above, needed := map[host.Path]bool{}, map[host.Path]bool{}
	for _, change := range changes {
		isFile := change.Class == host.Listed || change.Class == host.Unlisted
		for _, name := range names {
			if isFile && host.Selects(name, string(change.Path)) {
				isChosen[change.Path], isFound[name] = true, true
			}
		}
		for dir := path.Dir(string(change.Path)); dir != "." && dir != "/"; dir = path.Dir(dir) {
			above[host.Path(dir)] = above[host.Path(dir)] || isChosen[change.Path]
			needed[host.Path(dir)] = needed[host.Path(dir)] || !isChosen[change.Path] && change.OfFile()
		}
	}
	for _, change := range changes {
		isNewFolder := !change.Before.Exists() && change.After.Kind == host.Dir
		isGoneFolder := change.Before.Kind == host.Dir && !change.After.Exists()
		if isChosen[change.Path] || above[change.Path] && (isGoneFolder || isNewFolder && !needed[change.Path]) {
			chosen = append(chosen, change)
		}
	}
	return chosen, slices.Collect(maps.Keys(isFound))
}

// markTrimmed records that a part of a transaction has been taken back.
func (j *Journal) markTrimmed(p *planner, r, part *record) (err error) {
	gone := map[host.Path]bool{}
	for _, change := range part.Changes {
		gone[change.Path] = !p.spared[change.Path] && !p.lost[change.Path]
	}
	var left []host.Path
	for _, change := range r.remaining() {
		if !gone[change.Path] {
			left = append(left, change.Path)
		}
	}
	if len(r.Git) > 0 {
		left = append(left, gitLeft)
	}
	r.Left, r.State = left, host.Trimmed
	if len(left) == 0 {
		r.State = host.Undone
	}
	if err := j.writeRecord(r); err != nil {
		return err
	}
	r.entry, err = j.setState(r.entry, r.State, 0)
	return err
}
