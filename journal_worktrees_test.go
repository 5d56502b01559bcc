//go:build unix

package architect_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestUndoAndRedoCoverTheWorktreesInTheWorkspace(t *testing.T) {
	for _, c := range []struct{ before, line, in string }{
		{line: "git worktree add -q tree"},
		{line: "git worktree add -q tree topic"},
		{line: "git worktree add -q --detach ignored/tree"},
		{line: "git worktree add -q tree", in: "sub"},
		{line: "git worktree add -q /tmp/architect-test-$$ topic && rm -r /tmp/architect-test-$$"},
		{before: "worktree add -q tree topic", line: "git worktree remove tree"},
	} {
		t.Run(c.line, func(t *testing.T) {
			is := is.New(t)
			top := filetest.Repository(t, filetest.Files{"a": "1\n", "sub/b": "1\n", ".gitignore": "ignored\n"})
			top.Git("", "branch", "topic")
			if c.before != "" {
				top.Git("", strings.Fields(c.before)...)
			}
			state := func() string {
				return top.Git("", "worktree", "list", "--porcelain") + top.Git("", "for-each-ref") + top.Git("", "status", "--porcelain")
			}
			p, start := filetest.Open(t, filepath.Join(top.Dir(), c.in)), state()
			is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh(c.line)}))
			end := state()
			is.True(end != start)
			for _, want := range []string{start, end, start} {
				step := p.Undo
				if want == end {
					step = p.Redo
				}
				checkpoint, err := step(t.Context(), careful)
				is.NoErr(err)
				is.Equal(checkpoint.Left, nil)
				is.Equal(state(), want)
			}
			if c.before != "" {
				is.Equal(top.Git("", "-C", "tree", "status", "--porcelain"), "")
			}
		})
	}
}

func TestUndoNamesABranchThatHasGoneOnInAWorktreeThatItRemoves(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n"})
	is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh("git worktree add -q tree"), sh("cd tree && echo 2 > a && git commit -qam two")}))
	undone, err := p.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	var left []string
	for _, checkpoint := range undone {
		left = append(left, checkpoint.Left...)
	}
	is.Equal(left, []string{"the branch tree"})
	is.Equal(p.Git("", "show", "tree:a"), "2\n")
	is.Equal(strings.Count(p.Git("", "worktree", "list"), "\n"), 1)
}
