package history

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// This file takes in work that was done in another checkout of a repository.

// Fit returns the change that does here what one did there. It returns false if there is nothing to do.
func (p *Plan) Fit(ctx context.Context, change host.RepoChange) (host.RepoChange, bool) {
	state, err := p.state(ctx, change.Repo)
	if state == nil {
		return change, err != nil // Add meets the error again
	}
	now := state.value(change.Part, change.Name)
	if step := p.byPart[part{change.Repo, change.Name, change.Part}]; step != nil {
		now = step.After
	}
	switch {
	case now == change.Before, now == change.After:
	case change.Part == host.Staged, change.Part == host.Ref && now == "":
		change.Before = now
	case change.Part == host.Stash:
		change.Before, change.After = now, fitList(change, now)
	case change.Part == host.Ref:
		return change, change.After != "" && !state.leadsTo(ctx, string(now), string(change.After))
	default:
		return change, false
	}
	return change, true
}

// fitList drops from a list the lines that a change dropped, and adds those that it added.
func fitList(change host.RepoChange, now host.Text) host.Text {
	var list strings.Builder
	for entry := range strings.Lines(string(now)) {
		if !strings.Contains(string(change.Before), entry) || strings.Contains(string(change.After), entry) {
			list.WriteString(entry)
		}
	}
	for entry := range strings.Lines(string(change.After)) {
		if !strings.Contains(string(change.Before+now), entry) {
			list.WriteString(entry)
		}
	}
	return host.Text(list.String())
}

// leadsTo reports whether a commit has another in its history.
func (s *State) leadsTo(ctx context.Context, commit, older string) bool {
	if !git.IsHash(commit) || !git.IsHash(older) {
		return false
	}
	_, err := git.Text(ctx, s.repository.Top, "", "merge-base", "--is-ancestor", older, commit)
	return err == nil
}

// Unpack adds objects to their repositories. It then makes sure that the changes lead to no missing object.
func (r *Reader) Unpack(ctx context.Context, packs []host.Pack, changes []host.RepoChange, secrets []string) error {
	for _, pack := range packs {
		state, err := r.Read(ctx, pack.Repo)
		if err != nil {
			return err
		}
		if state != nil {
			state.unpack(ctx, pack, secrets)
		}
	}
	for repo, needed := range objectsOf(changes) {
		state, err := r.Read(ctx, repo)
		if state == nil {
			return err
		}
		_, err = git.Text(ctx, state.repository.Top, revisions(needed, nil), "rev-list", "--quiet", "--objects", state.onUnfetched(), "--stdin", "--not", "--all")
		if err != nil {
			return &host.ConflictError{Names: []string{"commits or staged files that this repository lacks"}}
		}
	}
	return nil
}

// objectsOf lists, by repository, the commits and files that changes need.
func objectsOf(changes []host.RepoChange) map[host.Path][]string {
	objects := map[host.Path][]string{}
	for _, change := range changes {
		if hashes := allNeededBy(change.Part, change.After); len(hashes) > 0 {
			objects[change.Repo] = append(objects[change.Repo], hashes...)
		}
	}
	return objects
}

// objectIn returns the object of this repository that one line of a part's value names, or "".
func objectIn(part host.RepoPart, line string) string {
	if part != host.Ref && part != host.Staged && part != host.Stash {
		return ""
	}
	words := strings.Fields(line)
	isSubmodule := part == host.Staged && slices.Contains(words, "160000")
	if i := slices.IndexFunc(words, git.IsHash); i >= 0 && !isSubmodule {
		return words[i]
	}
	return ""
}
