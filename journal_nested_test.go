//go:build unix

package architect_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestUndoAndRedoCoverTheRepositoriesThatCommandsMake(t *testing.T) {
	const commit = "git -c user.name=t -c user.email=t@example.com commit -qm "
	const nest = "git init -q n && cd n && echo 1 > f && git add f && " + commit + "one"
	for _, lines := range [][]string{
		{nest},
		{"git clone -q . n"},
		{"git clone -q file://$PWD n"},
		{nest, "cd n && echo 2 > f && git add f && " + commit + "two"},
		{nest, "mv n m"},
		{nest, "cp -r n m", "rm -rf n"},
		{nest, "find n -name \".g*\" -prune -exec rm -rf {} +", "git add n"},
		{nest, "git add n 2>/dev/null && " + commit + "link"},
		{nest, "git -C n gc -q", "rm -rf n", nest},
		{"git -c protocol.file.allow=always submodule add -q $PWD n", commit + "module"},
	} {
		t.Run(strings.ReplaceAll(strings.Join(lines, "; "), nest, "nest"), func(t *testing.T) {
			is, p := is.New(t), filetest.Repository(t, filetest.Files{"a": "1\n"})
			var replies []providertest.Reply
			for _, line := range lines {
				replies = append(replies, sh(line))
			}
			start := checkoutsIn(t, p)
			is.NoErr(work(t, p, asked("work"), replies))
			end := checkoutsIn(t, p)
			is.True(end != start)

			_, err := p.UndoTurn(t.Context(), careful)
			is.NoErr(err)
			is.Equal(checkoutsIn(t, p), start)
			_, err = p.Redo(t.Context(), careful)
			is.NoErr(err)
			is.Equal(checkoutsIn(t, p), end)
			for range lines {
				undone, err := p.Undo(t.Context(), careful)
				is.NoErr(err)
				is.Equal(undone.Left, nil)
			}
			is.Equal(checkoutsIn(t, p), start)
		})
	}
}

// checkoutsIn describes each checkout in the project: its files, its history and what git takes for changed.
func checkoutsIn(t *testing.T, p *filetest.Project) (state string) {
	is.New(t).NoErr(filepath.WalkDir(p.Dir(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			state += name + "\n"
			return err
		}
		top := filepath.Dir(name)
		state += p.Git("", "-C", top, "log", "--all", "--patch") + p.Git("", "-C", top, "status", "--porcelain", "--branch")
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}))
	return state
}

func TestUndoBringsBackTheRepositoryOfASubmodule(t *testing.T) {
	for _, line := range []string{"git rm -qf lib; rm -rf $(git rev-parse --git-dir)/modules/lib", "rm -rf $(git rev-parse --git-dir); git init -q"} {
		is, library, p := is.New(t), committed(t, filetest.Files{"l": "1\n"}), committed(t, filetest.Files{"a": "1\n"})
		p.Git("", "-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir(), "lib")
		p.Git("", "-C", "lib", "branch", "mine")
		seen := func() string { return p.Git("", "status", "--short") + p.Git("", "-C", "lib", "for-each-ref") }
		before := seen()
		play(t, p, sh(line))

		undone, err := p.Undo(t.Context(), careful)
		is.NoErr(err)
		is.Equal(len(undone.Left), 0)
		is.Equal(seen(), before)
	}
}
