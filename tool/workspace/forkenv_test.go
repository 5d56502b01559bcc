package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/matryer/is"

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

	access, err := fork.Access(t.Context())
	is.NoErr(err)
	is.True(slices.Contains(access.Readable, filepath.Join(ws.Dir(), ".git", "objects")))

	active := func(dir string) []string {
		return []string{
			"VIRTUAL_ENV=" + filepath.Join(dir, ".venv"), "PATH=" + filepath.Join(dir, ".venv", "bin") + string(filepath.ListSeparator) + outside,
			"URL=https://example.com", "NOT_COPIED=" + filepath.Join(ws.Dir(), "missing"),
		}
	}
	is.Equal(ws.Environ(active(ws.Dir())), active(ws.Dir()))
	is.Equal(fork.Environ(active(ws.Dir())), active(fork.Dir()))
	is.Equal(fork.Environ([]string{"CONDA_PREFIX=" + outside}), []string{"CONDA_PREFIX=" + outside, "PYTHONPATH=" + filepath.Join(fork.Dir(), "src")})
}
