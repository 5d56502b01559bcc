//go:build unix

package architect_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
)

// prune does at once what git does by itself to old objects that nothing leads to.
func prune(p *filetest.Project) {
	p.Git("", "reflog", "expire", "--expire=now", "HEAD")
	p.Git("", "gc", "-q", "--prune=now")
}

func TestUndoStagesNoContentThatGitHasPruned(t *testing.T) {
	is, p := is.New(t), committed(t, filetest.Files{"a": "1\n", "b": "1\n"})
	p.Write("a", "staged\n")
	p.Git("", "add", "a")
	p.Write("a", "later\n")
	play(t, p, sh("echo 2 > b; git add a b"))
	prune(p)

	undone, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Left, []string{"a in git's index"})
	is.Equal(p.Git("", "show", ":a", ":b"), "later\n1\n")
	_, err = p.Redo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Git("", "show", ":a", ":b"), "later\n2\n")
}

func TestUndoNamesPrunedCommitsAndRevertsTheRest(t *testing.T) {
	is, p := is.New(t), diverged(t)
	for _, name := range []string{"lost", "kept"} {
		p.Write("a", name)
		p.Git("", "stash", "push", "-qm", name)
	}
	p.Git("", "tag", "keeper", "stash")
	p.Git("", "branch", "merged")
	p.Git("", "switch", "-q", "other")
	play(t, p, sh("echo 1 > earlier"))
	play(t, p, sh("git stash clear; git switch -qc new merged; git branch -D other merged"))
	prune(p)

	undone, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Left, []string{"HEAD", "a in git's index", "the branch new", "the branch other", "the stash"})
	is.Equal(p.Read("a"), "theirs\n")
	is.Equal(p.Git("", "stash", "list", "--format=%H"), p.Git("", "rev-parse", "keeper"))
	is.Equal(p.Git("", "rev-parse", "HEAD"), p.Git("", "rev-parse", "merged"))
	p.Git("", "fsck")
	undone, err = p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Files, []string{"earlier"})
}

func TestAPrunedStashIsNoConflict(t *testing.T) {
	is, p := is.New(t), diverged(t)
	for _, name := range []string{"lost", "older", "newer"} {
		p.Write("a", name)
		p.Git("", "stash", "push", "-qm", name)
	}
	p.Git("", "tag", "newer", "stash@{0}")
	p.Git("", "tag", "older", "stash@{1}")
	stashes := func() string { return p.Git("", "stash", "list", "--format=%H") }
	play(t, p, sh("git stash drop -q"), sh("git stash clear"))
	prune(p)

	undone, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Left, []string{"the stash"})
	_, err = p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(stashes(), p.Git("", "rev-parse", "newer", "older"))
	_, err = p.Redo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(stashes(), p.Git("", "rev-parse", "older"))

	p.Write("a", "the user's")
	p.Git("", "stash", "-q")
	_, err = p.Redo(t.Context(), careful)
	is.True(err != nil)
	p.Git("", "stash", "drop", "-q")
	_, err = p.Redo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(stashes(), "")
}
