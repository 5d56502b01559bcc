package architect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scribe writes its request into a file of that name, and then repeats it.
func scribe(ctx context.Context, r *provider.Request) (*provider.Response, error) {
	name, usage := r.Messages[0].Text(), pt.Spend(provider.Usage{Input: 1000, Output: 10})
	if len(r.Messages) == 1 {
		return pt.Together(pt.Call("write_file", fmt.Sprintf(`{"path":%q,"content":%[1]q}`, name)), usage)(ctx, r)
	}
	return pt.Together(pt.Say(name), usage)(ctx, r)
}

func toolNames(r provider.Request) (names []string) {
	for _, spec := range r.Tools {
		names = append(names, spec.Name)
	}
	return names
}

func TestOneAgentRunsTwoHundredSessionsAtOnce(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	var arrived, group sync.WaitGroup
	arrived.Add(200)
	a, err := architect.New(provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		if len(r.Messages) == 1 {
			arrived.Done()
			arrived.Wait()
		}
		return scribe(ctx, r)
	}), architect.WithWorkspace(dir))
	is.NoErr(err)
	sessions, errs := make([]*architect.Session, 200), make([]error, 200)
	for i := range sessions {
		group.Go(func() { sessions[i], errs[i] = architect.Ask(t.Context(), a, fmt.Sprint("file", i)) })
	}
	group.Wait()
	is.NoErr(errors.Join(errs...))
	for i, s := range sessions {
		name := fmt.Sprint("file", i)
		written, err := os.ReadFile(filepath.Join(dir, name))
		is.NoErr(err)
		is.Equal([]string{s.Answer(), string(written)}, []string{name, name})
		is.Equal(s.FilesChanged(), []string{name})
		is.Equal(s.Spend()[0].Usage.Input, 2000)
	}
}

func TestTwoTenantsShareAnAgentAndNothingElse(t *testing.T) {
	is := is.New(t)
	type tenant struct {
		name  string
		ws    *workspace.Workspace
		model *pt.Provider // stands for a provider with the tenant's key
		pool  *cost.Pool
		errs  []error
	}
	type tenantKey struct{}
	a, err := architect.New(provider.Route(func(ctx context.Context, _ *provider.Request) (provider.Choice, error) {
		return provider.Choice{Provider: ctx.Value(tenantKey{}).(*tenant).model}, nil
	}), architect.WithWorkspacePerRun())
	is.NoErr(err)
	_, err = architect.Ask(t.Context(), a, "no checkout")
	is.True(err != nil)

	var group sync.WaitGroup
	var tenants []*tenant
	for name, usd := range map[string]float64{"rich": 100, "poor": 3.5} {
		ws, err := workspace.Open(t.TempDir())
		is.NoErr(err)
		defer ws.Close()
		who := &tenant{name, ws, pt.New(slices.Repeat([]pt.Reply{scribe}, 20)...), cost.NewPool(usd, cost.WithPrices(cost.Prices{"scripted": {Input: 1000}})), make([]error, 10)}
		tenants = append(tenants, who)
		ctx := hook.With(workspace.With(context.WithValue(t.Context(), tenantKey{}, who), ws), who.pool)
		for i := range who.errs {
			group.Go(func() { _, who.errs[i] = architect.Ask(ctx, a, fmt.Sprint(name, i)) })
		}
	}
	group.Wait()
	for _, who := range tenants {
		is.Equal(errors.Is(errors.Join(who.errs...), agent.ErrBudget), who.name == "poor")
		is.Equal(who.pool.Spent(), provider.USD(float64(len(who.model.Requests()))))
		entries, err := os.ReadDir(who.ws.Dir())
		is.NoErr(err)
		for _, entry := range entries {
			is.True(strings.HasPrefix(entry.Name(), who.name))
		}
		for _, request := range who.model.Requests() {
			is.True(strings.HasPrefix(request.Messages[0].Text(), who.name))
			is.True(!strings.Contains(request.System, map[string]string{"rich": "poor", "poor": "rich"}[who.name]))
		}
	}
}

func TestLeavingAStreamCancelsTheRunAtAnyEvent(t *testing.T) {
	is := is.New(t)
	wait := tool.Func("wait", "", func(ctx context.Context, _ struct{}) (string, error) { <-ctx.Done(); return "", ctx.Err() }, tool.ReadOnly())
	for _, leaveAt := range []hook.Kind{hook.SessionStart, hook.PreLLMCall, hook.Text, hook.PreToolUse, hook.ToolStart} {
		a, err := architect.New(pt.New(pt.Together(pt.Say("let me see"), pt.Call("wait", ""), pt.Call("wait", ""))), architect.WithTools(wait))
		is.NoErr(err)
		session := agent.NewSession()
		session.Say("go")
		for event, err := range architect.Stream(t.Context(), a, session) {
			is.NoErr(err)
			if event.Kind == leaveAt {
				break
			}
		}
		goleak.VerifyNone(t, goleak.IgnoreTopFunction("testing.(*T).Run"))
		is.NoErr(agent.Chain(agent.Func(func(context.Context, *agent.Session) error { return nil })).Run(t.Context(), session)) // released
	}
}

func TestACancelledStreamEndsWithItsError(t *testing.T) {
	is := is.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a, err := architect.New(pt.New(pt.Call("any", "")))
	is.NoErr(err)
	session := agent.NewSession()
	session.Say("go")
	var last hook.Kind
	for event, streamErr := range architect.Stream(ctx, a, session) {
		if err = streamErr; err == nil {
			last = event.Kind
		}
		if event.Kind == hook.PostLLMCall {
			cancel()
		}
	}
	is.True(errors.Is(err, context.Canceled))
	is.Equal(last, hook.SessionEnd)
}

func TestASessionIsRealOrADryRunForGood(t *testing.T) {
	is := is.New(t)
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	ctx, model := workspace.With(t.Context(), ws), pt.New(slices.Repeat([]pt.Reply{pt.Say("ok")}, 4)...)
	wet, err := architect.New(model, architect.WithWorkspacePerRun())
	is.NoErr(err)
	dry, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithDryRun())
	is.NoErr(err)
	for _, pair := range [][2]architect.Agent{{wet, dry}, {agent.Chain(dry), wet}} {
		session, err := architect.Ask(ctx, pair[0], "begin")
		is.NoErr(err)
		session.Say("go on")
		is.True(errors.Is(pair[1].Run(ctx, session), agent.ErrWorkspace))
		is.NoErr(pair[0].Run(ctx, session))
	}
}

func TestPagesFitTheResultLimitAndTheWindow(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	is.NoErr(os.WriteFile(filepath.Join(dir, "big"), []byte(strings.Repeat(strings.Repeat("word ", 40)+"\n", 4000)), 0o644))
	a, err := architect.New(pt.New(pt.Call("read_file", `{"path":"big"}`), pt.Call("read_file", `{"path":"big","limit":2000}`), pt.Say("ok")),
		architect.WithWorkspace(dir), architect.WithResultLimit(1000), architect.WithCompaction(compact.WithLimit(20_000)))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "read")
	is.NoErr(err)
	usual, asked := session.View()[2].Parts[0].Result.Text(), session.View()[4].Parts[0].Result.Text()
	is.True(len(usual) < 4500 && strings.Contains(usual, "offset"))
	is.True(len(asked) > 10_000 && len(asked) < 15_000)
}

func TestProfilesDecideTheTools(t *testing.T) {
	is := is.New(t)
	offered := func(options ...architect.Option) []string {
		p := pt.New(pt.Say("ok"))
		a, err := architect.New(p, options...)
		is.NoErr(err)
		_, err = architect.Ask(t.Context(), a, "go")
		is.NoErr(err)
		return toolNames(p.Requests()[0])
	}
	inFolder := architect.WithWorkspace(t.TempDir())
	is.Equal(len(offered()), 0)
	is.True(slices.Contains(offered(inFolder), "apply_patch"))
	is.Equal(offered(inFolder, architect.WithProfile(agent.Review())), []string{"read_file", "list_files", "find_files", "grep", "search_code", "git_changes"})
	is.Equal(offered(inFolder, architect.WithProfile(agent.Profile{Tools: []string{"grep"}})), []string{"grep"})
}

func TestNewRefusesWhatCouldNotRun(t *testing.T) {
	is := is.New(t)
	clash := tool.Func("grep", "", func(context.Context, struct{}) (string, error) { return "", nil })
	for _, options := range [][]architect.Option{
		{architect.WithWorkspace(filepath.Join(t.TempDir(), "missing"))},
		{architect.WithTools(clash, clash)},
		{architect.WithHooks(hook.On("tool_reslut", func(context.Context, *hook.Event) error { return nil }))},
		{architect.WithWorkspace(t.TempDir()), architect.WithProfile(agent.Profile{Tools: []string{"read_fiel"}})},
		{architect.WithoutTools("giveup")},
		{architect.WithDryRun()}, {architect.WithWorkspace("")}, {architect.WithTools(nil)}, {architect.WithMiddleware(nil)},
		{architect.WithGuardrails(guard.Mode("confirm"))}, {architect.WithGuardrails(guard.Protect("[a"))},
	} {
		_, err := architect.New(pt.New(), options...)
		is.True(err != nil)
	}
}
