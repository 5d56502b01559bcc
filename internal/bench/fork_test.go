//go:build unix

package bench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool/workspace"
)

func BenchmarkForkGoTree(b *testing.B) {
	dir, cache := goCheckout(b), b.TempDir()
	b.Setenv("XDG_CACHE_HOME", cache)
	b.Run("fork", func(b *testing.B) {
		is := is.New(b)
		ws, err := workspace.Open(dir)
		is.NoErr(err)
		defer ws.Close()
		for b.Loop() {
			fork, err := ws.Fork(b.Context())
			b.StopTimer()
			is.NoErr(err)
			b.ReportMetric(diskUse(b, filepath.Join(fork.Dir(), "..", ".."))+diskUse(b, filepath.Join(fork.Dir(), ".git")), "MB")
			is.NoErr(fork.Close())
			b.StartTimer()
		}
	})
	b.Run("git-worktree-add", func(b *testing.B) {
		for b.Loop() {
			tree := filepath.Join(cache, "tree")
			git(b, dir, "worktree", "add", "-q", "--detach", tree)
			b.StopTimer()
			b.ReportMetric(diskUse(b, tree)+diskUse(b, filepath.Join(dir, ".git", "worktrees")), "MB")
			is.New(b).NoErr(os.RemoveAll(tree))
			git(b, dir, "worktree", "prune")
			b.StartTimer()
		}
	})
}
