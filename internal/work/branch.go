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

	"github.com/architect-sdk/architect/internal/diff"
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
			if change.Part != host.Setting {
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
	// LeftOut names the user's uncommitted work that the session had around it, and that the commit lacks.
	// Mixed names the files in which the commit has such work, as the session's changes could not be taken apart from it.
	LeftOut, Mixed []string
	// Unseen names the committed files that the session's own files are not known to match, as when one command has
	// committed a change and then taken it back.
	Unseen []string
}

// Branch makes a new branch of the work on an account: its commits, and one more with this message for what it left
// uncommitted. It leaves the files, the index and HEAD alone. If accept returns an error, no branch is made.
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
		b := &brancher{Space: s, ctx: ctx, commits: commits, users: account.Uncommitted()}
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
	*Space
	ctx     context.Context
	commits Commits
	// committed holds the paths, from the top of the repository, that the session's commits change.
	committed map[string]bool
	// users holds the paths that the user had not committed, and mixed is as in [Draft].
	users []host.Path
	mixed []string
}

func (b *brancher) make(t *Transaction, ref, message string, account ledger.Ledger) (Draft, error) {
	if err := t.write(b.ctx, host.Write{Packs: b.commits.Packs}); err != nil {
		return Draft{}, err
	}
	if !b.hasCommit(b.ctx, b.commits.Tip) {
		return Draft{}, errors.New("the run's commits cannot be made here: they are too large, hold a key, or build on commits that this repository lacks")
	}
	changes, err := b.uncommitted(account)
	if err != nil {
		return Draft{}, err
	}
	tip, err := b.commit(ref, message, changes)
	if err != nil {
		return Draft{}, err
	}
	if tip == "" {
		return Draft{}, errors.New("there is no commit to make a branch of")
	}
	draft := Draft{Tip: tip, Mixed: b.mixed, Unseen: b.committedApartFrom(changes)}
	for _, name := range b.users {
		if !b.committed[string(name)] {
			draft.LeftOut = append(draft.LeftOut, string(name))
		}
	}
	return draft, nil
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
	b.committed = map[string]bool{}
	if b.commits.Made() && b.commits.Base != "" {
		listing, err := b.GitLine(b.ctx, "", "diff-tree", "-r", "-z", "--name-only", "--no-renames", b.commits.Base, b.commits.Tip)
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(listing, "\x00") {
			if name != "" {
				b.committed[name] = true
			}
		}
	}
	results, err := account.Results()
	for _, result := range results {
		change := result[len(result)-1].Change
		change.Form, _ = account.Form(change.Path)
		takenBackSince := b.commits.checkedOut && b.committed[b.fromTop(change.Path)]
		if !change.Before.SameToGit(change.After) || takenBackSince {
			changes = append(changes, change)
		}
	}
	return changes, cmp.Or(err, b.mayReplay(changes), b.refuseInner(changes))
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
	who, err := b.GitLine(b.ctx, "", "var", "GIT_COMMITTER_IDENT")
	if err != nil { // git has not been told who the user is
		who = "architect <architect@localhost> 0 +0000"
	}
	who = who[:strings.LastIndexByte(who, '>')+1]
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s now\ndata %d\n%s\n", ref, who, len(message), message)
	if tip != "" {
		fmt.Fprintf(&script, "from %s\n", tip)
	}
	// Deletions go first, as a file may take the place of a folder.
	for _, change := range changes {
		if !change.After.IsFile() {
			fmt.Fprintf(&script, "D %s\n", quoteForGit(b.fromTop(change.Path)))
		}
	}
	inTip, err := b.filesOfTip()
	for _, change := range changes {
		if err == nil && change.After.IsFile() {
			err = b.addFile(&script, change, inTip[b.fromTop(change.Path)])
		}
	}
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", ref) // the journal makes the branch, and not this script
	made, err := b.GitLine(b.ctx, script.String(), "fast-import", "--quiet", "--date-format=now")
	if err != nil || tip == "" {
		return made, err
	}
	if _, err := b.GitLine(b.ctx, "", "diff-tree", "--quiet", tip, made); err == nil {
		return tip, nil
	}
	return made, nil
}

// filesOfTip returns the hash of each file, by its path from the top.
func (b *brancher) filesOfTip() (map[string]string, error) {
	hashes := map[string]string{}
	if b.commits.Tip == "" {
		return hashes, nil
	}
	listing, err := b.GitLine(b.ctx, "", "ls-tree", "-r", "-z", "--full-name", b.commits.Tip)
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		hashes[name] = about[strings.LastIndexByte(about, ' ')+1:]
	}
	return hashes, err
}

// addFile adds a file to the script of a commit. InTip is the hash of what the tip has at its path, if anything.
func (b *brancher) addFile(script *bytes.Buffer, change host.Change, inTip string) error {
	name, mode := b.fromTop(change.Path), diff.GitMode(change.After.Mode)
	before, after := change.Content.Before, change.Content.After
	// What the user had not committed when the run began is the user's, and stays out of the branch.
	mayHoldUsers := !b.committed[name] && change.Before.IsFile() && !change.After.IsLink()
	if change.Form == host.Filtered && !change.After.IsLink() {
		if mayHoldUsers && (inTip == "" || slices.Contains(b.users, host.Path(name))) {
			b.mixed = append(b.mixed, string(change.Path))
		}
		stored, err := b.ConfinedGit(b.ctx, host.Git{Args: []string{"hash-object", "-w", "--stdin", "--path=" + string(change.Path)}, Input: after})
		if err != nil {
			return fmt.Errorf("%s is stored through a git filter, which runs only in the sandbox: %w", change.Path, err)
		}
		fmt.Fprintf(script, "M %o %s %s\n", mode, bytes.TrimSpace(stored.Data), quoteForGit(name))
		return nil
	}
	if change.Form == host.Normalized {
		before, after = diff.Normalize(before), diff.Normalize(after)
	}
	if b.committed[name] && slices.Contains(b.users, host.Path(name)) && change.Before.IsFile() && !change.After.IsLink() {
		if inBase := b.committedAround(name, inTip, before, after); inBase != "" {
			delete(b.committed, name)
			mayHoldUsers, inTip = true, inBase
		}
	}
	if mayHoldUsers && inTip != host.BlobHash(before) {
		merged, clean, err := b.onto(inTip, before, after)
		if err != nil {
			return err
		}
		if clean {
			after = merged
		} else {
			b.mixed = append(b.mixed, string(change.Path))
		}
	}
	fmt.Fprintf(script, "M %o inline %s\ndata %d\n%s\n", mode, quoteForGit(name), len(after), after)
	return nil
}

// committedAround finds a file whose commits leave out the user's work, although the file still has it, as after
// git stash and git stash pop. It returns the hash of that file in the base commit, and "" for any other.
func (b *brancher) committedAround(name, inTip string, users, after []byte) string {
	base, baseErr := b.Git(b.ctx, host.Git{Args: []string{"cat-file", "blob", b.commits.Base + ":" + name}})
	tip, tipErr := b.Git(b.ctx, host.Git{Args: []string{"cat-file", "blob", inTip}})
	if baseErr != nil || tipErr != nil { // one of them has no such file
		return ""
	}
	lacksUsersWork := func(content []byte) bool {
		merged, clean := diff.Merge(base.Data, users, content)
		return clean && !bytes.Equal(merged, content)
	}
	if !lacksUsersWork(tip.Data) || lacksUsersWork(after) {
		return ""
	}
	return host.BlobHash(base.Data)
}

// onto makes a change on the committed file with this hash, and reports whether it fits.
func (b *brancher) onto(hash string, before, after []byte) (merged []byte, clean bool, err error) {
	if hash == "" { // git does not track the file, so all that it held was the user's
		return after, len(before) == 0, nil
	}
	committed, err := b.Git(b.ctx, host.Git{Args: []string{"cat-file", "blob", hash}})
	if err != nil {
		return nil, false, err
	}
	if host.BlobHash(after) == hash {
		return after, true, nil
	}
	merged, clean = diff.Merge(before, after, committed.Data)
	return merged, clean, nil
}

// quoteForGit writes a path as a C string.
func quoteForGit(name string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}
