package history

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// This file has git's entries for linked worktrees. Only those count whose files undo covers, or that have none left:
// the worktrees in the workspace, and those in a sandbox's own /tmp. The value of one is its top folder and its HEAD,
// each on a line. Only its coming and going is a change, as the rest is the state of that checkout.
//
// In a change, the value goes on with the worktree's index, if that is known: a path and an entry for each of its lines,
// with a NUL before each. So a plan can tell whether someone has staged work there since, and can bring it back.

func readWorktrees(repository git.Repository, workspace string) map[host.Path]host.Text {
	worktrees := map[host.Path]host.Text{}
	for _, worktree := range repository.Worktrees()[1:] {
		top := worktree.Top()
		isInside := strings.HasPrefix(top, workspace+string(filepath.Separator))
		if string(worktree) != repository.Dir && (isInside || worktree.Scratch()) {
			worktrees[host.Path(filepath.Base(string(worktree)))] = host.Text(top + "\n" + worktree.Head())
		}
	}
	return worktrees
}

// worktreeChanges returns the worktrees that have been added or removed.
func (s *State) worktreeChanges(now *State) (changes []host.RepoChange) {
	for _, name := range differing(s.Worktrees, now.Worktrees) {
		if before, after := s.Worktrees[name], now.Worktrees[name]; before == "" || after == "" {
			changes = append(changes, host.RepoChange{Repo: s.Repo, Part: host.Worktree, Name: name, Before: before, After: after})
		}
	}
	return changes
}

// AddIndexes gives each worktree that changes add or remove the index that it had in those states.
func (r *Reader) AddIndexes(changes []host.RepoChange, before, after []*State) {
	for i, change := range changes {
		if change.Part == host.Worktree {
			changes[i].Before = withIndex(change.Before, Find(before, r.checkoutOf(change.Before)))
			changes[i].After = withIndex(change.After, Find(after, r.checkoutOf(change.After)))
		}
	}
}

// checkoutOf returns the path in the workspace of the worktree that a value describes.
func (r *Reader) checkoutOf(value host.Text) host.Path {
	top, _ := splitWorktree(value)
	name, _ := filepath.Rel(r.Root.Dir, top) // it fails only if there is no worktree
	return host.Path(filepath.ToSlash(name))
}

func withIndex(value host.Text, checkout *State) host.Text {
	if value == "" || checkout == nil || checkout.Index == nil {
		return value
	}
	topAndHead, _, _ := strings.Cut(string(value), "\x00")
	fields := []string{topAndHead}
	for _, entry := range checkout.Index.Entries {
		fields = append(fields, entry.Path, entry.String())
	}
	return host.Text(strings.Join(fields, "\x00") + "\x00")
}

// indexIn returns the entries by path, as [git.Index.With] takes them. It returns nil if a value has no index.
func indexIn(value host.Text) map[string]string {
	fields := strings.Split(string(value), "\x00")[1:]
	if len(fields) == 0 {
		return nil
	}
	entries := map[string]string{}
	for ; len(fields) >= 2; fields = fields[2:] {
		entries[fields[0]] += fields[1] + "\n"
	}
	return entries
}

// addRemoval completes the step that removes a worktree which is on the disk. It is a conflict if the worktree holds work
// that would go with it: anything staged or committed on a detached HEAD that the plan does not take back itself.
func (p *Plan) addRemoval(ctx context.Context, step *host.RepoChange, expected host.Text) error {
	checkout, err := p.state(ctx, p.reader.checkoutOf(step.Before))
	if err != nil || checkout == nil {
		return err
	}
	step.Before = withIndex(step.Before, checkout)
	rehearsed := checkout.With(p.Changes())
	_, expectedHead := splitWorktree(expected)
	head := rehearsed.Refs["HEAD"]
	hasCommitted := git.IsHash(head) && head != expectedHead
	hasStaged := indexIn(expected) != nil && withIndex(expected, rehearsed) != expected
	if hasCommitted || hasStaged {
		p.conflicts = append(p.conflicts, step)
	}
	return nil
}

// Foresee notes the worktrees that some changes will remove, before any of those is added. The changes may move such a
// worktree's branch before they come to the worktree itself.
func (p *Plan) Foresee(ctx context.Context, changes []host.RepoChange) error {
	last := map[part]host.RepoChange{}
	for _, change := range changes {
		if change.Part == host.Worktree {
			last[part{change.Repo, change.Name, change.Part}] = change
		}
	}
	for _, change := range last {
		state, err := p.state(ctx, change.Repo)
		if err != nil {
			return err
		}
		if state == nil || change.After != "" {
			continue
		}
		p.owners[p.reader.checkoutOf(change.Before)] = change.Repo
		change.Before = state.value(change.Part, change.Name)
		p.removed = append(p.removed, change)
	}
	return nil
}

// ThroughOwner returns a change as it can still be made when its worktree is gone. Branches, tags, the stash and the
// settings outlast a worktree, so they are changed in the checkout that it belongs to.
func (p *Plan) ThroughOwner(change host.RepoChange) host.RepoChange {
	isSharedRef := change.Part == host.Ref && change.Name != "HEAD" && !isPerWorktree(string(change.Name))
	if owner, goes := p.owners[change.Repo]; goes && (isSharedRef || change.Part == host.Stash || change.Part == host.Setting) {
		change.Repo = owner
	}
	return change
}

func splitWorktree(value host.Text) (top, head string) {
	lines, _, _ := strings.Cut(string(value), "\x00")
	at := strings.LastIndexByte(lines, '\n')
	return lines[:max(at, 0)], lines[at+1:]
}

// hasCheckedOut reports whether either side of a change is a worktree on this branch.
func hasCheckedOut(change host.RepoChange, branch host.Path) bool {
	return change.Part == host.Worktree && slices.ContainsFunc([]host.Text{change.Before, change.After}, func(side host.Text) bool {
		_, head := splitWorktree(side)
		return head == symbolic+string(branch)
	})
}

// isSame compares two values of a part.
func isSame(part host.RepoPart, a, b host.Text) bool {
	if part != host.Worktree {
		return a == b
	}
	topOfA, _ := splitWorktree(a)
	topOfB, _ := splitWorktree(b)
	return topOfA == topOfB
}

// writeWorktree removes an entry, or makes one.
func (s *State) writeWorktree(ctx context.Context, change host.RepoChange) error {
	name := string(change.Name)
	if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
		return errUnknownPart
	}
	root, err := os.OpenRoot(s.repository.Common)
	if err != nil {
		return err
	}
	defer root.Close()
	entry := path.Join("worktrees", name)
	if err := root.RemoveAll(entry); err != nil {
		return err
	}
	if change.After == "" {
		_ = root.Remove("worktrees") // it stays if it has others
		return nil
	}
	top, head := splitWorktree(change.After)
	err = errors.Join(
		root.MkdirAll(entry, 0o777),
		root.WriteFile(entry+"/gitdir", []byte(filepath.ToSlash(top)+"/.git\n"), 0o666),
		root.WriteFile(entry+"/commondir", []byte("../..\n"), 0o666),
		root.WriteFile(entry+"/HEAD", []byte(head+"\n"), 0o666),
	)
	if err != nil {
		return err
	}
	if index := s.restoredIndex(ctx, change.After); index != nil {
		return root.WriteFile(entry+"/index", index.Encode(s.repository.HashSize()), 0o666)
	}
	// A branch with no commit has nothing to read.
	_, _ = git.Run(ctx, s.repository.Top, host.Git{Args: []string{"read-tree", "HEAD"}, Env: []string{"GIT_DIR=" + filepath.Join(s.repository.Common, entry)}})
	return nil
}

// restoredIndex returns the index in a worktree's value. It returns nil if there is none, or git has pruned what it names.
func (s *State) restoredIndex(ctx context.Context, value host.Text) *git.Index {
	entries := indexIn(value)
	var needed []string
	for _, lines := range entries {
		needed = append(needed, allNeededBy(host.Staged, host.Text(lines))...)
	}
	if entries == nil || len(s.missing(ctx, needed)) > 0 {
		return nil
	}
	index, _ := new(git.Index).With(entries) // nil if the value is damaged
	return index
}
