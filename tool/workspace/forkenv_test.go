package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestANestedForkHasGitsObjectsAndItsOwnPythonEnvironment(t *testing.T) {
	is, outside := is.New(t), t.TempDir()
	put := func(content string, path ...string) {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(path...), []byte(content), 0o644))
	}
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	put("", ws.Dir(), ".venv", "bin", "python")
	is.NoErr(exec.Command("git", "init", ws.Dir()).Run())
	put("", ws.Dir(), "src", "app.py")
	put(filepath.Join(ws.Dir(), "src")+"\n", outside, "lib", "python3.12", "site-packages", "app.pth")
	outer, err := ws.Fork(t.Context())
	is.NoErr(err)
	defer outer.Close()
	fork, err := outer.Fork(t.Context())
	is.NoErr(err)
	defer fork.Close()

	accessIn := func(ws *workspace.Workspace) *workspace.Access {
		access, err := (*work.Space)(ws).Host().Access(t.Context(), host.Rules{}, host.Limits{})
		is.NoErr(err)
		return access
	}
	is.True(slices.Contains(accessIn(fork).Readable, filepath.Join(ws.Dir(), ".git", "objects")))

	active := func(dir string) []string {
		return []string{
			"VIRTUAL_ENV=" + filepath.Join(dir, ".venv"), "PATH=" + filepath.Join(dir, ".venv", "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
			"URL=https://example.com", "NOT_COPIED=" + filepath.Join(ws.Dir(), "missing"),
		}
	}
	own, forked := active(ws.Dir()), active(fork.Dir())
	for _, pair := range own {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	for i := range own {
		is.True(slices.Contains(accessIn(ws).Env, own[i]))
		is.True(slices.Contains(accessIn(fork).Env, forked[i]))
	}
	t.Setenv("VIRTUAL_ENV", "")
	t.Setenv("PYTHONPATH", "")
	t.Setenv("CONDA_PREFIX", outside)
	is.True(slices.Contains(accessIn(fork).Env, "PYTHONPATH="+filepath.Join(fork.Dir(), "src")))
}
