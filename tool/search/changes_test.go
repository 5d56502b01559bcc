package search_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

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

func TestChangesWithoutCommits(t *testing.T) {
	p := filetest.New(t, tree{"f": "staged\n"})
	p.Git("", "version")
	p.Refused(changes, nil, "not a git repository")
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	shows(t, p.OK(changes, nil), "+staged")
}

func TestChangesRunNothingThatTheRepositoryConfigures(t *testing.T) {
	is := is.New(t)
	p := repository(t, tree{"f": "one\n", ".gitattributes": "f diff=own filter=Own.x\n"})
	marker := filepath.Join(t.TempDir(), "ran")
	p.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch '"+marker+"'\n")
	script := p.Path(".git/hooks/post-index-change")
	is.NoErr(os.Chmod(script, 0o755))
	for _, key := range []string{"diff.external", "diff.own.command", "diff.own.textconv", "filter.Own.x.clean", "filter.Own.x.process", "core.fsmonitor", "core.pager", "gpg.program"} {
		p.Git("", "config", key, script)
	}
	p.Git("", "config", "filter.Own.x.required", "true")
	p.Write("f", "two\n")
	shows(t, p.OK(changes, args{"ref": "HEAD"}), "+two")
	_, err := os.Stat(marker)
	is.True(os.IsNotExist(err))
}
