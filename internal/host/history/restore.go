package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// A Plan rehearses changes to repositories in memory, so that every conflict is found before the first write.
type Plan struct {
	reader *Reader
	states map[host.Path]*State
	// steps go from what is there now to the result so far.
	steps     []*host.RepoChange
	byPart    map[part]*host.RepoChange
	conflicts []*host.RepoChange
	removed   []host.RepoChange // worktrees
	// owners holds, for each of those that [Plan.Foresee] knows of, the checkout that it belongs to.
	owners map[host.Path]host.Path
	// Left names what cannot be changed, because its repository is gone or its branch is in use elsewhere.
	Left []string
}

type part struct {
	repo, name host.Path
	kind       host.RepoPart
}

// NewPlan returns an empty plan.
func (r *Reader) NewPlan() *Plan {
	return &Plan{reader: r, states: map[host.Path]*State{}, byPart: map[part]*host.RepoChange{}, owners: map[host.Path]host.Path{}}
}

// Reversed returns the change that takes one back.
func Reversed(change host.RepoChange) host.RepoChange {
	change.Before, change.After = change.After, change.Before
	return change
}

// state returns a repository as it was when the plan first met it, or nil if there is none.
func (p *Plan) state(ctx context.Context, repo host.Path) (*State, error) {
	if state, known := p.states[repo]; known {
		return state, nil
	}
	state, err := p.reader.Read(ctx, repo)
	if err == nil {
		p.states[repo] = state
	}
	return state, err
}

// Add rehearses a change. It is a conflict if the part is neither at its Before nor at its After.
func (p *Plan) Add(ctx context.Context, change host.RepoChange) error {
	state, err := p.state(ctx, change.Repo)
	if err != nil {
		return err
	}
	if state == nil || p.isInUse(state, change) {
		p.Left = append(p.Left, Name(change))
		return nil
	}
	key := part{change.Repo, change.Name, change.Part}
	step := p.byPart[key]
	if step == nil {
		now := state.value(change.Part, change.Name)
		step = &host.RepoChange{Repo: change.Repo, Part: change.Part, Name: change.Name, Before: now, After: now}
		p.byPart[key], p.steps = step, append(p.steps, step)
	}
	if change.Part == host.Worktree && isSame(change.Part, step.After, change.After) {
		return nil
	}
	if isShallow(change) {
		step.After = fitCuts(change, step.After)
		return nil
	}
	if !isSame(change.Part, step.After, change.Before) && step.After != change.After {
		if isAutoMerge(change) { // it is about a later merge
			return nil
		}
		if change.Part != host.Stash || !state.differsOnlyInPruned(ctx, step.After, change.Before) {
			p.conflicts = append(p.conflicts, step)
		}
	}
	isOnDisk := step.After == step.Before
	step.After = change.After
	if change.Part != host.Worktree || change.After != "" {
		return nil
	}
	p.removed = append(p.removed, *step)
	if isOnDisk {
		return p.addRemoval(ctx, step, change.Before)
	}
	return nil
}

// isInUse reports a branch that another worktree has checked out. If the plan removes that worktree, the branch is
// free, unless there have been commits on it since.
func (p *Plan) isInUse(state *State, change host.RepoChange) bool {
	if change.Part != host.Ref {
		return false
	}
	if !slices.ContainsFunc(p.removed, func(worktree host.RepoChange) bool { return hasCheckedOut(worktree, change.Name) }) {
		return slices.Contains(state.Elsewhere, change.Name)
	}
	now := state.value(change.Part, change.Name)
	if step := p.byPart[part{change.Repo, change.Name, change.Part}]; step != nil {
		now = step.After
	}
	return now != change.Before && now != change.After
}

// Changes returns the writes that the plan needs.
func (p *Plan) Changes() (changes []host.RepoChange) {
	for _, step := range p.steps {
		if step.Before != step.After {
			changes = append(changes, *step)
		}
	}
	return changes
}

// Conflicts names the parts that someone else has changed, and that the plan would replace.
func (p *Plan) Conflicts() (names []string) {
	for _, step := range p.conflicts {
		if step.Before != step.After {
			names = append(names, Name(*step))
		}
	}
	return names
}

// Emptied reports whether the plan leaves a repository without any branch, tag or stash.
func (p *Plan) Emptied(ctx context.Context, repo host.Path) bool {
	state, err := p.reader.Read(ctx, repo)
	if err != nil || state == nil {
		return err == nil
	}
	if slices.ContainsFunc(p.conflicts, func(step *host.RepoChange) bool { return step.Repo == repo }) {
		return false
	}
	return len(made(state.With(p.Changes()))) == 0
}

// Name returns what a person would call the part of a repository that a change is about.
func Name(change host.RepoChange) string {
	name := string(change.Name)
	switch change.Part {
	case host.Ref:
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			name = "the branch " + branch
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			name = "the tag " + tag
		}
	case host.Stash:
		name = "the stash"
	case host.Worktree:
		name = "the worktree " + name
	case host.Staged:
		name += " in git's index"
	case host.Progress:
		name = "the merge, rebase or bisect under way"
		if change.OfRuleFile() || path.Dir(string(change.Name)) == "info" {
			name = "git's file " + string(change.Name)
		}
	case host.Setting:
		name = "git's setting " + name
	}
	if change.Repo == "." || strings.HasPrefix(string(change.Repo), "..") {
		return name
	}
	return name + " of " + string(change.Repo)
}

var errUnknownPart = errors.New("it is no part of a repository's state")

// Apply makes changes, whose Before must be what is there now. After an error, the same changes can be planned again.
func (r *Reader) Apply(ctx context.Context, changes []host.RepoChange) error {
	byRepo := map[host.Path][]host.RepoChange{}
	for _, change := range changes {
		byRepo[change.Repo] = append(byRepo[change.Repo], change)
	}
	for repo, changes := range byRepo {
		state, err := r.Read(ctx, repo)
		if err == nil && state == nil {
			err = fmt.Errorf("%s is no longer a git repository", repo)
		}
		if err == nil {
			err = state.apply(ctx, changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *State) apply(ctx context.Context, changes []host.RepoChange) error {
	var refs, staged, worktrees []host.RepoChange
	for _, change := range changes {
		var err error
		switch change.Part {
		case host.Ref:
			refs = append(refs, change)
		case host.Staged:
			staged = append(staged, change)
		case host.Worktree:
			worktrees = append(worktrees, change)
		case host.Stash:
			err = s.writeStash(ctx, change)
		case host.Progress:
			err = s.writeProgress(ctx, change)
		case host.Setting:
			err = s.writeSetting(ctx, change)
		default:
			err = errUnknownPart
		}
		if err != nil {
			return fmt.Errorf("%s: %w", Name(change), err)
		}
	}
	if err := s.writeRefs(ctx, refs); err != nil {
		return err
	}
	for _, change := range worktrees { // after the refs, as each reads its branch
		if err := s.writeWorktree(ctx, change); err != nil {
			return fmt.Errorf("%s: %w", Name(change), err)
		}
	}
	return s.writeIndex(ctx, staged)
}

const reflogNote = "architect: undo or redo"

// writeRefs deletes first, because a branch a/b cannot be made while there is a branch a.
func (s *State) writeRefs(ctx context.Context, changes []host.RepoChange) error {
	top := s.repository.Top
	var deletions, updates strings.Builder
	for _, change := range changes {
		target, isSymbolic := strings.CutPrefix(string(change.After), symbolic)
		var err error
		switch {
		case isSymbolic:
			_, err = git.Text(ctx, top, "", "symbolic-ref", "-m", reflogNote, "--", string(change.Name), target)
		case change.Name == "HEAD": // git refuses to move HEAD and its branch together
			_, err = git.Text(ctx, top, "", "update-ref", "-m", reflogNote, "--no-deref", "--", "HEAD", target)
		case change.After == "":
			fmt.Fprintf(&deletions, "delete %s\x00\x00", change.Name)
		default:
			fmt.Fprintf(&updates, "update %s\x00%s\x00\x00", change.Name, change.After)
		}
		if err != nil {
			return err
		}
	}
	for _, script := range []string{deletions.String(), updates.String()} {
		if script == "" {
			continue
		}
		if _, err := git.Text(ctx, top, script, "update-ref", "-m", reflogNote, "--no-deref", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

var stashEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+) (.*?) ?<(.*)> (\d+ [+-]\d+)\t?(.*)`)
})

// writeStash builds the list again, as it is the log of one ref. It first makes sure that every entry can come back.
func (s *State) writeStash(ctx context.Context, change host.RepoChange) error {
	top := s.repository.Top
	added, onlyAdds := strings.CutPrefix(string(change.After), string(change.Before))
	var entries [][]string
	for line := range strings.Lines(added) {
		entry := stashEntry().FindStringSubmatch(line)
		if entry == nil {
			return errUnknownPart
		}
		if _, err := git.Text(ctx, top, "", "rev-parse", "--verify", entry[1]+"^{commit}"); err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	if !onlyAdds {
		if _, err := git.Text(ctx, top, "", "update-ref", "-d", stashRef); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		hash, name, email, date, message := entry[1], entry[2], entry[3], entry[4], entry[5]
		args := []string{"update-ref", "--create-reflog", stashRef, hash}
		if message != "" {
			args = slices.Insert(args, 1, "-m", message)
		}
		env := []string{"GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email, "GIT_COMMITTER_DATE=@" + date}
		if _, err := git.Run(ctx, top, host.Git{Args: args, Env: env}); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) writeProgress(ctx context.Context, change host.RepoChange) error {
	dir, name := s.repository.Dir, string(change.Name)
	if change.OfRuleFile() {
		dir = s.repository.Common
	} else if !isProgress(name) || path.Clean(name) != name {
		return errUnknownPart
	}
	if isShallow(change) {
		change.After = s.withNeededCuts(ctx, change)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	if change.After == "" {
		// git takes even an empty folder for an operation under way.
		for dir := path.Dir(name); dir != "." && dir != "info" && root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(strings.TrimSuffix(string(change.After), progressEnd)), 0o666)
}

// writeIndex replaces some entries under git's own lock, and leaves the others as they are.
func (s *State) writeIndex(ctx context.Context, changes []host.RepoChange) error {
	if len(changes) == 0 {
		return nil
	}
	name := filepath.Join(s.repository.Dir, "index")
	lock, err := os.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if os.IsExist(err) {
		return lockError(name + ".lock")
	}
	if err != nil {
		return err
	}
	data, err := s.indexWith(changes)
	if err == nil {
		_, err = lock.Write(data)
	}
	// git rereads a file that is as new as the index, in case it changed in the same instant. A later time would hide that.
	if old, statErr := os.Stat(name); statErr == nil {
		_ = os.Chtimes(lock.Name(), old.ModTime(), old.ModTime())
	}
	if err = errors.Join(err, lock.Close()); err == nil {
		err = os.Rename(lock.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	// The new entries lack the times of their files. Without this, git apply --index would take those for changed.
	_, _ = git.Text(ctx, s.repository.Top, "", "update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--refresh")
	return nil
}

func (s *State) indexWith(changes []host.RepoChange) ([]byte, error) {
	index, err := s.repository.ReadIndex()
	if err != nil {
		return nil, err
	}
	index, err = index.With(stagedValues(changes))
	if err != nil {
		return nil, err
	}
	return index.Encode(s.repository.HashSize()), nil
}

// stagedValues returns the new entries of the paths whose entries change.
func stagedValues(changes []host.RepoChange) map[string]string {
	values := map[string]string{}
	for _, change := range changes {
		if change.Part == host.Staged {
			values[string(change.Name)] = string(change.After)
		}
	}
	return values
}
