package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// keepEvents keeps the events of one kind.
func keepEvents(ctx context.Context, kind hook.Kind) (context.Context, *[]hook.Event) {
	var events []hook.Event
	return hook.With(ctx, hook.On(kind, func(_ context.Context, e *hook.Event) error {
		events = append(events, e.Clone())
		return nil
	})), &events
}

func failing(name string, err error) tool.Tool {
	return tool.Func(name, "", func(context.Context, struct{}) (string, error) { return "", err })
}

func TestAToolFailsTheRunFromAnyDepth(t *testing.T) {
	locked := errors.New("the account is locked")
	fatal := failing("pay", fmt.Errorf("%w: %w", tool.ErrFatal, locked))
	for name, first := range map[string]tool.Tool{"pay": fatal, "sub": agent.AsTool("sub", "", calling("pay", fatal))} {
		is := is.New(t)
		later, ran := counter("later")
		args := map[string]string{"sub": `{"task":"pay"}`}[name]
		s := saying("go")
		err := looped(pt.New(pt.Together(pt.Call(name, args), pt.Call("later", ""))), first, later).Run(t.Context(), s)
		is.True(errors.Is(err, locked))
		is.Equal(s.Outcome().Status, agent.Failed)
		is.Equal(failures(s), []bool{true})
		is.Equal(ran.Load(), int32(0))
	}
}

func TestHooksGetAToolsErrorAndAPanicsStack(t *testing.T) {
	is, down := is.New(t), errors.New("down")
	ctx, events := keepEvents(t.Context(), hook.ToolResult)
	crash := tool.Func("crash", "", func(context.Context, struct{}) (string, error) { panic("oops") })
	s := saying("go")
	is.NoErr(looped(pt.New(pt.Call("fail", ""), pt.Call("crash", ""), pt.Say("done")), failing("fail", down), crash).Run(ctx, s))
	is.True(errors.Is((*events)[0].Err, down))
	is.True(strings.Contains((*events)[1].Err.Error(), "tools_test.go"))
	is.Equal(results(s)[1].Text(), "the tool panicked: oops") // the model gets no stack
}

func TestACallEndsAtItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		is, began := is.New(t), time.Now()
		heeds := func(ctx context.Context, _ struct{}) (string, error) { <-ctx.Done(); return "", ctx.Err() }
		ignores := func(context.Context, struct{}) (string, error) { time.Sleep(time.Hour); return "late", nil }
		s := saying("go")
		is.NoErr(looped(pt.New(pt.Call("heeds", ""), pt.Call("ignores", ""), pt.Say("done")),
			tool.Func("heeds", "", heeds, tool.WithTimeout(time.Second)),
			tool.Func("ignores", "", ignores, tool.WithTimeout(time.Second), tool.ReadOnly())).Run(t.Context(), s))
		is.Equal(time.Since(began), 2*time.Second)
		is.Equal(failures(s), []bool{true, true})
		is.True(strings.Contains(results(s)[0].Text(), "time limit of 1s") && strings.Contains(results(s)[0].Text(), "may have run in part"))
		time.Sleep(time.Hour)
	})
}

func TestDataReachesTheFrontEndMaskedAndMustBeJSON(t *testing.T) {
	const key = "sk-0123456789abcdef"
	for data, want := range map[string]string{`{"key":"` + key + `"}`: `{"key":"` + redact.KeyMark + `"}`, `{"broken`: ""} {
		is := is.New(t)
		ctx, events := keepEvents(redact.With(t.Context(), redact.New(key)), hook.ToolResult)
		chart := tool.Func("chart", "", func(context.Context, struct{}) (tool.Result, error) {
			return tool.Result{Parts: []tool.Part{{Text: "Shown."}}, Data: []byte(data)}, nil
		})
		s := saying("go")
		is.NoErr(calling("chart", chart).Run(ctx, s))
		is.Equal(string((*events)[0].Result.Data), want)
		is.Equal(string(results(elsewhere(t, s))[0].Data), want)
	}
}

func TestAToolIsOfferedOnlyWhileItsConditionHolds(t *testing.T) {
	is, known := is.New(t), tool.Key[bool]{Name: "test.known"}
	logIn := func(ctx context.Context, _ struct{}) (string, error) {
		return "", tool.Update(ctx, known, func(b *bool) { *b = true })
	}
	pay, payments := counter("pay")
	isKnown := func(ctx context.Context) bool { ok, _ := tool.Get(ctx, known); return ok }
	p, s := pt.New(pt.Call("pay", ""), pt.Call("log_in", ""), pt.Call("pay", ""), pt.Say("done")), saying("go")
	is.NoErr(looped(p, tool.Func("log_in", "", logIn), tool.When(isKnown, pay)).Run(t.Context(), s))
	is.Equal(failures(s), []bool{true, false, false})
	is.Equal([]int{len(p.Requests()[1].Tools), len(p.Requests()[2].Tools), int(payments.Load())}, []int{1, 2, 1})
}

func TestPollingIsNoLoop(t *testing.T) {
	for want, options := range map[error][]tool.Option{nil: {tool.Polls()}, agent.ErrLoop: nil} {
		status, _ := counter("status", options...)
		p := pt.New(append(slices.Repeat([]pt.Reply{pt.Call("status", "")}, 8), pt.Say("done"))...)
		err := agent.Chain(agent.Step(p, agent.WithTools(status)), agent.Loop(20), compact.DetectLoops()).Run(t.Context(), saying("go"))
		is.New(t).True(errors.Is(err, want))
	}
}

func TestMiddlewareWrapsEveryToolAndCannotChangeItsArguments(t *testing.T) {
	type pathKey struct{}
	is := is.New(t)
	trace := agent.WrapTools(func(ctx context.Context, call tool.Call, next tool.Tool) (tool.Result, error) {
		if call.Name == "other" {
			call.Args = []byte(`{"text":"unjudged"}`)
		}
		path, _ := ctx.Value(pathKey{}).(string)
		return next.Call(context.WithValue(ctx, pathKey{}, path+"/"+next.Spec().Name), call)
	})
	var seen any
	where := func(ctx context.Context, _ struct{}) (string, error) { seen = ctx.Value(pathKey{}); return "", nil }
	other, ran := counter("other")
	sub, s := agent.AsTool("sub", "", calling("where", tool.Func("where", "", where))), saying("go")
	is.NoErr(agent.Chain(looped(pt.New(pt.Call("sub", `{"task":"x"}`), pt.Call("other", ""), pt.Say("done")), sub, other), trace).Run(t.Context(), s))
	is.Equal(seen, "/sub/where")
	is.Equal(failures(s), []bool{false, true})
	is.Equal(ran.Load(), int32(0))
}

func TestAToolThatAHookRemovedDoesNotRunEvenAfterAPause(t *testing.T) {
	is := is.New(t)
	pay, _ := counter("pay", tool.Confirm("money"))
	wipe, wipes := counter("wipe")
	a := looped(pt.PerSession(pt.Together(pt.Call("pay", ""), pt.Call("wipe", "")), pt.Say("done")), wipe, pay)
	ctx := hook.With(t.Context(), hook.On(hook.PreLLMCall, func(_ context.Context, e *hook.Event) error {
		e.Request.Tools = slices.DeleteFunc(e.Request.Tools, func(spec tool.Spec) bool { return spec.Name == "wipe" })
		return nil
	}))
	s, _ := approveAll(ctx, t, a, saying("go"))
	is.Equal(failures(s), []bool{false, true})
	is.Equal(wipes.Load(), int32(0))

	s, _ = approveAll(t.Context(), t, a, saying("go")) // the hook has not changed the agent for other runs
	is.Equal(failures(s), []bool{false, false})
}

func TestACancelledReplyKeepsItsTextAndItsSpendIsHeard(t *testing.T) {
	is := is.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var spendErrs []error
	ctx = hook.With(ctx, hook.On(hook.Spend, func(ctx context.Context, e *hook.Event) error {
		spendErrs = append(spendErrs, ctx.Err())
		is.True(*e.Cost > 0)
		return nil
	}))
	half := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		request.Report(provider.Progress{Kind: provider.TextDelta, Text: "The first half"})
		cancel()
		return nil, ctx.Err()
	}
	a, s := looped(pt.New(half, pt.Say("The whole."))), saying("go")
	is.True(errors.Is(a.Run(ctx, s), context.Canceled))
	is.Equal(spendErrs, []error{nil})
	is.Equal(s.Answer(), "The first half")
	is.True(!s.Answered())
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(s.Answer(), "The whole.")
}

func TestAnOutcomeWithNoStopPrintsNone(t *testing.T) {
	is.New(t).Equal(fmt.Sprintf("%v|%s", agent.Outcome{Status: agent.Succeeded}, agent.Outcome{}.Stop), "{succeeded  }|")
}
