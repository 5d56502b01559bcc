//go:build unix

package shell_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// inEachSandbox runs a test with a session and a lifetime, which end ends.
func inEachSandbox(t *testing.T, test func(ctx context.Context, t *testing.T, sh *shell.Shell, end func())) {
	for _, kind := range []sandbox.Kind{sandbox.Off, sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) {
			box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
			if err != nil {
				t.Skip(err)
			}
			ctx, sh := setUp(t, shell.Config{Runner: box, Policy: anything}, nil)
			ctx, end := tool.WithLifetime(agent.NewSession().Context(ctx))
			defer end()
			test(ctx, t, sh, end)
		})
	}
}

func job(ctx context.Context, t *testing.T, sh *shell.Shell, id int, action, input string) tool.Result {
	args, _ := json.Marshal(map[string]any{"id": id, "action": action, "input": input})
	result, err := agent.Call(ctx, sh.Companions()[0], tool.Call{Args: args})
	is.New(t).NoErr(err)
	return result
}

func background(ctx context.Context, t *testing.T, sh *shell.Shell, line string) string {
	return call(ctx, t, sh, map[string]any{"command": line, "background": true}).Text()
}

func TestAJobTakesInputAndEnds(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		is := is.New(t)
		is.Equal(background(ctx, t, sh, `read name; echo "hello $name"; cat; exit 37`), "[job 1: running]")
		all := job(ctx, t, sh, 1, "write", "gopher\n").Text() + job(ctx, t, sh, 1, "write", "").Text()
		last := job(ctx, t, sh, 1, "wait", "")
		is.Equal(strings.Count(all+last.Text(), "hello gopher"), 1)
		is.True(last.Failed && strings.HasSuffix(last.Text(), "[job 1: exit code 37]"))
		is.True(job(ctx, t, sh, 2, "read", "").Failed)

		background(ctx, t, sh, "sleep 60")
		waited, _ := agent.Call(ctx, sh.Companions()[0], tool.Call{Args: []byte(`{"id": 2, "action": "wait", "timeout": 0.01}`)})
		isPoll := func(line string) bool { return call(ctx, t, sh, map[string]any{"command": line}).Poll }
		is.Equal([]bool{waited.Poll, job(ctx, t, sh, 2, "read", "").Poll, isPoll("sleep 0.01; ls"), isPoll("ls")}, []bool{true, true, true, false})
		is.Equal(job(ctx, t, sh, 2, "stop", "").Text(), "[job 2: stopped]")
		is.Equal([]bool{job(ctx, t, sh, 2, "read", "").Poll, isPoll("sleep 0.01")}, []bool{false, false}) // there is nothing to wait for
	})
}

func TestACharacterIsNotSplitBetweenTwoReadsOfAJob(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		is := is.New(t)
		all := background(ctx, t, sh, `printf 'caf\303'; read line; printf '\251 and \303'`)
		for !strings.Contains(all, "caf") {
			all += job(ctx, t, sh, 1, "read", "").Text()
		}
		all += job(ctx, t, sh, 1, "write", "\n").Text()
		all += job(ctx, t, sh, 1, "wait", "").Text()
		is.True(strings.Contains(all, "é and "))
		is.Equal(strings.Count(all, "\uFFFD"), 1) // the last one never became whole
	})
}

func TestWhatIsLeftRunningIsAJobUntilTheRunEnds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs flock")
	}
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, end func()) {
		is := is.New(t)
		is.Equal(run(ctx, t, sh, "exec 9>lock; flock 9; setsid sh -c ': > up; sleep 60; :' & until test -e up; do sleep 0.01; done; echo up").Text(), "up\n[exit code 0; what it left running is job 1]")
		is.True(run(ctx, t, sh, "flock -n lock true").Failed)
		is.Equal(len(shell.Jobs(ctx)), 1)
		end()
		ctx, end = tool.WithLifetime(ctx)
		defer end()
		is.True(!run(ctx, t, sh, "flock -w 20 lock true").Failed)
		briefing, err := sh.Brief(ctx)
		is.NoErr(err)
		is.True(strings.Contains(briefing.News, "job 1 (exec 9>lock"))
		is.True(strings.Contains(job(ctx, t, sh, 1, "read", "").Text(), "earlier run"))
		is.Equal(background(ctx, t, sh, "cat"), "[job 2: running]")
	})
}

func TestInputToAShellIsClassified(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		background(ctx, t, sh, "bash")
		_, err := sh.Companions()[0].Spec().Preview(ctx, tool.Call{Args: []byte(`{"id": 1, "action": "write", "input": "sudo true\n"}`)})
		is.New(t).True(err != nil && strings.Contains(err.Error(), "blocked"))
	})
}

func TestCutOutputIsKeptAndLiveOutputIsMasked(t *testing.T) {
	t.Setenv("MY_TOKEN", "hidden-1")
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		is := is.New(t)
		for _, lines := range []int{6000, 100_000} {
			words := strings.Fields(run(ctx, t, sh, fmt.Sprint("seq 150; echo hidden-1; seq ", lines)).Text())
			is.Equal(run(ctx, t, sh, fmt.Sprintf("sed -n '151p;$=' %s", words[len(words)-1])).Text(), fmt.Sprintf("[masked]\n%d\n[exit code 0]", lines+151))
		}
		var live strings.Builder
		_, err := sh.Call(tool.WithProgress(ctx, func(text string) { live.WriteString(text) }), tool.Call{Args: []byte(`{"command": "printf hid; sleep 0.3; echo den-1 é"}`)})
		is.NoErr(err)
		is.Equal(live.String(), "[masked] é\n")
	})
}

func TestMasksHideSecretsAndNotWords(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Policy: anything}, map[string]string{
		".env":  "DB_PASSWORD=postgres\nexport PIN_SECRET='abc'\nAPI_KEY=xkqjzvbw\nURL=postgres://u:postgres@db\n",
		"notes": "postgres abc xkqjzvbw\n",
	})
	ctx = agent.NewSession().Context(ctx)
	write := guard.Action{Effect: tool.Effect{Changes: []tool.Change{{Op: tool.Create, Path: "new", After: []byte("DB_PASSWORD=[masked]")}}}}
	verdict, _ := guard.Check(ctx, write)
	is.Equal(verdict.Decision, guard.Allow) // no mask was shown, so it is ordinary text
	is.Equal(run(ctx, t, sh, "cat notes .env").Text(),
		"postgres abc [masked]\nDB_PASSWORD=[masked]\nexport PIN_SECRET='[masked]'\nAPI_KEY=[masked]\nURL=postgres://u:[masked]@db\n[exit code 0]")
	verdict, _ = guard.Check(ctx, write)
	is.Equal(verdict.Decision, guard.Deny)
	is.True(run(ctx, t, sh, "echo 'DB_PASSWORD=[masked]' > new").Failed)
}

func TestMoreAccessAlwaysAsksAndCoversOneCall(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		is, outside, asked := is.New(t), t.TempDir(), 0
		args := map[string]any{"command": "touch " + outside + "/a", "paths": []string{outside}, "reason": "a test"}
		is.True(call(guard.WithApprover(ctx, func(context.Context, guard.Action, guard.Verdict) error { return errors.New("no") }), t, sh, args).Failed)
		ctx = guard.WithApprover(ctx, guard.Remember(func(_ context.Context, _ guard.Action, why guard.Verdict) (guard.Consent, error) {
			asked++
			is.True(strings.Contains(why.Reason, "a test"))
			return guard.Always, nil
		}))
		for range 2 {
			is.True(!call(ctx, t, sh, args).Failed)
		}
		is.Equal(asked, 2)
		is.Equal(run(ctx, t, sh, "touch "+outside+"/b").Failed, !strings.HasSuffix(t.Name(), "off"))
	})
}

func TestLandlockByFallbackAsksBeforeItExposesAFile(t *testing.T) {
	is := is.New(t)
	t.Setenv("PATH", t.TempDir())
	for kind, asks := range map[sandbox.Kind]bool{sandbox.Auto: true, sandbox.Landlock: false} {
		box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
		if err != nil || box.Kind() != sandbox.Landlock {
			t.Skip("Landlock does not work here")
		}
		ctx, sh := setUp(t, shell.Config{Runner: box, Policy: anything}, nil)
		confirm := func(line string) string {
			effect, err := sh.Spec().Preview(ctx, tool.Call{Args: fmt.Appendf(nil, `{"command": %q}`, line)})
			is.NoErr(err)
			return effect.Confirm
		}
		is.Equal(confirm("make test"), "")
		is.NoErr(os.WriteFile(filepath.Join(workspace.From(ctx).Dir(), ".env"), nil, 0o600))
		is.Equal(strings.Contains(confirm("make test"), "commands.sandbox: landlock"), asks)
		is.Equal(confirm("ls"), "")
		is.Equal(sh.Check("true", 0)(ctx) != nil, asks)
	}
}

func TestDeletingTheOnlyCopyOfASecretFileAsks(t *testing.T) {
	p := filetest.New(t, filetest.Files{"testdata/key.pem": ""}, workspace.WithDelete())
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	p.Write("fixtures/.env", "")
	p.Write(".venv/pyvenv.cfg", "")
	p.Write(".venv/certifi/cacert.pem", "")
	sh, err := shell.New(shell.Config{})
	if err != nil {
		t.Skip(err)
	}
	for line, asks := range map[string]bool{"rm -r fixtures": true, "rm -r testdata": false, "rm -r .venv": false} {
		effect, err := sh.Spec().Preview(guard.With(p.Ctx, guard.Autonomous), tool.Call{Args: []byte(`{"command":"` + line + `"}`)})
		p.Must(err)
		if strings.Contains(effect.Confirm, "undo keeps no copy") != asks {
			t.Errorf("%s: want asking to be %v, got %q", line, asks, effect.Confirm)
		}
	}
}
