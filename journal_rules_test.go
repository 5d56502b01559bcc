//go:build unix

package architect_test

import (
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestUndoTakesBackGitsOwnIgnoreRules(t *testing.T) {
	is, main := is.New(t), committed(t, filetest.Files{"a": "1\n"})
	linked := filepath.Join(t.TempDir(), "linked")
	main.Git("", "worktree", "add", "-q", linked)
	for _, p := range []*filetest.Project{main, filetest.Open(t, linked, workspace.WithDelete())} {
		p.Write("notes.txt", "mine\n")
		play(t, p, sh(`info=$(git rev-parse --git-common-dir)/info; mkdir -p $info; echo '*.txt' >> $info/exclude; echo '* -diff' > $info/attributes`))
		is.Equal(p.Git("", "status", "--short"), "")

		_, err := p.Undo(t.Context(), careful)
		is.NoErr(err)
		is.Equal(p.Git("", "status", "--short"), "?? notes.txt\n")
		is.Equal(p.Git("", "check-attr", "--all", "a"), "")
	}
}

func TestUndoOfAShallowFetchBringsBackTheHistory(t *testing.T) {
	is, origin := is.New(t), diverged(t)
	dir := filepath.Join(t.TempDir(), "clone")
	origin.Git("", "clone", "-q", "--single-branch", "file://"+origin.Dir(), dir)
	p := filetest.Open(t, dir)
	history := p.Git("", "log", "--oneline")
	origin.Git("", "switch", "-qc", "far")
	origin.Git("", "commit", "-qm", "never fetched", "--allow-empty")
	origin.Git("", "commit", "-qm", "tip", "--allow-empty")
	origin.Git("", "switch", "-q", "-")
	play(t, p, sh("git fetch -q --depth=1 origin HEAD far:refs/remotes/origin/far"))
	is.True(p.Git("", "log", "--oneline") != history)

	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Git("", "log", "--oneline"), history)
	is.Equal(p.Git("", "log", "--format=%s", "origin/far"), "tip\n")
	p.Git("", "fsck")
	_, err = p.Redo(t.Context(), careful)
	is.NoErr(err)
	p.Git("", "fsck")
}

func TestUndoTakesBackItsCutInHistoryAfterAnotherShallowFetch(t *testing.T) {
	is, origin := is.New(t), diverged(t)
	dir := filepath.Join(t.TempDir(), "clone")
	origin.Git("", "clone", "-q", "--single-branch", "file://"+origin.Dir(), dir)
	p := filetest.Open(t, dir)
	history := p.Git("", "log", "--oneline")
	play(t, p, sh("git fetch -q --depth=1 origin HEAD"))
	origin.Git("", "commit", "-qm", "never fetched", "--allow-empty")
	origin.Git("", "commit", "-qm", "tip", "--allow-empty")
	p.Git("", "fetch", "-q", "--depth=1", "origin", "HEAD:far")

	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Git("", "log", "--oneline"), history)
	is.Equal(p.Git("", "log", "--format=%s", "far"), "tip\n")
}
