//go:build unix

package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// withRefs returns a small checkout with many branches, each on a commit of its own.
func withRefs(b *testing.B, count int, packed bool) string {
	is, dir := is.New(b), b.TempDir()
	is.NoErr(os.WriteFile(filepath.Join(dir, "log"), nil, 0o644))
	git(b, dir, "init", "-qb", "main")
	git(b, dir, "add", "-A")
	git(b, dir, "commit", "-qm", "start")
	var commits strings.Builder
	for i := range count {
		fmt.Fprintf(&commits, "commit refs/heads/team%d/b%d\ncommitter B <b@example.test> %d +0000\ndata 0\nfrom refs/heads/main^0\n\n", i%50, i, i+1)
	}
	importer := exec.Command("git", "-C", dir, "fast-import", "--quiet")
	importer.Stdin = strings.NewReader(commits.String())
	is.NoErr(importer.Run())
	if packed {
		git(b, dir, "pack-refs", "--all")
	}
	return dir
}

// BenchmarkRefs runs ten commands that write, half of which commit, in a repository with many refs. It also forks one.
func BenchmarkRefs(b *testing.B) {
	for _, form := range []string{"loose", "packed"} {
		for _, count := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(count, form), func(b *testing.B) {
				dir := withRefs(b, count, form == "packed")
				b.Run("commands", func(b *testing.B) { commitIn(b, dir) })
				b.Run("fork", func(b *testing.B) { forkOf(b, dir) })
			})
		}
	}
}

func commitIn(b *testing.B, dir string) {
	box, err := sandbox.New(sandbox.Config{CacheDir: b.TempDir()})
	is.New(b).NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box})
	is.New(b).NoErr(err)
	b.ReportAllocs()
	for b.Loop() {
		model := calling(10, func(n int) providertest.Reply {
			line := fmt.Sprintf("echo %d >> log", n)
			if n%2 == 0 {
				line += "; git -c user.name=B -c user.email=b@example.test commit -qam more"
			}
			return providertest.Call("run_command", fmt.Sprintf(`{"command":%q}`, line))
		})
		ask(b, model, architect.WithWorkspace(dir, workspace.WithCheckpoints(b.TempDir())), architect.WithAutonomy(sh))
	}
}

func forkOf(b *testing.B, dir string) {
	is := is.New(b)
	ws, err := workspace.Open(dir)
	is.NoErr(err)
	defer ws.Close()
	b.ReportAllocs()
	for b.Loop() {
		fork, err := ws.Fork(b.Context())
		is.NoErr(err)
		is.NoErr(fork.Close())
	}
}

// BenchmarkForkNodeModules forks a project whose installed packages are nearly all of it.
func BenchmarkForkNodeModules(b *testing.B) {
	for _, count := range []int{5000, 50_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			is, dir := is.New(b), b.TempDir()
			for i := range count {
				folder := filepath.Join(dir, "node_modules", fmt.Sprint("m", i/50), fmt.Sprint("lib", i/10))
				is.NoErr(os.MkdirAll(folder, 0o755))
				is.NoErr(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".js")), []byte(strings.Repeat("module.exports = 1;\n", 50)), 0o644))
			}
			forkOf(b, dir)
		})
	}
}
