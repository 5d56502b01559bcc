package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// Compare returns how the repositories differ. Of a new one it gives only the refs, which tell later whether anyone
// has used it since.
func Compare(before, after []*State) (changes []host.RepoChange) {
	for _, now := range after {
		if was := Find(before, now.Repo); was != nil {
			changes = append(changes, was.compare(now)...)
		} else {
			changes = append(changes, made(now)...)
		}
	}
	return changes
}

// made returns the changes that would give an empty repository the branches, tags and stash of a state.
func made(s *State) []host.RepoChange {
	empty := &State{Repo: s.Repo, Refs: map[host.Path]string{"HEAD": s.Refs["HEAD"]}, Progress: s.Progress, Settings: s.Settings, Worktrees: s.Worktrees}
	return empty.compare(s)
}

// With returns the state as it would be after those of the changes that are about its repository.
func (s *State) With(changes []host.RepoChange) *State {
	changes = slices.DeleteFunc(slices.Clone(changes), func(change host.RepoChange) bool { return change.Repo != s.Repo })
	if len(changes) == 0 {
		return s
	}
	next := *s
	next.own, next.common = nil, nil
	next.Refs, next.Progress, next.Settings = map[host.Path]string{}, map[host.Path]host.Text{}, map[host.Path]host.Text{}
	maps.Copy(next.Refs, s.Refs)
	maps.Copy(next.Progress, s.Progress)
	maps.Copy(next.Settings, s.Settings)
	next.Worktrees = map[host.Path]host.Text{}
	maps.Copy(next.Worktrees, s.Worktrees)
	for _, change := range changes {
		switch change.Part {
		case host.Ref:
			next.Refs[change.Name] = string(change.After)
		case host.Stash:
			next.Stash = change.After
		case host.Progress:
			next.Progress[change.Name] = change.After
		case host.Setting:
			next.Settings[change.Name] = change.After
		case host.Worktree:
			next.Worktrees[change.Name] = change.After
		}
	}
	if staged := stagedValues(changes); len(staged) > 0 && s.Index != nil {
		next.Index, _ = s.Index.With(staged) // an index that cannot be made is one that is not known
	}
	return &next
}

// Unchanged reports whether two states were read from the same files. It does not look at the index.
func (s *State) Unchanged(other *State) bool {
	return other != nil && s.own != nil && s.own == other.own && s.common == other.common
}

// UseIndex gives a state that was stored its index again.
func (s *State) UseIndex(file string, now *State) {
	s.Index = &git.Index{}
	if file != "" {
		s.Index, _ = git.ParseIndex(file, now.repository.ReadFile) // as in With
	}
}

// ChangedAt returns when the file that holds a part was last changed, in nanoseconds.
func (s *State) ChangedAt(change host.RepoChange) int64 {
	names := map[host.RepoPart][]string{
		host.Ref: {string(change.Name), "reftable", "packed-refs"}, host.Stash: {stashRef, "reftable"},
		host.Staged: {"index"}, host.Progress: {string(change.Name)}, host.Setting: {"config"}, host.Worktree: {"worktrees"},
	}
	for _, name := range names[change.Part] {
		if n := cmp.Or(s.own.At(name), s.common.At(name)); n != nil {
			return n.Stamp.Changed
		}
	}
	return 0
}

// Made returns those of the planned changes that have been made. A write may have stopped before some of them.
func (r *Reader) Made(ctx context.Context, planned []host.RepoChange) []host.RepoChange {
	states := map[host.Path]*State{}
	return slices.DeleteFunc(slices.Clone(planned), func(change host.RepoChange) bool {
		if states[change.Repo] == nil {
			states[change.Repo], _ = r.Read(ctx, change.Repo) // what cannot be read may have been made
		}
		now := states[change.Repo]
		return now != nil && now.value(change.Part, change.Name) == change.Before
	})
}

// Find returns the state of one repository, or nil.
func Find(states []*State, repo host.Path) *State {
	for _, state := range states {
		if state.Repo == repo {
			return state
		}
	}
	return nil
}

func (s *State) compare(now *State) (changes []host.RepoChange) {
	add := func(part host.RepoPart, name host.Path) {
		if before, after := s.value(part, name), now.value(part, name); before != after {
			changes = append(changes, host.RepoChange{Repo: s.Repo, Part: part, Name: name, Before: before, After: after})
		}
	}
	worktrees := s.worktreeChanges(now)
	isElsewhere := func(branch host.Path) bool {
		isChangedWith := slices.ContainsFunc(worktrees, func(change host.RepoChange) bool { return hasCheckedOut(change, branch) })
		return !isChangedWith && (slices.Contains(s.Elsewhere, branch) || slices.Contains(now.Elsewhere, branch))
	}
	if !s.Unchanged(now) {
		for _, name := range differing(s.Refs, now.Refs) {
			// What a remote has is not ours to take back, and nor is the work in another worktree.
			theirs := strings.HasPrefix(string(name), "refs/remotes/") || strings.HasPrefix(string(name), "refs/prefetch/")
			if !theirs && !isElsewhere(name) {
				add(host.Ref, name)
			}
		}
		add(host.Stash, "")
		for _, name := range differing(s.Progress, now.Progress) {
			add(host.Progress, name)
		}
		for _, name := range differing(s.Settings, now.Settings) {
			add(host.Setting, name)
		}
	}
	for _, name := range stagedDifferently(s.Index, now.Index) {
		add(host.Staged, host.Path(name))
	}
	if len(changes) == 1 && isAutoMerge(changes[0]) {
		changes = nil
	}
	return append(changes, worktrees...) // last, so that an undo frees their branches first
}

// differing returns the sorted keys for which two maps differ.
func differing[Value comparable](a, b map[host.Path]Value) []host.Path {
	keys := map[host.Path]bool{}
	for _, one := range []map[host.Path]Value{a, b} {
		for key := range one {
			if a[key] != b[key] {
				keys[key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// stagedDifferently returns the paths whose entries differ. An index that could not be read differs in nothing.
func stagedDifferently(before, after *git.Index) (names []string) {
	if before == after || before == nil || after == nil {
		return nil
	}
	a, b := before.Entries, after.Entries
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			names, a = append(names, a[0].Path), a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			names, b = append(names, b[0].Path), b[1:]
		default:
			if !a[0].Same(b[0]) {
				names = append(names, a[0].Path)
			}
			a, b = a[1:], b[1:]
		}
	}
	return slices.Compact(names)
}

// value returns one part of the state in the form that a [host.RepoChange] has it.
func (s *State) value(part host.RepoPart, name host.Path) host.Text {
	switch part {
	case host.Ref:
		return host.Text(s.Refs[name])
	case host.Stash:
		return s.Stash
	case host.Progress:
		return s.Progress[name]
	case host.Setting:
		return s.Settings[name]
	case host.Worktree:
		return s.Worktrees[name]
	case host.Staged:
		var lines strings.Builder
		for _, entry := range s.Index.At(string(name)) {
			lines.WriteString(entry.String() + "\n")
		}
		return host.Text(lines.String())
	}
	return ""
}
