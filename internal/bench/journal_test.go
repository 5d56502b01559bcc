//go:build unix

package bench_test

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func git(b *testing.B, dir string, args ...string) {
	settings := []string{"-C", dir, "-c", "user.name=B", "-c", "user.email=b@example.test", "-c", "gc.auto=0"}
	if out, err := exec.Command("git", append(settings, args...)...).CombinedOutput(); err != nil {
		b.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// goCheckout returns a clean, packed checkout of Go's source tree.
func goCheckout(b *testing.B) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	is.New(b).NoErr(err)
	dir := b.TempDir()
	is.New(b).NoErr(os.CopyFS(dir, os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))))
	git(b, dir, "init", "-q")
	git(b, dir, "add", "-A")
	git(b, dir, "commit", "-qm", "start")
	git(b, dir, "gc", "-q")
	git(b, dir, "status")
	return dir
}

// manyFiles returns a clean, packed checkout of small files.
func manyFiles(b *testing.B, count int) string {
	dir := b.TempDir()
	for i := range count {
		name := filepath.Join(dir, fmt.Sprint(i/1000), fmt.Sprint(i/25), fmt.Sprint(i, ".go"))
		is.New(b).NoErr(os.MkdirAll(filepath.Dir(name), 0o755))
		is.New(b).NoErr(os.WriteFile(name, fmt.Append(nil, "package p", i%5000), 0o644))
	}
	git(b, dir, "init", "-q")
	git(b, dir, "add", "-A")
	git(b, dir, "commit", "-qm", "start")
	git(b, dir, "gc", "-q")
	time.Sleep(time.Second) // for git, which reads again any file that is as new as its index
	git(b, dir, "status")
	return dir
}

// diskUse returns the megabytes below dir that no other name shares, without any .git folder.
func diskUse(b *testing.B, dir string) float64 {
	var blocks int64
	is.New(b).NoErr(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" && entry.IsDir() && name != dir {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if s := info.Sys().(*syscall.Stat_t); s.Nlink == 1 || entry.IsDir() {
			blocks += s.Blocks
		}
		return nil
	}))
	return float64(blocks) * 512 / 1e6
}

func observeOnce(b *testing.B, ws *workspace.Workspace) {
	_, err := agent.Observe(workspace.With(b.Context(), ws), "nothing", func(context.Context) error { return nil })
	is.New(b).NoErr(err)
}

func observations(b *testing.B, dir string) {
	open := func(b *testing.B, checkpoints string) *workspace.Workspace {
		ws, err := workspace.Open(dir, workspace.WithCheckpoints(checkpoints))
		is.New(b).NoErr(err)
		b.Cleanup(func() { _ = ws.Close() })
		return ws
	}
	b.Run("first", func(b *testing.B) {
		var checkpoints string
		for b.Loop() {
			checkpoints = b.TempDir()
			observeOnce(b, open(b, checkpoints))
		}
		b.ReportMetric(diskUse(b, checkpoints), "MB-stored")
		b.ReportMetric(diskUse(b, dir), "MB-tree")
	})
	b.Run("repeat", func(b *testing.B) {
		ws := open(b, b.TempDir())
		observeOnce(b, ws)
		b.ReportAllocs()
		for b.Loop() {
			observeOnce(b, ws)
		}
	})
	b.Run("git-status", func(b *testing.B) {
		for b.Loop() {
			git(b, dir, "status", "--porcelain")
		}
	})
}

func BenchmarkObserveGoTree(b *testing.B) { observations(b, goCheckout(b)) }

func BenchmarkObserveManyFiles(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { observations(b, manyFiles(b, count)) })
	}
}

func BenchmarkEditsWithAHook(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				model := calling(count, func(n int) providertest.Reply {
					return providertest.Call("write_file", fmt.Sprintf(`{"path":"f%d","content":"x"}`, n))
				})
				ask(b, model, architect.WithWorkspace(b.TempDir(), workspace.WithCheckpoints(b.TempDir())),
					architect.WithHooks(hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo >> {file}"})))
			}
		})
	}
}
