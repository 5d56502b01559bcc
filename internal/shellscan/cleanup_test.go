package shellscan_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestCleaningUpAsksOnlyIfItMayLoseSomething(t *testing.T) {
	p := filetest.Open(t, t.TempDir())
	for name, content := range map[string]string{".git/HEAD": "", ".gitignore": "data\n__pycache__\n", "data/db": "", "src/__pycache__/a.pyc": ""} {
		p.Write(name, content)
	}
	for line, asks := range map[string]bool{
		`find . -name __pycache__ -not -path "./.venv/*" -exec rm -rf {} +`:        false,
		`find . ! -path './.git/*' -name '*.pyc' -delete`:                          false,
		`find . -name .git -prune -o -name '*.pyc' -exec rm {} +`:                  false,
		`find . -path ./.venv -prune -o -name __pycache__ -prune -exec rm -r {} +`: false,
		`find . -path '*/__pycache__/*' -delete`:                                   false,
		`find . \( -name '*.pyc' -o -name '*.pyo' \) -delete`:                      false,
		`git worktree remove --force /tmp/no-such-baseline`:                        false,
		`find . -not -name '*.py' -delete`:                                         true,
		`find . ! \( -name a -o -name b \) -delete`:                                true,
		`find . -name '*.pyc' -o -type f -delete`:                                  true,
		`find . -name db -not -path './src/*' -delete`:                             true,
		`git worktree remove --force ../other`:                                     true,
	} {
		report := shellscan.Command(workspace.With(t.Context(), p.Workspace), tool.Command{Line: line}, nil)
		if (report.Irreversible != "") != asks {
			t.Errorf("%s: want asking to be %v, got %q", line, asks, report.Irreversible)
		}
	}
}

func TestAPathInACommitStartsAtTheTopOfTheRepository(t *testing.T) {
	is, top := is.New(t), filetest.Open(t, t.TempDir())
	top.Write(".git/HEAD", "")
	top.Write("app/pay/a", "")
	ctx := guard.With(workspace.With(t.Context(), filetest.Open(t, top.Path("app")).Workspace), guard.Sensitive("/pay", "../keys"))
	scan := func(line string) shellscan.Report { return shellscan.Command(ctx, tool.Command{Line: line}, nil) }
	is.Equal(scan("git show HEAD:app/pay/a").Reads, []string{"pay/a"})
	is.True(scan("git show HEAD:keys/k").Blocked != "")
	is.Equal(scan("git show HEAD:app/main.go").Class, tool.Safe)
}

func TestDeletingTheOnlyCopyOfASecretFileAsks(t *testing.T) {
	p := filetest.Open(t, t.TempDir())
	p.Write("testdata/key.pem", "")
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	p.Write("fixtures/.env", "")
	p.Write(".venv/certifi/cacert.pem", "")
	for line, asks := range map[string]bool{"rm -r fixtures": true, "rm -r testdata": false, "rm -r .venv": false} {
		report := shellscan.Command(workspace.With(t.Context(), p.Workspace), tool.Command{Line: line}, nil)
		if (report.Irreversible != "") != asks {
			t.Errorf("%s: want asking to be %v, got %q", line, asks, report.Irreversible)
		}
	}
}
