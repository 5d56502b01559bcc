package journal

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/history"
)

// maxObserved is how many bytes of one transaction's changes are loaded, for guardrails to judge and a session to keep.
const maxObserved = 256 << 20

// observe adds to a record all that is needed to judge it. Before is what its repositories were, if that is at hand.
// With an error, the result still has the changes.
func (j *Journal) observe(ctx context.Context, rules host.Rules, r host.Record, before []*history.State, unwritable []string) (*host.Observed, error) {
	observed := &host.Observed{Record: r}
	j.load(rules, observed.Changes)
	if r.Scope == host.Files || len(r.Git) == 0 {
		return observed, nil
	}
	authored := []host.Change{}
	reviewed := map[host.Path]bool{}
	var beside []string
	for _, repo := range innermostFirst(r.Git) {
		work, err := j.workIn(ctx, rules, observed, repo, before, reviewed)
		if err != nil {
			return observed, err
		}
		if work == nil {
			continue
		}
		review, err := work.Review(ctx)
		if err != nil {
			return observed, err
		}
		stranded, err := work.Stranded(ctx, unwritable)
		if err != nil {
			return observed, err
		}
		authored, observed.Stranded = append(authored, review.Authored...), append(observed.Stranded, stranded...)
		if before != nil { // a stored record has them already
			beside = append(beside, work.Beside()...)
		}
		if review.Pack != nil {
			observed.Packs = append(observed.Packs, *review.Pack)
		}
	}
	for _, change := range observed.Changes {
		if change.Class == host.Listed && change.OfFile() && !reviewed[change.Path] {
			authored = append(authored, change)
		}
	}
	observed.Authored = &authored
	for _, name := range beside {
		unknown := host.Version{Kind: host.Unread}
		observed.Changes = append(observed.Changes, host.Change{Path: host.Path(name), Before: unknown, After: unknown, Class: host.Unrecorded})
	}
	return observed, nil
}

// innermostFirst lists the repositories that changed, each before those around it.
func innermostFirst(changes []host.RepoChange) (repos []host.Path) {
	for _, change := range changes {
		if !slices.Contains(repos, change.Repo) {
			repos = append(repos, change.Repo)
		}
	}
	slices.Reverse(repos)
	return repos
}

// workIn gathers what a transaction did in one repository. It returns nil for one that the transaction made, as all
// of that one's files are new anyway.
func (j *Journal) workIn(ctx context.Context, rules host.Rules, observed *host.Observed, repo host.Path, before []*history.State, reviewed map[host.Path]bool) (*history.Work, error) {
	after, err := j.history.Read(ctx, repo)
	if after == nil || makesRepository(observed.Changes, repo) {
		return nil, err
	}
	work := &history.Work{Workspace: j.root.Dir, Before: history.Find(before, repo), After: after, Began: observed.Time}
	work.Secrets = j.secrets(rules).forSession()
	var reversed []host.RepoChange
	for _, change := range observed.Git {
		if change.Repo == repo {
			work.Git, reversed = append(work.Git, change), append(reversed, history.Reversed(change))
		}
	}
	if work.Before == nil {
		work.Before = after.With(reversed)
	}
	changed := map[string]*host.Change{}
	for i := range observed.Changes {
		change := &observed.Changes[i]
		changed[string(change.Path)] = change
		if change.Class == host.Listed && change.OfFile() && !reviewed[change.Path] && after.Holds(string(change.Path)) {
			work.Files, reviewed[change.Path] = append(work.Files, change), true
		}
	}
	work.Earlier = func(name string) (host.Version, []byte) {
		change := changed[name]
		if change == nil {
			return work.OnDisk(name)
		}
		content, _ := j.content(change.Path, change.Before, rules) // without it, no line counts as known
		return change.Before, content
	}
	return work, nil
}

// load gives the listed changes their content, as far as there is room.
func (j *Journal) load(rules host.Rules, changes []host.Change) {
	room := int64(maxObserved)
	side := func(name host.Path, version host.Version) ([]byte, bool) {
		if !version.IsFile() {
			return nil, true
		}
		if version.Kind != host.Blob || version.Size > min(room, host.MaxLoaded) {
			return nil, false
		}
		room -= version.Size
		content, err := j.content(name, version, rules)
		return content, err == nil
	}
	for i, change := range changes {
		if change.Class != host.Listed || !change.OfFile() {
			continue
		}
		before, hasBefore := side(change.Path, change.Before)
		after, hasAfter := side(change.Path, change.After)
		if hasBefore && hasAfter {
			changes[i].Content = &host.Content{Before: before, After: after}
		}
	}
}
