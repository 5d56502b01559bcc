//go:build unix

package files_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAPipeIsRefusedWithoutWaiting(t *testing.T) {
	p := filetest.New(t, nil)
	p.Must(syscall.Mkfifo(p.Path("pipe"), 0o600))
	p.Refused(read, args{"path": "pipe"}, "a pipe")
	p.Refused(write, args{"path": "pipe", "content": "x", "mode": "append"}, "a pipe")
}

// A limit on file size fails a write part of the way, as a full disk does.
func TestAFailedWriteLeavesEverythingIntact(t *testing.T) {
	is := is.New(t)
	if os.Getenv("LIMIT_FILE_SIZE") == "" { // the limit holds for a whole process
		cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
		cmd.Env = append(cmd.Environ(), "LIMIT_FILE_SIZE=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	p := filetest.New(t, tree{"a": "a\n", "b": "b\n"})
	before := p.Snapshot()
	var limit syscall.Rlimit
	is.NoErr(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	is.NoErr(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	result := p.Call(patch, args{"patch": "--- a/a\n+++ b/a\n@@\n-a\n+A\n--- /dev/null\n+++ b/new/c\n@@\n+c\n--- a/b\n+++ b/b\n@@\n-b\n+" + strings.Repeat("B", 2<<20)})
	is.NoErr(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	is.Equal(result.Text(), "nothing was changed: b: file too large")
	is.Equal(p.Snapshot(), before)
}

func TestAnotherUsersFileIsNotReplaced(t *testing.T) {
	is := is.New(t)
	if dir := os.Getenv("OTHERS_FOLDER"); dir != "" {
		p := filetest.Open(t, dir)
		p.Refused(edit, args{"path": "f", "old_str": "a", "new_str": "b"}, "read-only for this user")
		p.OK(write, args{"path": "new", "content": "b"})
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can run a test as another user")
	}
	p := filetest.New(t, tree{"f": "a"})
	is.NoErr(os.Chmod(p.Dir(), 0o777))
	is.NoErr(os.Chmod(filepath.Dir(p.Dir()), 0o755))
	is.NoErr(exec.Command("cp", os.Args[0], p.Path("test")).Run())
	cmd := exec.Command(p.Path("test"), "-test.run="+t.Name())
	cmd.Dir, cmd.Env = p.Dir(), []string{"OTHERS_FOLDER=" + p.Dir()}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	is.Equal(p.Read("f")+p.Read("new"), "ab")
}

func TestUndoOpensNoFileToOthers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can read a file of mode 0")
	}
	is, p := is.New(t), filetest.New(t, tree{"f": "a"}, workspace.WithDelete(), workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(os.Chmod(p.Path("f"), 0))
	p.OK(remove, args{"path": "f"})
	_, err := p.Undo(p.Ctx, workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(p.Snapshot(), tree{"f": `---------- "a"`})
}
