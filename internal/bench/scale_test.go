package bench_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Each benchmark here runs at a usual size and at ten times that.

// calling is a model that makes the calls that next gives, and then answers. It also writes summaries.
func calling(steps int, next func(step int) providertest.Reply) provider.Provider {
	step := 0
	return provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		if r.Source == provider.SourceSummary || step == steps {
			return providertest.Say("done")(ctx, r)
		}
		step++
		return next(step)(ctx, r)
	})
}

func ask(b *testing.B, model provider.Provider, options ...architect.Option) *architect.Session {
	is := is.New(b)
	a, err := architect.New(model, append(options, architect.WithMaxSteps(0))...)
	is.NoErr(err)
	session, err := architect.Ask(b.Context(), a, "go")
	is.NoErr(err)
	for _, message := range session.Messages() {
		is.True(message.Role != provider.Tool || !message.Parts[0].Result.Failed)
	}
	return session
}

// BenchmarkWrites writes a new 2 kB file at each step, with checkpoints, the file store and compaction on.
func BenchmarkWrites(b *testing.B) {
	for _, steps := range []int{500, 5000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				model := calling(steps, func(n int) providertest.Reply {
					return providertest.Call("write_file", fmt.Sprintf(`{"path":"d%d/f%d","content":%q}`, n/100, n, strings.Repeat("a line of the file\n", 100)))
				})
				ask(b, model, architect.WithWorkspace(b.TempDir(), workspace.WithCheckpoints(b.TempDir())), architect.WithStore(store.Files(b.TempDir())))
			}
		})
	}
}

// BenchmarkResume loads a stored session and takes it one step further.
func BenchmarkResume(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			is, sessions := is.New(b), store.Files(b.TempDir())
			read := tool.Func("read", "", func(_ context.Context, in echoInput) (string, error) {
				return in.Text + strings.Repeat("a line of the file\n", 1000), nil
			}, tool.ReadOnly())
			model := calling(megabytes*50, func(n int) providertest.Reply { return providertest.Call("read", fmt.Sprintf(`{"text":"%d"}`, n)) })
			id := ask(b, model, architect.WithTools(read), architect.WithStore(sessions)).ID()
			a, err := architect.New(model, architect.WithStore(sessions))
			is.NoErr(err)
			b.ReportAllocs()
			for b.Loop() {
				session, err := sessions.Load(b.Context(), id)
				is.NoErr(err)
				session.Say("go on")
				is.NoErr(a.Run(b.Context(), session))
			}
		})
	}
}

// BenchmarkFiles builds the project tree, searches every file and finds one by name.
func BenchmarkFiles(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			is, dir := is.New(b), b.TempDir()
			for n := range count {
				folder := filepath.Join(dir, fmt.Sprint("area", n/2000), fmt.Sprint("pkg", n/50))
				is.NoErr(os.MkdirAll(folder, 0o755))
				is.NoErr(os.WriteFile(filepath.Join(folder, fmt.Sprint("f", n, ".go")), fmt.Appendf(nil, "package p\n\nfunc F%d() {}\n", n), 0o644))
			}
			b.ReportAllocs()
			for b.Loop() {
				ask(b, providertest.New(
					providertest.Call("search_code", `{"pattern":"func F9999\\("}`), providertest.Call("find_files", `{"pattern":"f9999.go"}`), providertest.Say("done"),
				), architect.WithWorkspace(dir))
			}
		})
	}
}
