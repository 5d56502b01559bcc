//go:build unix

package architect_test

import (
	"errors"
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// diverged is a repository whose branch other has changed the same line.
func diverged(t *testing.T) *filetest.Project {
	p := committed(t, filetest.Files{"a": "1\n"})
	p.Git("", "config", "user.name", "Test")
	p.Git("", "config", "user.email", "test@example.com")
	p.Git("", "switch", "-qc", "other")
	p.Write("a", "theirs\n")
	p.Git("", "commit", "-qam", "theirs")
	p.Git("", "switch", "-q", "-")
	p.Write("a", "ours\n")
	p.Git("", "commit", "-qam", "ours")
	return p
}

func autoMergeOf(p *filetest.Project) string {
	content, _ := os.ReadFile(p.Path(".git/AUTO_MERGE")) // it may be missing
	return string(content)
}

func TestUndoOfAConflictedRebaseTakesBackGitsNoteOfTheMerge(t *testing.T) {
	is, p := is.New(t), diverged(t)
	play(t, p, sh("git rebase other"), sh("echo both > a; git add a; GIT_EDITOR=true git rebase --continue"))
	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Git("", "show", "AUTO_MERGE:a"), p.Read("a")) // the conflict is back
	_, err = p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("a")+autoMergeOf(p), "ours\n")
}

func TestGitsNoteOfALaterMergeStopsNoUndoAndIsNoChange(t *testing.T) {
	is, p := is.New(t), diverged(t)
	play(t, p, sh("git rebase other"))
	later := p.Git("", "rev-parse", "HEAD^{tree}")
	p.Write(".git/AUTO_MERGE", later)
	_, err := p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("a")+autoMergeOf(p), "ours\n"+later)

	p.Write("a", "uncommitted\n")
	play(t, p, sh("git stash -q; git stash pop -q"))
	checkpoints, err := p.Checkpoints()
	is.NoErr(err)
	is.Equal(len(checkpoints), 0)
}

func TestUndoOfAFileWhoseFolderBecameAFileSaysWhatToName(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"docs/deep/e": "1\n"})
	play(t, p, sh("rm -r docs; echo 2 > docs"))
	_, err := p.UndoTurn(t.Context(), workspace.RevertOptions{Paths: []string{p.Path("docs/deep/e")}})
	_, isConflict := errors.AsType[*workspace.ConflictError](err)
	is.True(isConflict)
	is.Equal(err.Error(), "docs/deep/e cannot come back while docs is a file: name docs to undo that too")
	_, err = p.UndoTurn(t.Context(), workspace.RevertOptions{Paths: []string{"docs"}})
	is.NoErr(err)
	is.Equal(p.Read("docs/deep/e"), "1\n")
}

func TestUndoOfAFileThatCameAndWentLeavesNoFolderForLater(t *testing.T) {
	is, p := is.New(t), committed(t, filetest.Files{"a": "1\n"})
	before := p.Snapshot()
	play(t, p, sh("mkdir new; echo 1 > new/f"), sh("rm -r new; echo 2 > a"))
	_, err := p.UndoTurn(t.Context(), workspace.RevertOptions{Paths: []string{"new/f"}})
	is.NoErr(err)
	_, err = p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
}
