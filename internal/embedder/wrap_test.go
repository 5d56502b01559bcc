package embedder_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

type wrappedGuardrail struct{ guard.Guardrail }

func (w wrappedGuardrail) Unwrap() guard.Guardrail { return w.Guardrail }

type wrappedHook struct{ hook.Hook }

func (w wrappedHook) Unwrap() hook.Hook { return w.Hook }

type wrappedRunner struct{ shell.Runner }

func (w wrappedRunner) Unwrap() shell.Runner { return w.Runner }

type renamedTool struct {
	tool.Tool
	name string
}

func (r renamedTool) Spec() tool.Spec {
	spec := r.Tool.Spec()
	spec.Name = r.name
	return spec
}

func project(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	is.New(t).NoErr(err)
	for name, content := range map[string]string{"customers.csv": "Ada,4111\n", "deploy.yml": "replicas: 1\n", "check.sh": "true\n"} {
		is.New(t).NoErr(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

// results runs one request, and returns what the tools gave the model.
func results(t *testing.T, model *providertest.Provider, options ...architect.Option) (all []tool.Result) {
	t.Helper()
	is := is.New(t)
	a, err := architect.New(model, options...)
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "go")
	is.NoErr(err)
	for _, message := range session.Messages() {
		for _, part := range message.Parts {
			if part.Result != nil {
				all = append(all, *part.Result)
			}
		}
	}
	return all
}

func calls(pairs ...string) *providertest.Provider {
	var script []providertest.Reply
	for pair := range slices.Chunk(pairs, 2) {
		script = append(script, providertest.Call(pair[0], pair[1]))
	}
	return providertest.New(append(script, providertest.Say("Done."))...)
}

func TestAWrappedGuardrailStillHidesAndProtects(t *testing.T) {
	for name, wrap := range map[string]func(guard.Guardrail) guard.Guardrail{
		"with Unwrap":    func(g guard.Guardrail) guard.Guardrail { return wrappedGuardrail{wrappedGuardrail{g}} },
		"without Unwrap": func(g guard.Guardrail) guard.Guardrail { return guard.Func(g.Check) },
	} {
		t.Run(name, func(t *testing.T) {
			is, dir := is.New(t), project(t)
			var access *workspace.Access
			sh, err := shell.New(shell.Config{Runner: shell.RunnerFunc(func(_ context.Context, c shell.Command) (int, error) {
				access = c.Access
				return 0, nil
			})})
			is.NoErr(err)
			got := results(t, calls("grep", `{"text":"Ada"}`, "read_file", `{"path":"customers.csv"}`, "run_command", `{"command":"make"}`),
				architect.WithWorkspace(dir), architect.WithTools(sh),
				architect.WithGuardrails(wrap(guard.Sensitive("customers.csv")), wrap(guard.Protect("deploy.yml"))))

			is.True(!got[0].Failed && !strings.Contains(got[0].Text(), "4111"))
			is.True(got[1].Failed)
			is.Equal(access.Hidden, []workspace.HiddenPath{{Path: "customers.csv", Real: filepath.Join(dir, "customers.csv")}})
			is.Equal(access.ReadOnly, []string{filepath.Join(dir, "deploy.yml")})
		})
	}
}

func TestWrappedSettingsAreStillChecked(t *testing.T) {
	for _, option := range []architect.Option{
		architect.WithGuardrails(wrappedGuardrail{guard.Protect("[a")}),
		architect.WithHooks(wrappedHook{hook.Shell(hook.Command{Event: hook.PreToolUse})}),
	} {
		_, err := architect.New(calls(), option)
		is.New(t).True(err != nil)
	}
}

func TestAWrappedModeStillReplacesTheDefault(t *testing.T) {
	refuse := func(context.Context, guard.Action, guard.Verdict) error { return errors.New("no") }
	got := results(t, calls("write_file", `{"path":"a","content":"a"}`),
		architect.WithWorkspace(project(t)), architect.WithApprover(refuse), architect.WithGuardrails(wrappedGuardrail{guard.Yolo}))
	is.New(t).True(!got[0].Failed)
}

func TestAWrappedHookStillProtectsItsScript(t *testing.T) {
	got := results(t, calls("edit_file", `{"path":"check.sh","old_str":"true","new_str":"false"}`), architect.WithWorkspace(project(t)),
		architect.WithHooks(wrappedHook{hook.Shell(hook.Command{Event: hook.PostEdit, Line: "sh check.sh"})}))
	is.New(t).True(got[0].Failed && strings.Contains(got[0].Text(), "protected"))
}

func TestAWrappedSubAgentStaysInAReadOnlyProfile(t *testing.T) {
	is, dir := is.New(t), project(t)
	sub, err := architect.New(calls("write_file", `{"path":"a","content":"a"}`), architect.WithWorkspacePerRun())
	is.NoErr(err)
	got := results(t, calls("helper", `{"task":"write"}`), architect.WithWorkspace(dir), architect.WithProfile(agent.Review()),
		architect.WithTools(renamedTool{agent.AsTool("sub", "Helps.", sub), "helper"}))
	is.Equal(got[0].Text(), "Done.")
	_, err = os.Stat(filepath.Join(dir, "a"))
	is.True(errors.Is(err, os.ErrNotExist))
}

func TestARenamedShellStillRunsWhatWasApproved(t *testing.T) {
	is := is.New(t)
	sh, err := shell.New(shell.Config{Runner: shell.RunnerFunc(func(context.Context, shell.Command) (int, error) { return 0, nil })})
	is.NoErr(err)
	got := results(t, calls("bash", `{"command":"./deploy"}`), architect.WithWorkspace(project(t)), architect.WithTools(renamedTool{sh, "bash"}),
		architect.WithApprover(func(context.Context, guard.Action, guard.Verdict) error { return nil }))
	is.Equal(got[0].Text(), "[exit code 0]")
}

func TestAWrappedSandboxStillHidesAndExplains(t *testing.T) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap})
	if err != nil {
		t.Skip(err)
	}
	t.Setenv("GREETING", "hello")
	sh, err := shell.New(shell.Config{Runner: wrappedRunner{box}})
	is.NoErr(err)
	got := results(t, calls("run_command", `{"command":"grep -r Ada ."}`, "run_command", `{"command":"make -f /dev/null --eval 'a: ; @echo $$GREETING; touch /usr/a'"}`),
		architect.WithWorkspace(project(t)), architect.WithTools(sh), architect.WithGuardrails(guard.Sensitive("customers.csv")),
		architect.WithApprover(func(_ context.Context, action guard.Action, _ guard.Verdict) error {
			is.True(!strings.HasPrefix(action.Effect.Command.Line, "grep")) // it would ask if the runner could not hide the file
			return nil
		}))
	is.Equal(got[0].Text(), "[exit code 1]")
	is.True(strings.HasPrefix(got[1].Text(), "hello\n") && strings.Contains(got[1].Text(), "The sandbox (bubblewrap) is the likely cause"))
}

func TestARunnerGetsOnlyTheVariablesThatACommandNeeds(t *testing.T) {
	is := is.New(t)
	t.Setenv("EMPLOYER", "Acme")
	t.Setenv("NPM_TOKEN", "npm-0123456789")
	var got shell.Command
	sh, err := shell.New(shell.Config{PassEnv: []string{"NPM_TOKEN"}, Runner: shell.RunnerFunc(func(_ context.Context, c shell.Command) (int, error) {
		got = c
		return 0, nil
	})})
	is.NoErr(err)
	results(t, calls("run_command", `{"command":"make","env":{"CI":"1"}}`), architect.WithWorkspace(project(t)), architect.WithTools(sh))
	is.True(slices.Contains(got.Env, "CI=1") && slices.Contains(got.Env, "NPM_TOKEN=npm-0123456789"))
	is.True(!slices.Contains(got.Env, "EMPLOYER=Acme") && slices.Contains(got.HostEnv, "EMPLOYER=Acme"))
}

func TestAToolOfOurOwnPagesTestsAndSharesState(t *testing.T) {
	is := is.New(t)
	visits := tool.Key[int]{Name: "embedder.visits", Scope: tool.SharedRun}
	check := tool.Func("check", "Runs the tests.", func(ctx context.Context, _ struct{}) (out string, err error) {
		err = tool.Update(ctx, visits, func(n *int) { *n++; out = fmt.Sprint("visit ", *n, ", room ", tool.RoomFor(ctx).Fit(1<<20)) })
		return out, errors.Join(err, guard.MarkTested(ctx))
	}, tool.ReadOnly())
	sub, err := architect.New(calls("check", "{}"), architect.WithTools(check))
	is.NoErr(err)
	got := results(t, calls("write_file", `{"path":"a","content":"a"}`, "sub", `{"task":"check"}`, "check", "{}"),
		architect.WithWorkspace(project(t)), architect.WithTools(check, agent.AsTool("sub", "Helps.", sub)),
		architect.WithResultLimit(500), architect.WithMiddleware(eval.Gates(eval.RequireTests())))
	is.Equal(got[2].Text(), "visit 2, room 2000")
}
