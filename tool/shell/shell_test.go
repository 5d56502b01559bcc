//go:build unix

package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func Example() {
	ws, err := workspace.Open(".")
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	sh, err := shell.New(shell.Config{})
	if err != nil {
		log.Fatal(err)
	}
	result, _ := agent.Call(workspace.With(context.Background(), ws), sh, tool.Call{Args: []byte(`{"command": "echo hello"}`)})
	fmt.Println(result.Text())
	// Output:
	// hello
	// [exit code 0]
}

func setUp(t testing.TB, config shell.Config, files map[string]string) (context.Context, *shell.Shell) {
	is, dir := is.New(t), t.TempDir()
	for name, content := range files {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	ws, err := workspace.Open(dir)
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	if config.Runner == nil {
		config.Runner, err = sandbox.New(sandbox.Config{Kind: sandbox.Off})
		is.NoErr(err)
	}
	sh, err := shell.New(config)
	is.NoErr(err)
	return workspace.With(t.Context(), ws), sh
}

func call(ctx context.Context, t testing.TB, sh *shell.Shell, args map[string]any) tool.Result {
	data, _ := json.Marshal(args)
	result, err := agent.Call(ctx, sh, tool.Call{Args: data})
	is.New(t).NoErr(err)
	return result
}

func run(ctx context.Context, t testing.TB, sh *shell.Shell, line string) tool.Result {
	return call(ctx, t, sh, map[string]any{"command": line})
}

var anything = guard.CommandPolicy{AllowDangerous: true}

func TestResult(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Policy: anything, MaxOutputLines: 4}, map[string]string{"sub/f": "in sub\n"})
	result := run(ctx, t, sh, "echo out; echo err >&2; read x; exit 37")
	is.True(result.Failed)
	is.Equal(result.Text(), "out\nerr\n[exit code 37]")
	is.Equal(run(ctx, t, sh, "seq 4").Text(), "1\n2\n3\n4\n[exit code 0]")
	is.Equal(run(ctx, t, sh, "seq 5").Text(), "1\n2\n[... 2 bytes left out ...]\n4\n5\n[exit code 0]")
	is.True(strings.HasSuffix(run(ctx, t, sh, "seq 500000").Text(), "...]\n499999\n500000\n[exit code 0]"))
	is.True(len(run(ctx, t, sh, "head -c 5000000 /dev/zero | tr '\\0' x").Text()) < 25000)
	is.Equal(call(ctx, t, sh, map[string]any{"command": "cat f; echo $A", "cwd": "sub", "env": map[string]string{"A": "b"}}).Text(), "in sub\nb\n[exit code 0]")

	result = call(ctx, t, sh, map[string]any{"command": "echo started; sleep 20", "timeout": 0.3})
	is.True(result.Failed && strings.HasPrefix(result.Text(), "started\n[timed out"))
	for _, bad := range []map[string]any{{"cwd": ".."}, {"cwd": "sub/f"}, {"timeout": -1}, {"timeout": 1e18}, {"env": map[string]string{"A=B": ""}}} {
		bad["command"] = "true"
		is.True(call(ctx, t, sh, bad).Failed)
	}
}

func TestSecretsStayOut(t *testing.T) {
	is := is.New(t)
	for name, value := range map[string]string{
		"MY_API_KEY": "hidden-1", "PGPASSWORD": "hidden-2", "NPM_TOKEN": "hidden-3", "ODD": "hidden-4", "DB": "pg://u:hidden-5@host", "TOKENIZERS": "visible",
	} {
		t.Setenv(name, value)
	}
	ctx, sh := setUp(t, shell.Config{Policy: anything, PassEnv: []string{"NPM_TOKEN"}, Secrets: []string{"hidden-4"}}, map[string]string{
		".env":           "\uFEFFTOKEN=hidden-6 # a note\r\nnot a setting\r\nMODE=production\r\n",
		"app/.env.local": "export SECRET=\"hidden-7\nhidden-8\"\n",
		"k.pem":          "-----BEGIN PRIVATE KEY-----\nhidden-9-AAAAAAAAAAAA==\n-----END PRIVATE KEY-----\n",
		".netrc":         "machine h login u password hidden-11\n",
		".git/config":    "[http]\n\textraheader = AUTHORIZATION: basic hidden-10\n",
	})
	is.Equal(run(ctx, t, sh, "echo $MY_API_KEY,$PGPASSWORD,$NPM_TOKEN,$ODD,$DB,$TOKENIZERS").Text(), ",,[masked],,pg://u:[masked]@host,visible\n[exit code 0]")
	all := run(ctx, t, sh, "grep -r . .").Text()
	is.True(strings.Contains(all, "MODE=production") && !strings.Contains(all, "hidden"))
}

func TestMaskingComesBeforeCutting(t *testing.T) {
	is := is.New(t)
	for _, chunk := range []int{1, 7, 1 << 20} {
		ctx, sh := setUp(t, shell.Config{Secrets: []string{"QQQQQQWW", "WWZZZZZZ"}, Runner: shell.RunnerFunc(func(_ context.Context, c shell.Command) (int, error) {
			for rest := strings.Repeat("-QQQQQQWWZZZZZZ", 4000); rest != ""; rest = rest[min(chunk, len(rest)):] {
				_, _ = io.WriteString(c.Output, rest[:min(chunk, len(rest))])
			}
			return 0, nil
		})}, nil)
		text := run(ctx, t, sh, "ls").Text()
		is.True(strings.HasPrefix(text, "-[masked]-[masked]") && strings.Contains(text, "left out") && !strings.ContainsAny(text, "QWZ"))
	}
}

func TestWhatNeedsApprovalDoesNotRun(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Runner: shell.RunnerFunc(func(context.Context, shell.Command) (int, error) { return 0, nil })},
		map[string]string{"data/rows": "x", "src/a": "x"})
	_, err := sh.Call(ctx, tool.Call{Args: []byte(`{"command": "rm src/a"}`)})
	is.True(err != nil)

	ctx = guard.With(ctx, guard.Sensitive("data/**"))
	for line, asks := range map[string]bool{"grep -r x .": true, "rg x": true, "rg -g src x": true, "grep -rn x src": false, "ls .": false} {
		effect, err := sh.Spec().Preview(ctx, tool.Call{Args: fmt.Appendf(nil, `{"command": %q}`, line)})
		is.NoErr(err)
		is.Equal(effect.Confirm != "", asks)
	}
}

func TestCheck(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Secrets: []string{"hidden"}}, map[string]string{"f": "hidden"})
	is.Equal(sh.Check("cat f && rm f && false", 0)(ctx).Error(), "$ cat f && rm f && false\n[masked]\n[exit code 1]")
	is.NoErr(sh.Check("test ! -e f", time.Minute)(ctx))
	is.True(sh.Check("true", 0)(workspace.With(ctx, workspace.From(ctx).DryRun())) != nil)
}

func TestASecretMadeDuringARunIsFound(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Policy: anything}, map[string]string{"sub/a": ""})
	is.NoErr(agent.Chain(agent.Func(func(ctx context.Context, _ *agent.Session) error {
		run(ctx, t, sh, "touch -t 200001010000 . sub")
		run(ctx, t, sh, "true")
		is.NoErr(os.WriteFile(filepath.Join(workspace.From(ctx).Dir(), "sub/.env"), []byte("KEY=hidden-1"), 0o600))
		is.Equal(run(ctx, t, sh, "cat sub/.env").Text(), "KEY=[masked]\n[exit code 0]")
		return nil
	})).Run(ctx, agent.NewSession()))
}

func TestSpecIsSmall(t *testing.T) {
	is := is.New(t)
	_, sh := setUp(t, shell.Config{}, nil)
	data, err := json.Marshal(sh.Spec())
	is.NoErr(err)
	is.True(len(data) < 900)
}

func BenchmarkCat(b *testing.B) {
	for _, size := range []int{20, 100_000} {
		files := map[string]string{".env": "TOKEN=hidden", ".git/config": "", "f": "x"}
		for i := range size {
			files[fmt.Sprintf("d%d/d%d/f%d.go", i/1000, i/20, i)] = ""
		}
		ctx, _ := setUp(b, shell.Config{}, files)
		time.Sleep(2 * time.Second) // folders are read again while they are this new
		for _, kind := range []sandbox.Kind{sandbox.Off, sandbox.Bubblewrap, sandbox.Landlock} {
			b.Run(fmt.Sprint(size, "/", kind), func(b *testing.B) {
				box, err := sandbox.New(sandbox.Config{Kind: kind})
				if err != nil {
					b.Skip(err)
				}
				sh, _ := shell.New(shell.Config{Runner: box})
				_ = agent.Chain(agent.Func(func(ctx context.Context, _ *agent.Session) error {
					began := time.Now()
					run(ctx, b, sh, "cat f")
					first := time.Since(began)
					for b.Loop() {
						if result := run(ctx, b, sh, "cat f"); result.Failed {
							b.Fatal(result.Text())
						}
					}
					b.ReportMetric(first.Seconds()*1000, "first-ms")
					return nil
				})).Run(ctx, agent.NewSession())
			})
		}
	}
}
