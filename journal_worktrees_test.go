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

func TestUndoTakesBackWhatLaterCallsDidInAWorktreeThatItRemoves(t *testing.T) {
	const commit = "cd tree && echo 2 >> a && git commit -qam two"
	for _, lines := range [][]string{
		{"git worktree add -q tree", commit},
		{"git worktree add -q --detach tree", commit, "cd tree && git reset -q --soft HEAD~1"},
		{"git worktree add -q tree && cd tree && echo 2 > b && git add b", "cd tree && git rm -q a"},
		{"git worktree add -q tree topic", commit, commit + " && git tag v2"},
		{"git worktree add -q tree topic", "cd tree && git switch -qc other", commit, "cd tree && echo 3 > a && git stash -q"},
		{"git worktree add -q tree topic", commit, "git worktree remove tree"},
		{"git worktree add -q tree", commit, "git merge -q tree && git worktree remove tree && git branch -qd tree"},
	} {
		t.Run(strings.Join(lines, "; "), func(t *testing.T) {
			is, p := is.New(t), filetest.Repository(t, filetest.Files{"a": "1\n"})
			p.Git("", "branch", "topic")
			state := func() string { return checkoutsIn(t, p) + p.Git("", "for-each-ref") + p.Git("", "worktree", "list") }
			var replies []providertest.Reply
			for _, line := range lines {
				replies = append(replies, sh(line))
			}
			start := state()
			is.NoErr(work(t, p, asked("work"), replies))
			end := state()
			is.True(end != start)
			for range 2 {
				undone, err := p.UndoTurn(t.Context(), careful)
				is.NoErr(err)
				is.Equal(undone[0].Left, nil)
				is.Equal(state(), start)
				_, err = p.Redo(t.Context(), careful)
				is.NoErr(err)
				is.Equal(state(), end)
			}
			for range lines {
				undone, err := p.Undo(t.Context(), careful)
				is.NoErr(err)
				is.Equal(undone.Left, nil)
			}
			is.Equal(state(), start)
		})
	}
}

func TestUndoNamesABranchThatHasGoneOnInAWorktreeThatItRemoves(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n"})
	is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh("git worktree add -q tree")}))
	p.Git("", "-C", "tree", "commit", "--allow-empty", "-qm", "the user's")
	undone, err := p.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	var left []string
	for _, checkpoint := range undone {
		left = append(left, checkpoint.Left...)
	}
	is.Equal(left, []string{"the branch tree"})
	is.Equal(p.Git("", "log", "-1", "--format=%s", "tree"), "the user's\n")
	is.Equal(strings.Count(p.Git("", "worktree", "list"), "\n"), 1)
}

func TestUndoStopsAtTheUsersWorkInAWorktreeThatItWouldRemove(t *testing.T) {
	const stage = "cd tree && echo 2 > a && git add a"
	for name, c := range map[string]struct {
		lines []string
		users string
	}{
		"a new file":             {[]string{"git worktree add -q tree"}, "add mine"},
		"the agent's edit":       {[]string{"git worktree add -q tree && echo 2 > tree/a"}, "add a"},
		"after the agent's":      {[]string{"git worktree add -q tree", stage}, "add mine"},
		"an ignored worktree":    {[]string{"echo tree > .gitignore && git worktree add -q tree"}, "add mine"},
		"a commit":               {[]string{"git worktree add -q --detach tree"}, "commit -q --allow-empty -m mine"},
		"a commit after staging": {[]string{"git worktree add -q --detach tree && " + stage}, "commit -qm mine"},
	} {
		t.Run(name, func(t *testing.T) {
			is, p := is.New(t), filetest.Repository(t, filetest.Files{"a": "1\n"})
			var replies []providertest.Reply
			for _, line := range c.lines {
				replies = append(replies, sh(line))
			}
			play(t, p, replies...)
			p.Write("tree/mine", "1\n")
			p.Git("", strings.Fields("-C tree "+c.users)...)
			state := func() string {
				return p.Git("", "-C", "tree", "log", "--oneline") + p.Git("", "-C", "tree", "status", "--short", "--branch")
			}
			users := state()

			_, err := p.UndoTurn(t.Context(), careful)
			is.True(err != nil && strings.Contains(err.Error(), "the worktree tree"))
			is.Equal(state(), users)

			_, err = p.UndoTurn(t.Context(), workspace.RevertOptions{Force: true})
			is.NoErr(err)
			is.Equal(strings.Count(p.Git("", "worktree", "list"), "\n"), 1)
			_, err = p.Redo(t.Context(), careful)
			is.NoErr(err)
			is.Equal(state(), users)
		})
	}
}
