package search_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/work"
)

func repository(t *testing.T, files tree) *filetest.Project {
	p := filetest.New(t, files)
	p.Git("", "init", "-q", "-b", "main")
	commit(p, "Start")
	return p
}

func commit(p *filetest.Project, subject string) {
	p.Git("", "add", ".")
	p.Git("", "commit", "-qm", subject)
}

// shows checks that text has each of the parts, and none of those that start with !.
func shows(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q: want absent=%v in\n%s", part, absent, text)
		}
	}
}

func TestChangesLeaveSecretsOut(t *testing.T) {
	p := repository(t, tree{"f": "one\n", "sub/g": "g\n", "sub/.env": "hush1\n", "pay": "hush2\n"})
	p.Ctx = work.Restrict(p.Ctx, work.Restriction{Hides: func(name string) bool { return name == "pay" }})
	is.New(t).Equal(p.OK(changes, nil), "No changes.")
	for name, content := range (tree{"f": "two\n", "sub/g": "h\n", "sub/.env": "hush3\n", "pay": "hush4\n", "new": "fresh\n", "k.pem": "hush5\n"}) {
		p.Write(name, content)
	}
	p.Link("alias", "pay")
	shows(t, p.OK(changes, nil), "-one\n+two", "+fresh", "3 secret or sensitive", "!hush")
	shows(t, filetest.Open(t, p.Path("sub")).OK(changes, nil), "+++ b/g", "!two", "!fresh", "!hush")
}

func TestChangesSinceARef(t *testing.T) {
	p := repository(t, tree{"f": "one\n"})
	p.Write("later", "on main\n")
	commit(p, "Move on")
	p.Git("", "switch", "-qc", "topic", "HEAD~")
	p.Write("f", "two\n")
	commit(p, "Count to two")
	p.Write("f", "three\n")
	shows(t, p.OK(changes, args{"ref": "main"}), "Count to two", "-one\n+three", "!Start", "!on main")
	shows(t, p.OK(changes, args{"ref": "main...topic"}), "Count to two", "-one\n+two", "!three")
	for _, ref := range []string{"--stat", "HEAD:f", "main; echo", "nowhere"} {
		p.Refused(changes, args{"ref": ref}, "is not a branch")
	}
}

func TestChangesNameWhatGitIsInTheMiddleOf(t *testing.T) {
	const conflict = "[Conflicts that are not marked as resolved: f]"
	for line, want := range map[string][]string{
		"git rebase other":                          {"A git rebase is under way", conflict},
		"git rebase --apply other":                  {"A git rebase is under way", conflict},
		"git rebase --exec false HEAD~":             {"A git rebase is under way", "!Conflicts", "No changes."},
		"git merge other":                           {"A git merge is under way", conflict},
		"git merge other; git add .":                {"A git merge is under way", "!Conflicts"},
		"git cherry-pick other":                     {"A git cherry-pick is under way", conflict},
		"git revert other":                          {"A git revert is under way", conflict},
		"git revert other HEAD; git commit -am one": {"A git revert is under way", "!Conflicts"},
		"git format-patch -1 --stdout other|git am": {"A git am is under way"},
		"git bisect start":                          {"A git bisect is under way"},
		"git merge other; git merge --abort":        {"!under way", "!Conflicts"},
	} {
		t.Run(line, func(t *testing.T) {
			p := repository(t, tree{"f": "one\n", ".env": "one\n"})
			p.Git("", "config", "user.name", "Test")
			p.Git("", "config", "user.email", "test@example.com")
			p.Git("", "branch", "other")
			for _, branch := range []string{"other", "main"} {
				p.Git("", "switch", "-q", branch)
				p.Write("f", branch)
				p.Write(".env", branch)
				commit(p, branch)
			}
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir = p.Dir()
			_ = cmd.Run() // git fails when it stops halfway
			shows(t, p.OK(changes, nil), append(want, "!.env")...)
		})
	}
}

func TestChangesWithoutCommits(t *testing.T) {
	p := filetest.New(t, tree{"f": "staged\n"})
	p.Git("", "version")
	p.Refused(changes, nil, "not a git repository")
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	shows(t, p.OK(changes, nil), "+staged")
}

func TestChangesRunNothingOutsideTheSandbox(t *testing.T) {
	is := is.New(t)
	p := repository(t, tree{"f": "one\n", "g": "one\n", ".gitattributes": "f diff=own\ng filter=Own.x\n"})
	marker := filepath.Join(t.TempDir(), "ran")
	p.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch '"+marker+"'\n")
	script := p.Path(".git/hooks/post-index-change")
	is.NoErr(os.Chmod(script, 0o755))
	for _, key := range []string{"diff.external", "diff.own.command", "diff.own.textconv", "filter.Own.x.clean", "filter.Own.x.process", "core.fsmonitor", "core.pager", "gpg.program"} {
		p.Git("", "config", key, script)
	}
	p.Git("", "config", "filter.Own.x.required", "true")
	p.Write("f", "two\n")
	p.Write("g", "three\n")
	shows(t, p.OK(changes, args{"ref": "HEAD"}), "+two", "may have changed: g")
	_, err := os.Stat(marker)
	is.True(os.IsNotExist(err))
}

func needsSandbox(t *testing.T) {
	if _, err := sandbox.New(sandbox.Config{}); err != nil {
		t.Skip(err)
	}
}

func TestAFilteredFileIsComparedAsGitStoresIt(t *testing.T) {
	needsSandbox(t)
	p := repository(t, tree{".gitattributes": "*.dat filter=upper\n"})
	p.Git("", "config", "filter.upper.clean", `touch "$(git rev-parse --git-dir)/scratch" && tr a-z A-Z`)
	p.Write("same.dat", "same\n")
	p.Write("other.dat", "old\n")
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "data")
	p.Must(os.Chtimes(p.Path("same.dat"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
	is.New(t).Equal(p.OK(changes, nil), "No changes.")
	p.Write("other.dat", "new\n")
	shows(t, p.OK(changes, nil), "-OLD\n+NEW", "!same.dat")
}

func TestChangesInASubmoduleAreShownAndItsFilterIsConfined(t *testing.T) {
	needsSandbox(t)
	p := repository(t, tree{"a": "1\n"})
	p.Write("lib/code", "one\n")
	p.Write("lib/.gitattributes", "code filter=planted\n")
	p.Git("", "-C", "lib", "init", "-q")
	p.Git("", "-C", "lib", "add", "-A")
	p.Git("", "-C", "lib", "commit", "-qm", "start")
	p.Git("", "add", "lib")
	p.Git("", "commit", "-qm", "lib")
	p.Git("", "-C", "lib", "config", "filter.planted.clean", "touch "+p.Path("ran")+" 2>/dev/null; cat")
	p.Write("lib/code", "two\n")
	p.Write("lib/new", "fresh\n")
	p.Write("lib/.env", "KEY=hidden-4711\n")
	shows(t, p.OK(changes, nil), "+++ b/lib/code", "+two", "+++ b/lib/new", "!hidden-4711")
	_, err := os.Stat(p.Path("ran"))
	is.New(t).True(os.IsNotExist(err))
}

func TestAShallowCloneWithNoCommonCommitIsRefused(t *testing.T) {
	origin := repository(t, tree{"a": "1\n"})
	origin.Git("", "branch", "topic")
	origin.Write("b", "later\n")
	origin.Git("", "add", "b")
	origin.Git("", "commit", "-qm", "later")
	origin.Git("", "branch", "base")
	p := filetest.New(t, nil)
	p.Git("", "clone", "-q", "--depth=1", "--no-single-branch", "-b", "topic", "file://"+filepath.ToSlash(origin.Dir()), ".")
	p.Refused(changes, args{"ref": "origin/base"}, "git fetch --unshallow")
}
