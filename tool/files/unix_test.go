//go:build unix

package files_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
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
