package sandbox_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
)

// nest is a shell function that makes a repository with one commit. Its last argument is the folder.
const nest = `nest() { git init -q "$@" && for top; do :; done && git -C "$top" commit -q --allow-empty -m one; }; `

func TestNoRepositoryInTheWorkspaceMakesTheUsersGitRunAProgram(t *testing.T) {
	const plant = ` config core.fsmonitor "touch $HOME/ran #"`
	const stage = "; git add -f . 2>/dev/null"
	for name, c := range map[string]struct {
		users string
		lines []string
	}{
		"new":                {lines: []string{"nest d/n; git -C d/n" + plant}},
		"made earlier":       {lines: []string{"nest n", "git -C n" + plant}},
		"moved":              {lines: []string{"nest n", "git -C n" + plant + "; mv n m"}},
		"made outside":       {lines: []string{"nest $TMPDIR/n; git -C $TMPDIR/n" + plant + "; mv $TMPDIR/n ."}},
		"within a new one":   {lines: []string{"nest n; nest n/m; git -C n/m" + plant + "; git -C n add m"}},
		"in node_modules":    {lines: []string{"nest node_modules/n; git -C node_modules/n" + plant, stage[2:]}},
		"a separate folder":  {lines: []string{"nest --separate-git-dir store n; git -C n" + plant}},
		"the user's folder":  {users: "nest --separate-git-dir store n", lines: []string{"git -C n" + plant}},
		"a link":             {lines: []string{"nest n; git -C n" + plant + "; mv n/.git store; ln -s ../store n/.git"}},
		"a detour":           {lines: []string{"nest x/y; git -C x/y" + plant + "; mv x/y/.git x/y/store; mkdir -p n y x/z; ln -s ../x/z n/l; nest y; echo gitdir: l/../y/store > n/.git"}},
		"a worktree's own":   {lines: []string{"nest n; git -C n config extensions.worktreeConfig true", "git -C n config --worktree" + plant[7:]}},
		"a worktree's store": {lines: []string{"git worktree add -q n", "cp -r .git store; git --git-dir store" + plant + "; echo $PWD/store > .git/worktrees/n/commondir"}},
		"a locked folder":    {lines: []string{"nest n; git -C n" + plant + "; chmod a-w n/.git"}},
		"a hook":             {lines: []string{`nest n; printf '#!/bin/sh\ntouch ~/ran' > n/.git/hooks/post-index-change; chmod +x n/.git/hooks/post-index-change`}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, kind sandbox.Kind) {
				is, w := is.New(t), newClone(t, kind, "")
				w.host(nest + c.users)
				output := ""
				for _, line := range c.lines {
					output = w.inSeries(nest + line)
				}
				w.host("set +e; chmod -R u+w .; for top in n m d/n; do git -C $top add -A; done" + stage + "; git status; true")
				is.Equal(w.host("ls ~"), "")
				is.True(strings.Contains(output, "left out of the user's git"))
			})
		})
	}
}

func TestLaterCommandsCanUseMoveAndDeleteACheckoutThatOneMade(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newClone(t, kind, "")
		is.True(strings.Contains(w.inSeries(nest+"nest 'n[1]'; git -C 'n[1]' config user.name Inner"), "The rest holds"))
		is.Equal(w.inSeries("git -C 'n[1]' config user.name; git config user.name | grep -c Inner"), "Inner\n0\n")
		is.Equal(w.host("git -C 'n[1]' config user.name"), w.host("git config user.name"))
		for _, line := range []string{
			"mv 'n[1]' m", "rm -rf m",
			"git clone -q --sparse . copy", "git -C copy sparse-checkout add b && git -C copy pull -q", "rm -rf copy/.git", "rm -r copy",
			"git worktree add -q tree", "cd tree && echo 2 > a && git commit -qam two", "git worktree remove tree",
			"mkdir x y && touch x/.git && echo marker > y/.git", "rm -r x y",
		} {
			is.Equal(w.inSeries(line), "")
		}
		is.Equal(w.host("ls; git show tree:a"), "a\n2\n")
	})
}

func TestTheUsersSettingsInANestedRepositoryStay(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newClone(t, kind, "")
		w.inSeries(nest + "nest adopted")
		w.host(nest + "nest own; nest node_modules/linked; git add -f node_modules 2>/dev/null; git worktree add -q tree")
		const each = "for top in adopted own node_modules/linked; do "
		w.host(each + "git -C $top config core.pager mine; touch $top/.git/hooks/pre-push; done")
		is.Equal(w.inSeries("touch b"), "")
		w.inSeries(each + "git -C $top config core.pager evil; done")
		is.Equal(w.host(each+"git -C $top config core.pager; test -e $top/.git/hooks/pre-push; done; git -C tree status -s"), "mine\nmine\nmine\n")
	})
}

// own is a shell function that gives a repository a setting and a hook, and isOwn one that fails unless it has both.
const own = `own() { git -C $1 config core.pager mine && touch "$(git -C $1 rev-parse --absolute-git-dir)/hooks/pre-push"; }
	isOwn() { test "$(git -C $1 config core.pager)" = mine && test -e "$(git -C $1 rev-parse --absolute-git-dir)/hooks/pre-push"; }; `

func TestTheUsersSettingsStayInASubmoduleOfACheckoutThatACommandMade(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newClone(t, kind, "")
		w.inSeries(nest + "nest n; git -C n -c protocol.file.allow=always submodule add -q $PWD sub")
		w.host(own + "own n/sub")
		is.New(t).Equal(w.inSeries("touch b"), "")
		w.host(own + "isOwn n/sub")
	})
}

func TestALinkInANewRepositoryDoesNotLeadTheCleaningToTheUsers(t *testing.T) {
	for _, folder := range []string{"modules", "worktrees"} {
		t.Run(folder, func(t *testing.T) {
			onBoth(t, func(t *testing.T, kind sandbox.Kind) {
				w := newClone(t, kind, "")
				w.host(nest + own + "nest lib; own lib")
				w.inSeries(nest + "nest n; ln -s ../../lib n/.git/" + folder)
				w.host(own + "isOwn lib; test ! -e lib/.git/commondir; test ! -L n/.git/" + folder)
			})
		})
	}
}

func TestTheUsersRepositoryKeepsItsSettingsWhenItIsMoved(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newClone(t, kind, "")
		w.host(nest + own + "nest lib; own lib")
		ended := make(chan error)
		go func() {
			_, err := w.box.Run(w.ctx, sandbox.Command{Line: "touch up; timeout 20 sh -c 'until test -e go; do sleep 0.01; done'"})
			ended <- err
		}()
		w.host("timeout 20 sh -c 'until test -e up; do sleep 0.01; done'; mv lib moved; touch go")
		is.New(t).NoErr(<-ended)
		w.host(own + "isOwn moved")
	})
}

func TestACommandCannotChangeTheUsersRepositoryByMovingIt(t *testing.T) {
	for _, change := range []string{"git -C moved config core.pager evil", "echo evil > moved/.git/hooks/pre-push", "echo evil > moved/.git/hooks/pre-commit"} {
		w := newClone(t, sandbox.Landlock, "") // no other lets a command move it
		w.host(nest + own + "nest lib; own lib")
		w.inSeries("mv lib moved; " + change)
		w.host("test -d moved/.git/objects; ! grep -rw evil moved/.git")
	}
}

func TestACheckoutThatARevertBringsBackCanStillBeDeleted(t *testing.T) {
	w := newClone(t, sandbox.Bubblewrap, "")
	w.inSeries(nest + "nest n")
	w.host("cp -a n ../outside")
	w.inSeries("rm -rf n")
	w.host("cp -a ../outside/n .")
	is.New(t).Equal(w.inSeries("rm -rf n"), "")
}
