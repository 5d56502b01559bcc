package architect_test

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
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func ask(t *testing.T, p architect.Provider, options ...architect.Option) (*architect.Session, error) {
	a, err := architect.New(p, options...)
	is.New(t).NoErr(err)
	return architect.Ask(t.Context(), a, "go")
}

func TestAPathIsProtectedInEitherForm(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	file := filepath.Join(dir, "s.txt")
	is.NoErr(os.WriteFile(file, []byte("hush"), 0o644))
	for _, name := range []string{"s.txt", file, filepath.Join(dir, "*.txt")} {
		ways := [][]architect.Option{{architect.WithWorkspace(dir), architect.WithGuardrails(guard.Sensitive(name))}}
		if !strings.Contains(name, "*") {
			ways = append(ways, []architect.Option{architect.WithWorkspace(dir, workspace.WithPrivatePaths(name))})
		}
		for _, options := range ways {
			session, err := ask(t, pt.New(pt.Together(pt.Call("read_file", `{"path":"s.txt"}`), pt.Call("grep", `{"text":"hu"}`),
				pt.Call("write_file", `{"path":"s.txt","content":"x","mode":"append"}`)), pt.Say("ok")), options...)
			is.NoErr(err)
			is.Equal(len(session.FilesChanged()), 0)
			for _, message := range session.Messages()[2:5] {
				is.True(!strings.Contains(message.Parts[0].Result.Text(), "hush"))
			}
		}
	}
}

func TestAnApproverIsAskedAboutChangesUnlessAModeSaysOtherwise(t *testing.T) {
	is, edits := is.New(t), 0
	refuse := architect.WithApprover(func(context.Context, guard.Action, guard.Verdict) error { return errors.New("no") })
	count := architect.WithHooks(hook.On(hook.PostEdit, func(context.Context, *hook.Event) error { edits++; return nil }))
	for changes, guardrails := range [][]architect.Guardrail{nil, {guard.Yolo}} {
		model := pt.New(pt.Call("list_files", ""), pt.Call("write_file", `{"path":"a","content":"a"}`), pt.Say("ok"))
		session, err := ask(t, model, architect.WithWorkspace(t.TempDir()), refuse, count, architect.WithGuardrails(guardrails...))
		is.NoErr(err)
		is.Equal([]int{len(session.FilesChanged()), edits}, []int{changes, changes})
	}
}

func TestAProfileOfYourOwnKeepsTheStepLimit(t *testing.T) {
	endless := provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		return pt.Call("any", fmt.Sprintf(`{"n":%d}`, len(r.Messages)))(ctx, r)
	})
	_, err := ask(t, endless, architect.WithProfile(agent.Profile{Prompt: "Be nice."}))
	is.New(t).True(errors.Is(err, agent.ErrMaxSteps))
}

func TestRetriesDoNotMultiply(t *testing.T) {
	is := is.New(t)
	down := pt.New(slices.Repeat([]pt.Reply{pt.Fail(&provider.Error{Fault: provider.ErrUnavailable})}, 20)...)
	retrying := provider.Retry(down, 2, provider.WithBackoff(1, 1))
	_, err := ask(t, provider.Failover(retrying, retrying))
	is.True(errors.Is(err, provider.ErrUnavailable))
	is.Equal(len(down.Requests()), 6)
}

func TestAProviderThatDoesNotStreamStillGivesTextEvents(t *testing.T) {
	is, heard := is.New(t), ""
	quiet := provider.Func(func(context.Context, *provider.Request) (*provider.Response, error) {
		return &provider.Response{Message: provider.Message{Parts: []tool.Part{{Text: "at once"}}}}, nil
	})
	_, err := ask(t, quiet, architect.WithHooks(hook.On(hook.Text, func(_ context.Context, e *hook.Event) error { heard += e.Text; return nil })))
	is.NoErr(err)
	is.Equal(heard, "at once")
}

func TestATypedRunPausesAndResumes(t *testing.T) {
	is := is.New(t)
	pay := tool.Func("pay", "", func(context.Context, struct{}) (string, error) { return "paid", nil }, tool.Confirm("it pays"))
	a, err := architect.New(pt.New(pt.Call("pay", ""), pt.Say("[7]")), architect.WithTools(pay))
	is.NoErr(err)
	session := agent.NewSession()
	session.Say("go")
	_, err = architect.RunFor[[]int](t.Context(), a, session)
	is.True(errors.Is(err, agent.ErrPaused))
	is.NoErr(session.Approve(session.Paused().ID))
	answer, err := architect.RunFor[[]int](t.Context(), a, session)
	is.NoErr(err)
	is.Equal(answer, []int{7})
}
