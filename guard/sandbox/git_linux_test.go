package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
)

// newClone returns a world whose workspace is a clone of ../extra, which has a second branch.
func newClone(t *testing.T, kind sandbox.Kind, options string) *world {
	w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"home/.gitconfig": identity + "[protocol \"file\"]\n\tallow = always\n", "extra/a": "a\n"})
	w.host("cd ../extra; git init -q; git add .; git commit -qm one; git branch fix; git clone -q " + options + " . ../work")
	return w
}

func (w *world) settings() string {
	return w.host("git config --local --list | grep -v -e ^core.[rflb] | sed 's|" + w.root + "||' | sort")
}

func TestUpstreamsAndNewRemotesReachTheRepository(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newClone(t, kind, "")
		before := w.settings()
		is.Equal(w.inSeries("git checkout -q fix && git remote add up https://example.test/a"), "")
		is.Equal(w.host("git config branch.fix.merge; git config remote.up.url"), "refs/heads/fix\nhttps://example.test/a\n")
		is.Equal(w.inSeries("git remote remove up && git checkout -q main && git branch -qD fix"), "")
		is.Equal(w.settings(), before)
	})
}

func TestNothingElseReachesIt(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newClone(t, kind, "")
		before := w.settings()
		for line, key := range map[string]string{
			"git config core.fsmonitor ./evil":                          "core.fsmonitor",
			"git config include.path ../evil":                           "include.path",
			"git remote set-url origin https://example.test/evil":       "remote.origin.url",
			"git remote set-url --push origin https://example.test/e":   "remote.origin.pushurl",
			"git config branch.main.remote https://example.test/evil":   "branch.main.remote",
			"git config remote.helper.url 'ext::sh -c evil'":            "remote.helper.url",
			"git config remote.wide.fetch '+refs/heads/*:refs/heads/*'": "remote.wide.fetch",
			"git config submodule.a.update '!evil'":                     "submodule.a.update",
			"git config --unset remote.origin.fetch":                    "remote.origin.fetch",
		} {
			if output := w.inSeries(line); !strings.Contains(output, "left out of the user's git: "+key+".") {
				t.Errorf("%s: %s", line, output)
			}
			is.Equal(w.settings(), before)
		}
		w.inSeries("git remote add evil https://example.test/evil && git config branch.main.remote evil")
		is.Equal(w.host("git config branch.main.remote"), "origin\n")
	})
}

func TestASettingOrHookIsNeverSeenOutsideAndHoldsInside(t *testing.T) {
	is, w := is.New(t), newClone(t, sandbox.Bubblewrap, "--template=")
	w.host("git config extensions.worktreeConfig true")
	w.startJob(`git config alias.one '!echo one'; git config --worktree a.b two; echo evil > .git/hooks/pre-commit; touch /tmp/up
		until test -e /tmp/go; do sleep 0.01; done; git config alias.three '!echo three'; touch /tmp/done; sleep 60`)
	const outside = "git config --get-regexp ^a || true; ls .git/hooks"
	is.Equal(w.host(outside), "")
	is.True(strings.HasPrefix(w.inSeries("git one; git config a.b; cat .git/hooks/pre-commit"), "one\ntwo\nevil\n"))

	w.host("git config user.name Late") // this replaces the file that the job's sandbox covers
	is.True(strings.HasPrefix(w.inSeries("git config user.name; git one; touch /tmp/go; until test -e /tmp/done; do sleep 0.01; done"), "Late\none\n"))
	is.Equal(w.host(outside), "")
}

func TestANewRepositoryBringsNoProgramOut(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newClone(t, kind, "")
		output := w.inSeries("git -c protocol.file.allow=always submodule add -q " + w.root + "/extra lib && git -C lib config core.fsmonitor ./evil && echo evil > .git/modules/lib/hooks/post-merge")
		is.True(strings.Contains(output, "core.fsmonitor") && strings.Contains(output, "lib/hooks"))
		is.Equal(w.host("git config submodule.lib.active; git -C lib status -sb; git -C lib config core.fsmonitor || test ! -e .git/modules/lib/hooks"), "true\n## main...origin/main\n")

		w.moveTo("outside")
		w.host("git init -q ../private; git -C ../private commit -q --allow-empty -m private")
		w.run("git init -q; git config core.pager evil; echo " + w.root + "/private/.git/objects > .git/objects/info/alternates")
		w.host("cd ../outside; git status; ! git config core.pager")
		w.expect(false, "ls "+w.root+"/private/.git/objects")
	})
}

func TestACommandThatRedirectsGitIsEnded(t *testing.T) {
	w := newClone(t, sandbox.Bubblewrap, "")
	code, output := w.run("echo ../evil > .git/commondir; sleep 20")
	is.New(t).True(code == 137 && strings.Contains(output, "another folder"))
	w.host("test ! -e .git/commondir")
}

func TestBorrowedObjectsAndASeparateGitFolder(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newClone(t, kind, "")
		w.host("git clone -q --bare . ../mirror; git clone -q --reference ../mirror --separate-git-dir ../apart.git file://$PWD ../outside")
		w.moveTo("outside")
		w.expect(true, "git log -p && git commit -q --allow-empty -m two")
		w.expect(false, "touch ../mirror/objects/new", "cat ../mirror/config")

		w.host("mkdir ../thief; cp ../outside/.git ../outside/a ../thief")
		w.moveTo("thief")
		w.expect(false, "cat ../apart.git/HEAD")
	})
}

func TestLandlockTakesBackASettingOrHookWhileItsCommandRuns(t *testing.T) {
	is, w := is.New(t), newClone(t, sandbox.Landlock, "")
	before := w.settings()
	_, output := w.run(`git config user.name Inside; sleep 0.3; git config user.name | grep Inside || exit 1
		git config core.fsmonitor planted; echo planted > .git/hooks/pre-commit
		for i in $(seq 200); do git config --local core.fsmonitor >/dev/null || test -e .git/hooks/pre-commit || exec echo both are gone; sleep 0.1; done`)
	is.True(strings.Contains(output, "both are gone"))
	is.True(strings.Contains(output, "core.fsmonitor") && strings.Contains(output, ".git/hooks/pre-commit"))
	is.Equal(w.settings(), before)
}

func TestLandlockDoesNotTakeOneCommandsSettingForTheUsers(t *testing.T) {
	is, w := is.New(t), newClone(t, sandbox.Landlock, "")
	before := w.settings()
	await := func(name string) string { return "until test -e " + name + "; do sleep 0.02; done" }
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = w.box.Run(w.ctx, sandbox.Command{Line: "git config user.name Planted; touch planted; " + await("begun"), Series: "one"})
		_ = os.WriteFile(filepath.Join(w.root, "work/ended"), nil, 0o644)
	}()
	w.host(await("planted"))
	w.runCommand(sandbox.Command{Line: "touch begun; " + await("ended"), Series: "one"})
	<-ended
	is.Equal(w.settings(), before)
}
