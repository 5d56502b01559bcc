//go:build unix

package architect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// wellUsed has packed and loose objects and refs, a stash and staged work.
func wellUsed(t *testing.T, options ...workspace.Option) *filetest.Project {
	p := committed(t, filetest.Files{"docs/a": "see docs\n", "b": "1\n"}, options...)
	p.Git("", "config", "user.name", "Test")
	p.Git("", "config", "user.email", "test@example.com")
	p.Git("", "tag", "-am", "first", "v1")
	p.Git("", "branch", "packed")
	p.Git("", "gc", "-q")
	p.Git("", "branch", "loose")
	p.Write("b", "stashed\n")
	p.Git("", "stash", "-q")
	p.Write("b", "staged\n")
	p.Git("", "add", "b")
	p.Write("b", "later\n")
	return p
}

func whatGitSees(p *filetest.Project) string {
	p.Git("", "fsck", "--no-dangling")
	return p.Git("", "for-each-ref") + p.Git("", "ls-files", "--stage") + p.Git("", "stash", "list") + p.Git("", "status", "--branch", "--short")
}

func TestACallThatDamagesGitsOwnFilesIsRevertedWhole(t *testing.T) {
	const edit = `edit() { script=$1; shift; for f; do LC_ALL=C sed "$script" "$f" > "$f.new"; mv -f "$f.new" "$f"; done; }; echo new > c; `
	for line, damaged := range map[string]string{
		`edit s/docs/documents/ $(grep -rl docs .)`:                   ".git/index",
		`edit s/docs/dogs/ $(grep -rl docs .)`:                        ".git/index",
		`git commit -qm mine; edit s/docs/documents/ .git/index`:      ".git/index",
		`edit s/ref:/reference:/ .git/HEAD`:                           ".git/HEAD",
		`edit s/^/x/ .git/refs/heads/loose .git/refs/stash`:           ".git/refs/heads/loose, .git/refs/stash",
		`edit d .git/refs/heads/loose`:                                ".git/refs/heads/loose",
		`edit 's/pack-refs/list/; /v1/s/^/x/' .git/packed-refs`:       ".git/packed-refs",
		`edit s/PACK/PACKAGE/ .git/objects/pack/*.pack`:               ".pack",
		`edit s/^/x/ .git/objects/??/*`:                               ".git/objects/",
		`edit 's/$/x/' $(find . -type f ! -name config ! -name '*~')`: ".git/index",
	} {
		for name, options := range map[string][]workspace.Option{"fleeting": nil, "stored": {workspace.WithCheckpoints(t.TempDir())}} {
			t.Run(name+" "+line, func(t *testing.T) {
				is, p := is.New(t), wellUsed(t, options...)
				before := whatGitSees(p)
				s := play(t, p, sh(edit+line))
				is.True(strings.Contains(lastResult(s).Text(), "damaged git's own files"))
				is.True(strings.Contains(lastResult(s).Text(), damaged))
				is.Equal(whatGitSees(p), before)
				is.Equal(p.Read("docs/a"), "see docs\n")
				is.Equal(len(s.FilesChanged()), 0)
			})
		}
	}
}

func TestDamageAloneIsMendedToo(t *testing.T) {
	is, p := is.New(t), wellUsed(t)
	before := whatGitSees(p)
	s := play(t, p, sh("f=.git/index; echo x > $f"))
	is.True(lastResult(s).Failed)
	is.Equal(whatGitSees(p), before)
}

func TestGitsOwnHousekeepingIsNoDamage(t *testing.T) {
	is, p := is.New(t), wellUsed(t)
	p.Write(".git/refs/heads/broken", "by the user\n")
	s := play(t, p, sh("git branch new"), sh("f=.git/refs/heads/broken; rm $f"), sh("git gc -q"), sh("git repack -qadfb"),
		sh("git update-index --split-index; git add b"), sh("git update-index --index-version 4; git commit -qm mine"))
	for _, message := range s.Messages() {
		if result := message.Parts[0].Result; result != nil {
			is.True(!result.Failed)
		}
	}
}

func TestARunFailsIfItOverwritesObjectsInPlace(t *testing.T) {
	is, p := is.New(t), wellUsed(t, workspace.WithCheckpoints(t.TempDir()))
	script := []providertest.Reply{sh("for f in .git/index .git/objects/pack/*.pack; do chmod u+w $f; echo x > $f; done")}
	err := work(t, p, asked("work"), script)
	is.True(err != nil && strings.Contains(err.Error(), "cannot be brought back: run git fsck"))
}

func TestWhatGitCanReadIsNoDamage(t *testing.T) {
	for _, line := range []string{
		"git symbolic-ref refs/heads/current HEAD",
		"git -c core.preferSymlinkRefs=true symbolic-ref refs/heads/alias refs/heads/loose",
		"git -c pack.indexVersion=1 repack -qad",
		"git gc -q; f=.git/objects/pack; mv $f/*.pack p; rm -f $f/*; git -c core.compression=0 unpack-objects -q < p",
	} {
		t.Run(line, func(t *testing.T) {
			p := wellUsed(t, workspace.WithCheckpoints(t.TempDir()))
			p.Git("", "repack", "-qa") // the newer objects are now both loose and packed
			is.New(t).True(!lastResult(play(t, p, sh(line))).Failed)
		})
	}
}

func TestACallCanRepairAnObject(t *testing.T) {
	is, p := is.New(t), committed(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(t.TempDir()))
	hash := strings.TrimSpace(p.Git("", "rev-parse", ":a"))
	object := ".git/objects/" + hash[:2] + "/" + hash[2:]
	is.NoErr(os.Remove(filepath.Join(p.Dir(), object)))
	p.Write(object, "")
	s := play(t, p, sh("f="+object+"; rm -f $f; git hash-object -w a"))
	is.True(!lastResult(s).Failed)
	is.Equal(p.Git("", "show", ":a"), "1\n")
}

func TestRefsThatTheUsersGitIsPackingAreNoDamage(t *testing.T) {
	is, p := is.New(t), wellUsed(t)
	const fetchAndPack = `while test ! -e stop; do
		commit=$(git commit-tree -m "$((n += 1))" HEAD^{tree})
		seq 300 | sed "s|.*|update refs/remotes/origin/b& $commit|" | git update-ref --stdin
		git pack-refs --all
	done`
	user := exec.CommandContext(t.Context(), "sh", "-c", fetchAndPack)
	user.Dir = p.Dir()
	is.NoErr(user.Start())
	s := play(t, p, slices.Repeat([]providertest.Reply{sh("echo x >> c; wc -l c")}, 20)...)
	p.Write("stop", "")
	is.NoErr(user.Wait())
	is.Equal(p.Read("c"), strings.Repeat("x\n", 20))
	is.Equal(len(s.FilesChanged()), 1)
}
