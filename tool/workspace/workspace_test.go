package workspace_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

type tree = filetest.Files

func prepare(p *filetest.Project, name, content string) []tool.Change {
	change, err := p.Prepare(p.Ctx, name)
	p.Must(err)
	change.After = []byte(content)
	return []tool.Change{change}
}

func TestResolve(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"d/e/f": "", ".env": "", ".git/config": ""})
	for name, target := range (tree{"deep": "d/e", "d/e/up": "../../d", "abs": p.Path("d"), "dangling": "d/new", "out": "..", "away": t.TempDir(), "env": ".env", "git": ".git", "k.pem": "d/e/f"}) {
		p.Link(name, target)
	}
	for name, want := range (tree{"": ".", "./d//e/": "d/e", "deep/up/e/f": "d/e/f", "abs/x/y": "d/x/y", "dangling": "d/new", p.Path("deep/f"): "d/e/f", "..a": "..a"}) {
		got, err := p.Resolve(p.Ctx, name)
		is.NoErr(err)
		is.Equal(got, want)
	}
	for _, name := range []string{"..", "d/../../x", p.Dir() + "x/f", "out/x", "away/x", "env", "git/hooks/x", "k.pem", "d/../.ENV"} {
		if _, err := p.Resolve(p.Ctx, name); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheFileBehindAnEnvLinkIsSecret(t *testing.T) {
	p := filetest.New(t, tree{"config/dev": "", "config/other": "", ".env.example": "", "venv/f": ""})
	for name, target := range (tree{".env": "config/dev", ".env.test": ".env.example", ".env.py": "venv", ".environment": "config/other"}) {
		p.Link(name, target)
	}
	p = filetest.Open(t, p.Dir())
	for name, secret := range map[string]bool{"config/dev": true, "config/other": false, ".env.example": false, "venv/f": false} {
		if _, err := p.Resolve(p.Ctx, name); errors.Is(err, fs.ErrPermission) != secret || p.Hidden(p.Ctx, name) != secret {
			t.Errorf("%s: want secret %v, got %v", name, secret, err)
		}
	}
}

func TestIsSecret(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".git .GIT/config a/.git/x .env .Env.local a/.env.production .env. .env:x a.PEM a.key a.p12 id_rsa .ssh/id_ed25519_sk id_rsa.bak .netrc .npmrc",
		false: ". .github/x .gitignore .env.example .env.local.sample .ENV.template env.go .envoy id_rsa.pub id_generator.go id_rsa_test.go key.go monkey",
	} {
		for name := range strings.FieldsSeq(names) {
			if workspace.IsSecret(name) != want {
				t.Errorf("IsSecret(%q) is not %v", name, want)
			}
		}
	}
}

func TestReadOnlyAndPrivatePaths(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"real.yaml": "a", "home/keys": "k", "homework": "", "locked": ""})
	p.Link("config.yaml", "real.yaml")
	is.NoErr(os.Chmod(p.Path("locked"), 0o444))
	p = filetest.Open(t, p.Dir(), workspace.WithDelete(), workspace.WithReadOnlyPaths(p.Path("config.yaml")),
		workspace.WithPrivatePaths(p.Path("home"), t.TempDir()), workspace.WithCheckpoints(p.Path("saved")))
	for _, name := range []string{"config.yaml", "REAL.yaml", "home/keys", "Home/new", "saved/x", "locked"} {
		_, err := p.Prepare(p.Ctx, name)
		is.True(errors.Is(err, fs.ErrPermission))
	}
	_, err := p.PrepareDelete(p.Ctx, "config.yaml")
	is.True(errors.Is(err, fs.ErrPermission))
	is.True(p.Apply(p.Ctx, []tool.Change{{Op: tool.Modify, Path: "real.yaml", Before: []byte("a")}}) != nil)
	_, err = p.ReadFile(p.Ctx, "home/keys")
	is.True(errors.Is(err, fs.ErrPermission))
	names, err := fs.Glob(p.FS(p.Ctx), "*")
	is.NoErr(err)
	is.Equal(names, []string{"config.yaml", "homework", "locked", "real.yaml"})
}

func TestApplyChecksEveryChangeFirst(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "1", "b": "1"})
	changes := append(prepare(p, "a", "2"), prepare(p, "b", "2")...)
	created := prepare(p, "c", "2")
	p.Write("b", "the user's")
	p.Write("c", "the user's")
	before := p.Snapshot()
	is.True(strings.Contains(p.Apply(p.Ctx, changes).Error(), "b changed"))
	is.True(strings.Contains(p.Apply(p.Ctx, created).Error(), "c changed"))
	is.Equal(p.Snapshot(), before)
}

func TestADryRunLivesInItsSession(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "1\n", "d/kept": ""})
	dry, session := p.In(p.DryRun()), agent.NewSession()
	dry.Ctx = session.Context(dry.Ctx)
	is.NoErr(dry.Apply(dry.Ctx, append(prepare(dry, "a", "2\n"), prepare(dry, "d/new/b", "3\n")...)))
	is.Equal(p.Read("a"), "1\n")
	is.NoErr(fstest.TestFS(dry.FS(dry.Ctx), "a", "d/kept", "d/new/b"))
	is.True(dry.Apply(context.Background(), prepare(p, "a", "2")) != nil) // no session

	other, err := dry.ReadFile(p.In(dry.Workspace).Ctx, "a")
	is.NoErr(err)
	is.Equal(string(other), "1\n")

	stored, err := json.Marshal(session)
	is.NoErr(err)
	resumed := agent.NewSession()
	is.NoErr(json.Unmarshal(stored, resumed))
	diff, err := filetest.Open(t, p.Dir()).DryRun().Diff(resumed.Context(t.Context()))
	is.NoErr(err)
	is.Equal(diff, "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\n"+
		"diff --git a/d/new/b b/d/new/b\nnew file mode 100644\n--- /dev/null\n+++ b/d/new/b\n@@ -0,0 +1,1 @@\n+3\n")
}

func TestFormatChanges(t *testing.T) {
	is.New(t).Equal(workspace.FormatChanges([]tool.Change{
		{Op: tool.Modify, Path: "a", Before: []byte("1\n"), After: []byte("2\n")},
		{Op: tool.Modify, Path: "b", After: []byte{0}},
		{Op: tool.Delete, Path: "c", Mode: fs.ModeDir},
	}), "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\ndiff --git a/b b/b\nBinary files a/b and b/b differ\ndelete the empty folder c\n")
}

func TestOpenNeedsAFolder(t *testing.T) {
	p := filetest.New(t, tree{"f": ""})
	for _, name := range []string{"f", "gone"} {
		_, err := workspace.Open(filepath.Join(p.Dir(), name))
		is.New(t).True(err != nil)
	}
}
