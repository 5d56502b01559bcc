package work

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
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

// Branch makes a new branch of the work on an account: its commits, and one more with this message for what it left
// uncommitted. That is one transaction, which leaves the files, the index and HEAD alone.
func (s *Space) Branch(ctx context.Context, name, message string, account ledger.Ledger) error {
	ref := "refs/heads/" + name
	if err := s.checkNewBranch(ctx, name, ref); err != nil {
		return err
	}
	commits, err := CommitsOf(account)
	if err != nil {
		return err
	}
	t, err := s.Begin(ctx, "branch "+name, host.Everything, nil)
	if err != nil {
		return err
	}
	b := &brancher{Space: s, ctx: t.Context(ctx), commits: commits}
	err = b.make(t, ref, message, account)
	if _, endErr := t.End(ctx); endErr != nil {
		return errors.Join(err, endErr)
	}
	return errors.Join(err, t.Keep(ctx))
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
}

func (b *brancher) make(t *Transaction, ref, message string, account ledger.Ledger) error {
	if err := t.write(b.ctx, host.Write{Packs: b.commits.Packs}); err != nil {
		return err
	}
	if !b.hasCommit(b.ctx, b.commits.Tip) {
		return errors.New("the run's commits cannot be made here: they are too large, hold a key, or build on commits that this repository lacks")
	}
	changes, err := b.uncommitted(account)
	if err != nil {
		return err
	}
	tip, err := b.commit(ref, message, changes)
	if err != nil {
		return err
	}
	if tip == "" {
		return errors.New("there is no commit to make a branch of")
	}
	top := path.Clean(strings.Repeat("../", len(strings.FieldsFunc(b.Info().Prefix, func(r rune) bool { return r == '/' }))))
	return t.write(b.ctx, host.Write{Git: []host.RepoChange{{Repo: host.Path(top), Part: host.Ref, Name: host.Path(ref), After: host.Text(tip)}}})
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
			b.committed[name] = true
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

func (b *brancher) fromTop(name host.Path) string { return path.Join(b.Info().Prefix, string(name)) }

// refuseInner fails for a change in a submodule, which no commit of this repository can hold.
func (b *brancher) refuseInner(changes []host.Change) error {
	if b.commits.Tip == "" {
		return nil
	}
	listing, err := b.GitLine(b.ctx, "", "ls-tree", "-r", "-d", "-z", b.commits.Tip)
	for entry := range strings.SplitSeq(listing, "\x00") {
		kind, folder, _ := strings.Cut(entry, "\t")
		isInside := func(c host.Change) bool { return host.Within(string(c.Path), folder) }
		if strings.HasPrefix(kind, "160000") && slices.ContainsFunc(changes, isInside) {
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
	if change.Form == host.Filtered && !change.After.IsLink() {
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
	// What the user had not committed when the run began is the user's, and stays out of the branch.
	if inTip != "" && inTip != host.BlobHash(before) && !b.committed[name] && change.Before.IsFile() && !change.After.IsLink() {
		committed, err := b.Git(b.ctx, host.Git{Args: []string{"cat-file", "blob", inTip}})
		if err != nil {
			return err
		}
		if merged, clean := diff.Merge(before, after, committed.Data); clean {
			after = merged
		}
	}
	fmt.Fprintf(script, "M %o inline %s\ndata %d\n%s\n", mode, quoteForGit(name), len(after), after)
	return nil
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
