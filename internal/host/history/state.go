// Package history reads and restores a repository's own state: HEAD, branches, tags, the stash, the index, and a merge,
// rebase or bisect under way. It also works out what a piece of work wrote in new commits.
//
// State is compared by meaning and not by file, because git packs refs and rewrites the index as it pleases.
// Reading writes nothing in the repository, and nothing here ever deletes an object.
package history

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A State is one repository at one time. It never changes afterwards.
type State struct {
	// Repo is the top of the checkout, relative to the workspace.
	Repo host.Path `json:"repo"`
	// Refs holds HEAD and every ref but the stash. Those of remotes are only read, to know which commits are old.
	Refs map[host.Path]string `json:"refs"`
	// Elsewhere lists the branches that other worktrees have checked out.
	Elsewhere []host.Path `json:"elsewhere,omitempty"`
	// Stash has a line for each entry, the oldest first: the hash, who made it and when, a tab and its message.
	Stash    host.Text               `json:"stash,omitempty"`
	Progress map[host.Path]host.Text `json:"progress,omitempty"`
	Settings map[host.Path]host.Text `json:"settings,omitempty"`
	// Worktrees is by the name of git's entry. It has only those that undo covers.
	Worktrees map[host.Path]host.Text `json:"worktrees,omitempty"`
	// Broken lists the files of refs that git cannot read.
	Broken []host.Path `json:"broken,omitempty"`
	// Index is nil if it could not be read.
	Index *git.Index `json:"-"`

	repository  git.Repository
	own, common *host.Folder // the scans of git's folders that the state was read from
}

// A Reader reads the repositories of one workspace, and reads again only what has changed.
// It is not safe for concurrent use.
type Reader struct {
	Root    files.Root
	Indexes *git.Indexes
	last    map[host.Path]*State
}

// All returns the state of the repository that the workspace is in, and of those in the tree that git does not ignore.
func (r *Reader) All(ctx context.Context, tree *host.Folder) (states []*State, err error) {
	var tops []host.Path
	if outer, ok := git.Project(r.Root.Dir); ok {
		top, _ := filepath.Rel(r.Root.Dir, outer.Top) // both are absolute
		tops = append(tops, host.Path(filepath.ToSlash(top)))
	}
	tree.Walk(".", func(name string, n *host.Node) bool {
		if n.Folder == nil || !n.Folder.Notable || n.Is(host.Generated|host.Bulky|host.Secret) {
			return false
		}
		if n.Folder.Find(".git") != nil {
			tops = append(tops, host.Path(name))
		}
		return true
	})
	for _, top := range tops {
		state, err := r.Read(ctx, top)
		if err != nil {
			return nil, err
		}
		if state != nil {
			states = append(states, state)
		}
	}
	return states, nil
}

// Read returns the state of the repository whose top is repo, or nil if there is none.
func (r *Reader) Read(ctx context.Context, repo host.Path) (*State, error) {
	repository, ok := git.At(r.Root.Abs(string(repo)))
	if !ok || !repository.Genuine() {
		return nil, nil
	}
	last := r.last[repo]
	if last == nil || last.repository != repository {
		last = &State{}
	}
	now := *last
	now.Repo, now.repository, now.Index = repo, repository, r.Indexes.Of(repository)
	var err error
	if now.common, err = scanGitFolder(ctx, repository.Common, last.common); err != nil {
		return nil, err
	}
	now.own = now.common
	if repository.Dir != repository.Common {
		if now.own, err = scanGitFolder(ctx, repository.Dir, last.own); err != nil {
			return nil, err
		}
	}
	now.Elsewhere, now.Worktrees = checkedOutElsewhere(repository), readWorktrees(repository, r.Root.Dir)
	if now.own != last.own || now.common != last.common {
		if err := now.readAgain(ctx); err != nil {
			return nil, err
		}
	}
	if r.last == nil {
		r.last = map[host.Path]*State{}
	}
	r.last[repo] = &now
	return &now, nil
}

// progressFolders and progressFiles say how far an operation of several steps has got.
var (
	progressFolders = []string{"rebase-merge", "rebase-apply", "sequencer"}
	progressFiles   = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
		"BISECT_LOG", "BISECT_START", "BISECT_TERMS", "BISECT_NAMES", "BISECT_EXPECTED_REV", "BISECT_ANCESTORS_OK", "BISECT_HEAD",
		"BISECT_FIRST_PARENT", "info/sparse-checkout", autoMerge,
	}
)

// autoMerge names the files as a merge left them, conflicts included. git leaves it behind after many commands, such as
// git stash pop, and it holds nobody's work. So it is no change by itself, and stands in the way of no undo.
const autoMerge = "AUTO_MERGE"

func isAutoMerge(change host.RepoChange) bool {
	return change.Part == host.Progress && change.Name == autoMerge
}

func isProgress(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains(progressFiles, name) || top != name && slices.Contains(progressFolders, top)
}

// scanGitFolder takes the stamps of the files that hold state. The hash of a ref's node is what its file says.
func scanGitFolder(ctx context.Context, dir string, previous *host.Folder) (*host.Folder, error) {
	holdsState := func(name string, _ *host.Node) bool {
		top, _, _ := strings.Cut(name, "/")
		return slices.Contains(progressFolders, top) || top == "refs" || slices.Contains([]string{"reftable", "info", "logs", "logs/refs"}, name)
	}
	scanner := scan.Scanner{Root: files.Root{Dir: dir}}
	result, err := scanner.Scan(ctx, scan.Options{Purpose: scan.ForGit, Previous: previous, Enter: holdsState})
	if err != nil {
		return nil, err
	}
	for _, fresh := range result.Fresh {
		fresh.Node.Version.Kind = host.Unread
		if strings.HasPrefix(fresh.Path, "refs/") {
			fresh.Node.Version.Hash = textfile.FirstLine(filepath.Join(dir, fresh.Path))
		}
	}
	return result.Root, nil
}

const stashRef = "refs/stash"

func (s *State) readAgain(ctx context.Context) error {
	s.Settings = readSettings(s.repository)
	s.Broken = s.brokenRefs()
	s.Progress = map[host.Path]host.Text{}
	s.own.Walk(".", func(name string, n *host.Node) bool {
		if !n.IsDir() && isProgress(name) {
			s.readProgress(s.repository.Dir, name)
		}
		return name != "refs"
	})
	for _, name := range host.RuleFiles {
		if n := s.common.At(name); n != nil && n.Stamp.Mode.IsRegular() {
			s.readProgress(s.repository.Common, name)
		}
	}
	if s.common.Find("reftable") != nil {
		return s.askGit(ctx)
	}
	s.readRefFiles()
	return nil
}

// progressEnd tells an empty file from none.
const progressEnd = "."

func (s *State) readProgress(dir, name string) {
	s.Progress[host.Path(name)] = host.Text(textfile.ReadStart(filepath.Join(dir, name), host.MaxLoaded)) + progressEnd
}

func (s *State) readRefFiles() {
	s.Refs = git.PackedRefs(s.repository.Common)
	s.Refs["HEAD"] = git.Worktree(s.repository.Dir).Head()
	addLoose := func(folder *host.Folder, ownOnly bool) {
		if refs := folder.Find("refs"); refs != nil {
			refs.Folder.Walk("refs", func(name string, n *host.Node) bool {
				if n.Version.Hash != "" && (s.own == s.common || isPerWorktree(name) == ownOnly) {
					s.Refs[host.Path(name)] = n.Version.Hash
				}
				return true
			})
		}
	}
	addLoose(s.common, false)
	if s.own != s.common {
		addLoose(s.own, true)
	}
	var stash strings.Builder
	if s.Refs[stashRef] != "" {
		for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(s.repository.Common, "logs", stashRef), host.MaxLoaded))) {
			_, entry, _ := strings.Cut(line, " ") // the first word is the entry before
			stash.WriteString(entry)
		}
	}
	s.Stash = host.Text(stash.String())
	delete(s.Refs, stashRef)
}

func isPerWorktree(ref string) bool {
	return strings.HasPrefix(ref, "refs/bisect/") || strings.HasPrefix(ref, "refs/rewritten/") || strings.HasPrefix(ref, "refs/worktree/")
}

// askGit reads the refs of a repository that keeps them in reftables.
func (s *State) askGit(ctx context.Context) error {
	top := s.repository.Top
	listing, err := git.Text(ctx, top, "", "for-each-ref", "--format=%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)")
	if err != nil {
		s.Refs = nil // with no git that reads them, no command can change them either
		return ctx.Err()
	}
	s.Refs, s.Stash = map[host.Path]string{}, ""
	for line := range strings.Lines(listing) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.Refs[host.Path(name)] = value
	}
	if branch, _ := git.Text(ctx, top, "", "symbolic-ref", "--quiet", "HEAD"); branch != "" {
		s.Refs["HEAD"] = symbolic + branch
	} else if s.Refs["HEAD"], err = git.Text(ctx, top, "", "rev-parse", "HEAD"); err != nil {
		return err
	}
	if s.Refs[stashRef] == "" {
		return nil
	}
	delete(s.Refs, stashRef)
	log, err := git.Text(ctx, top, "", "log", "--walk-reflogs", "--date=raw", "--format=%H %cn <%ce> %cd%x09%gs", stashRef, "--")
	entries := slices.Collect(strings.Lines(log + "\n"))
	slices.Reverse(entries)
	s.Stash = host.Text(strings.Join(entries, ""))
	return err
}

// symbolic starts the value of a ref that names another.
const symbolic = "ref: "

func checkedOutElsewhere(repository git.Repository) (branches []host.Path) {
	for _, worktree := range repository.Worktrees() {
		if string(worktree) == repository.Dir || worktree.Scratch() {
			continue
		}
		if branch, ok := strings.CutPrefix(worktree.Head(), symbolic); ok {
			branches = append(branches, host.Path(branch))
		}
		// During a rebase the worktree's HEAD is detached, and the branch is still its own.
		for _, folder := range progressFolders {
			if branch := textfile.FirstLine(filepath.Join(string(worktree), folder, "head-name")); branch != "" {
				branches = append(branches, host.Path(branch))
			}
		}
	}
	return branches
}

// Head returns the commit that HEAD stands for, or "" before the first commit.
func (s *State) Head() string {
	if branch, ok := strings.CutPrefix(s.Refs["HEAD"], symbolic); ok {
		return s.Refs[host.Path(branch)]
	}
	return s.Refs["HEAD"]
}

// Holds reports whether a path of the workspace lies in the repository's checkout.
func (s *State) Holds(name string) bool {
	return strings.HasPrefix(string(s.Repo), "..") || host.Within(name, string(s.Repo))
}
