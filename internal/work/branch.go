package work

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
)

// Commits is the work that a session has done in its workspace's own repository.
type Commits struct {
	// Base is the commit that it began on, and Tip the one that its work ends in.
	Base, Tip string
	// Git holds all that it changed in repositories, but for their settings. Packs are the objects that those need.
	Git   []host.RepoChange
	Packs []host.Pack
	// checkedOut says that its files are those of Tip, apart from what it left uncommitted.
	checkedOut bool
}

// Made reports whether the work ends in another commit than it began on.
func (c Commits) Made() bool { return c.Tip != c.Base }

// LeftAside reports that the commits are on a branch which the session has left again, so that its files lack them.
func (c Commits) LeftAside() bool { return !c.checkedOut }

// CommitsOf reads them from an account.
func CommitsOf(account ledger.Ledger) (Commits, error) {
	head, _ := account.Head()
	c := Commits{Base: account.Base().Commit, Tip: head.Commit, checkedOut: true}
	others, err := account.Others()
	branches := map[host.Path]string{}
	var order []host.Path
	for _, other := range others {
		c.Packs = append(c.Packs, other.Packs...)
		for _, change := range other.Git {
			if change.Part != host.Setting && !change.OfRuleFile() {
				c.Git = append(c.Git, change)
			}
			if isOwnRef(change) && host.Within(string(change.Name), "refs/heads") {
				branches[change.Name] = string(change.After)
				if len(other.Packs) > 0 {
					order = append(order, change.Name)
				}
			}
		}
	}
	// An agent may commit on a branch of its own, and then go back to where it began.
	for _, name := range slices.Backward(order) {
		if tip := branches[name]; !c.Made() && tip != "" && tip != c.Base {
			c.Tip, c.checkedOut = tip, false
		}
	}
	return c, err
}

// A Draft is a commit of a session's work, to which no branch leads yet.
type Draft struct {
	Tip string
	// LeftOut names the user's uncommitted work that the session had around it.
	LeftOut []string
	// TakenOut names the files in which the session had committed such work, and which the commits now have without it.
	// Mixed names those that keep it, as the session's changes could not be taken apart from it.
	TakenOut, Mixed []string
	// Unseen names the committed files that the session's own files are not known to match, as when one command has
	// committed a change and then taken it back.
	Unseen []string
}

// Branch makes a new branch of the work on an account: its commits, and one more with this message for what it left
// uncommitted, all without the user's work. It leaves the files, the index and HEAD alone.
// If accept returns an error, no branch is made.
func (s *Space) Branch(ctx context.Context, name, message string, account ledger.Ledger, accept func(Draft) error) error {
	ref := "refs/heads/" + name
	if err := s.checkNewBranch(ctx, name, ref); err != nil {
		return err
	}
	commits, err := CommitsOf(account)
	if err != nil {
		return err
	}
	// No transaction is open while accept runs. That may take minutes, in which the user goes on working.
	var draft Draft
	err = s.unjudged(ctx, "branch "+name, func(ctx context.Context, t *Transaction) (err error) {
		b := &brancher{objects: s.objects(ctx), commits: commits}
		draft, err = b.make(t, ref, message, account)
		return err
	})
	if err == nil {
		err = accept(draft)
	}
	if err != nil {
		return err
	}
	return s.unjudged(ctx, "branch "+name, func(ctx context.Context, t *Transaction) error {
		return t.write(ctx, host.Write{Git: []host.RepoChange{{Repo: host.Path(s.top()), Part: host.Ref, Name: host.Path(ref), After: host.Text(draft.Tip)}}})
	})
}

func (s *Space) checkNewBranch(ctx context.Context, name, ref string) error {
	if _, err := s.GitLine(ctx, "", "rev-parse", "--git-dir"); err != nil {
		return fmt.Errorf("a branch needs a git repository: %w", err)
	}
	if _, err := s.GitLine(ctx, "", "check-ref-format", ref); err != nil || name == "HEAD" || strings.HasPrefix(name, "-") {
		return fmt.Errorf("%q is not a valid name for a branch", name)
	}
	if _, err := s.GitLine(ctx, "", "rev-parse", "--quiet", "--verify", ref); err == nil {
		return fmt.Errorf("the branch %s exists already", name)
	}
	return nil
}

type brancher struct {
	*objects
	commits Commits
	users   *usersWork
	// committed holds the paths, from the top of the repository, that the session's commits change.
	committed map[string]edit
}

func (b *brancher) make(t *Transaction, ref, message string, account ledger.Ledger) (Draft, error) {
	if err := t.write(b.ctx, host.Write{Packs: b.commits.Packs}); err != nil {
		return Draft{}, err
	}
	if !b.hasCommit(b.ctx, b.commits.Tip) {
		return Draft{}, errors.New("the run's commits cannot be made here: they are too large, hold a key, or build on commits that this repository lacks")
	}
	if err := b.takeOutUsersWork(ref, account); err != nil {
		return Draft{}, err
	}
	draft := Draft{TakenOut: slices.Sorted(maps.Keys(b.users.takenOut)), LeftOut: b.users.names}
	changes, err := b.uncommitted(account)
	if err != nil {
		return Draft{}, err
	}
	draft.Tip, err = b.commit(ref, message, changes)
	if err != nil {
		return Draft{}, err
	}
	if draft.Tip == "" {
		return Draft{}, errors.New("there is no commit to make a branch of")
	}
	draft.Mixed, draft.Unseen = slices.Sorted(maps.Keys(b.users.mixed)), b.committedApartFrom(changes)
	draft.TakenOut = slices.DeleteFunc(draft.TakenOut, func(name string) bool { return b.users.mixed[name] })
	return draft, nil
}

// takeOutUsersWork puts commits that lack the user's work in the place of the session's.
func (b *brancher) takeOutUsersWork(ref string, account ledger.Ledger) error {
	made, err := b.newCommits(b.commits)
	if err != nil {
		return err
	}
	b.users, err = b.usersWork(account, b.commits, made)
	if err != nil || len(made) == 0 {
		return err
	}
	b.commits.Tip, err = b.rewrite(ref, made, b.users.without)
	return err
}

func (b *brancher) committedApartFrom(changes []host.Change) []string {
	others := maps.Clone(b.committed)
	for _, change := range changes {
		delete(others, b.fromTop(change.Path))
	}
	return slices.Sorted(maps.Keys(others))
}

// uncommitted returns the changes that the tip may lack.
func (b *brancher) uncommitted(account ledger.Ledger) (changes []host.Change, err error) {
	if b.commits.Made() {
		if b.committed, err = b.edits(b.commits.Base, b.commits.Tip); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.users.touched)) {
		results := b.users.touched[name]
		change := results[len(results)-1].Change
		change.Form, _ = account.Form(change.Path)
		_, isCommitted := b.committed[name]
		takenBackSince := b.commits.checkedOut && isCommitted
		if !change.Before.SameToGit(change.After) || takenBackSince {
			changes = append(changes, change)
		}
	}
	return changes, cmp.Or(b.mayReplay(changes), b.refuseInner(changes))
}

// refuseInner fails for a change in a submodule, which no commit of this repository can hold.
func (b *brancher) refuseInner(changes []host.Change) error {
	submodules, err := b.submodules(b.ctx, b.commits.Tip)
	for _, folder := range submodules {
		if slices.ContainsFunc(changes, func(c host.Change) bool { return host.Within(b.fromTop(c.Path), folder) }) {
			return fmt.Errorf("a branch cannot hold the changes inside the submodule %s: apply them to the workspace", folder)
		}
	}
	return err
}

// commit returns the tip with the changes on top, or the tip itself if it has them all.
func (b *brancher) commit(ref, message string, changes []host.Change) (string, error) {
	tip := b.commits.Tip
	if len(changes) == 0 {
		return tip, nil
	}
	files := map[string]gitFile{}
	for _, change := range changes {
		f, err := b.lastFile(change)
		if err != nil {
			return "", err
		}
		files[b.fromTop(change.Path)] = f
	}
	who, err := b.GitLine(b.ctx, "", "var", "GIT_COMMITTER_IDENT")
	if err != nil { // git has not been told who the user is
		who = fmt.Sprintf("architect <architect@localhost> %d +0000", time.Now().Unix())
	}
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s\ndata %d\n%s\n", ref, who, len(message), message)
	if tip != "" {
		fmt.Fprintf(&script, "from %s\n", tip)
	}
	b.writeFiles(&script, files)
	made, err := b.runScript(&script, ref, ":1")
	if err != nil || tip == "" {
		return made, err
	}
	if _, err := b.GitLine(b.ctx, "", "diff-tree", "--quiet", tip, made); err == nil {
		return tip, nil
	}
	return made, nil
}

// lastFile returns what the branch ends with at the path of a change.
func (b *brancher) lastFile(change host.Change) (gitFile, error) {
	name := b.fromTop(change.Path)
	found, left := b.users.sides(ledger.Result{Change: change})
	if change.Form == host.Filtered && left.isRegular() {
		if b.users.without(name, left) != left {
			b.users.mixed[name] = true
		}
		stored, err := b.ConfinedGit(b.ctx, host.Git{Args: []string{"hash-object", "-w", "--stdin", "--path=" + string(change.Path)}, Input: change.Content.After})
		if err != nil {
			return gitFile{}, fmt.Errorf("%s is stored through a git filter, which runs only in the sandbox: %w", change.Path, err)
		}
		return gitFile{left.mode, string(bytes.TrimSpace(stored.Data))}, nil
	}
	// A session that worked in the checkout itself has no list of the user's files, so each may be one.
	_, isCommitted := b.committed[name]
	isUnlisted := !isCommitted && !b.users.covers(name) && found.isRegular() && left.isRegular()
	base := b.users.base[name]
	if isUnlisted && found.hash != base.hash && left.hash != base.hash {
		if err := b.load(base); err != nil {
			return gitFile{}, err
		}
		own, exact := b.onto(base, found, left)
		if !exact {
			b.users.mixed[name] = true
			return left, nil
		}
		left = own
	}
	return b.users.without(name, left), nil
}
