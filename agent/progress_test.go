package agent_test

import (
	"context"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const splitKey = "sk-0123456789abcdefghij"

// collect returns a context that knows splitKey, and the text of each call's events of one kind.
func collect(t *testing.T, kind hook.Kind) (context.Context, map[string]string) {
	heard, secrets := map[string]string{}, &redact.Masker{}
	secrets.AddKey(splitKey)
	return hook.With(redact.With(t.Context(), secrets), hook.On(kind, func(_ context.Context, e *hook.Event) error {
		heard[e.Call.ID] += e.Text
		return nil
	})), heard
}

func TestAToolReportsProgressUntilItReturns(t *testing.T) {
	is := is.New(t)
	ctx, heard := collect(t, hook.ToolProgress)
	var kept context.Context
	slow := tool.Func("slow", "Works.", func(ctx context.Context, _ struct{}) (string, error) {
		kept = ctx
		tool.Report(ctx, "using "+splitKey[:9])
		tool.Report(ctx, splitKey[9:]+" as sk")
		return "done", nil
	}, tool.ReadOnly())
	result, err := agent.Call(ctx, slow, tool.Call{ID: "c1"})
	is.NoErr(err)
	is.Equal(result.Text(), "done")
	tool.Report(kept, "late")
	is.True(strings.HasPrefix(heard["c1"], "using ") && strings.HasSuffix(heard["c1"], " as sk"))
	is.True(!strings.Contains(heard["c1"], splitKey))
}

func TestArgumentsStreamByCall(t *testing.T) {
	is := is.New(t)
	ctx, heard := collect(t, hook.ToolArguments)
	model := provider.Func(func(_ context.Context, r *provider.Request) (*provider.Response, error) {
		for _, piece := range [][2]string{{"a", `{"x":"s`}, {"b", `{}`}, {"a", `"}`}} {
			r.Report(provider.Progress{Kind: provider.ArgumentsDelta, CallID: piece[0], CallName: "t", Text: piece[1]})
		}
		return &provider.Response{}, nil
	})
	_, err := agent.Generate(ctx, model, &provider.Request{})
	is.NoErr(err)
	is.Equal(heard, map[string]string{"a": `{"x":"s"}`, "b": `{}`})
}
