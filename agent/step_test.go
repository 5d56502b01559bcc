package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestFaultsGoBackToTheModel(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	fails := tool.Func("fails", "", func(context.Context, struct{}) (string, error) { return "", errors.New("disk on fire") })
	panics := tool.Func("panics", "", func(context.Context, struct{}) (string, error) { panic("oh no") })
	p := pt.New(pt.Together(
		pt.Call("nope", "{}"), pt.Call("act", `{"text":1}`), pt.Call("act", `{"text":"cu`), pt.Call("act", `[1]`),
		pt.Call("fails", ""), pt.Call("panics", "null"), pt.Call("act", `{"text":"x"}`),
	), pt.Say("done"))
	s := saying("go")
	is.NoErr(looped(p, act, fails, panics).Run(t.Context(), s))
	is.Equal(failures(s), []bool{true, true, true, true, true, true, false})
	for i, want := range []string{"act, fails, panics", "text", `{"text":"cu`, "JSON object", "disk on fire", "oh no", "ran x"} {
		is.True(strings.Contains(results(s)[i].Text(), want))
	}
	is.Equal(calls.Load(), int32(1))
	is.Equal(s.Steps(), 2)
}

func TestMissingAndRepeatedIDsBecomeUnique(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	turns := 0
	p := provider.Func(func(context.Context, *provider.Request) (*provider.Response, error) {
		parts := []tool.Part{{Text: " \n"}, {Call: &tool.Call{Name: "act"}}, {Call: &tool.Call{ID: "k", Name: "act"}}, {Call: &tool.Call{ID: "k", Name: "act"}}}
		if turns++; turns == 3 {
			parts = []tool.Part{{Text: "done"}}
		}
		return &provider.Response{Message: provider.Message{Parts: parts}}, nil
	})
	s := saying("go")
	is.NoErr(looped(p, act).Run(t.Context(), s))
	is.Equal(calls.Load(), int32(6))
	s.Say("again")
	is.NoErr(looped(pt.New(pt.Say("the history is valid"))).Run(t.Context(), s))
}

func TestACutReplyIsNeverAnAnswerAndItsCallsNeverRun(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	a := looped(pt.New(partial(pt.Call("act", "{}")), partial(pt.Say("half")), pt.Say("whole")), act)
	s := saying("go")
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrMaxTokens))
	is.Equal(calls.Load(), int32(0))
	is.True(!s.Answered())
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(s.Answer(), "whole")
}

func TestEmptyRepliesAreRetriedAndThenFail(t *testing.T) {
	is := is.New(t)
	is.NoErr(looped(pt.New(pt.Say(" "), pt.Say(""), pt.Say("there"))).Run(t.Context(), saying("go")))
	err := looped(pt.New(pt.Say(""), pt.Say(""), pt.Say(""), pt.Say("too late"))).Run(t.Context(), saying("go"))
	is.True(errors.Is(err, provider.ErrRefused))
}

func TestTheStepLimitHoldsAcrossResumesAndResetsOnARequest(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	p := pt.New(pt.Call("act", "{}"), pt.Call("act", "{}"), pt.Together(pt.Say("so far"), pt.Call("act", "{}")), pt.Say("fresh"))
	a := agent.Chain(agent.Step(p, agent.WithTools(act)), agent.Loop(2))
	s := saying("go")
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrMaxSteps))
	is.True(p.Requests()[2].ToolsOff)
	is.Equal(s.Answer(), "so far")
	is.Equal(calls.Load(), int32(2)) // a call made with tools off does not run

	s = elsewhere(t, s)
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrMaxSteps)) // the last call's reply is no success
	is.Equal(len(p.Requests()), 3)
	s.Say("carry on")
	is.NoErr(a.Run(t.Context(), s))
}

func TestReadsRunFourAtATimeAndChangesInOrder(t *testing.T) {
	is := is.New(t)
	var running, most atomic.Int32
	var firstFour sync.WaitGroup
	firstFour.Add(4)
	var arrivals atomic.Int32
	read := tool.Func("read", "", func(_ context.Context, in note) (string, error) {
		now := running.Add(1)
		defer running.Add(-1)
		if now > 4 {
			most.Store(now)
		}
		if arrivals.Add(1) <= 4 {
			firstFour.Done()
			firstFour.Wait()
		}
		return in.Text, nil
	}, tool.ReadOnly())
	write := tool.Func("write", "", func(context.Context, struct{}) (string, error) {
		return fmt.Sprint("alone after ", arrivals.Load(), " ", running.Load() == 0), nil
	})
	var turn []pt.Reply
	for i := range 6 {
		turn = append(turn, pt.Call("read", fmt.Sprintf(`{"text":"%d"}`, i)))
	}
	s := saying("go")
	p := pt.New(pt.Together(append(turn, pt.Call("write", ""), pt.Call("read", `{"text":"last"}`))...), pt.Say("done"))
	is.NoErr(looped(p, read, write).Run(t.Context(), s))
	var got []string
	for _, result := range results(s) {
		got = append(got, result.Text())
	}
	is.Equal(got, []string{"0", "1", "2", "3", "4", "5", "alone after 6 true", "last"})
	is.Equal(most.Load(), int32(0))
}

func TestEventsComeOnceAndInOrderThroughNestedChains(t *testing.T) {
	is := is.New(t)
	act, _ := counter("act")
	outer, inner := &eventLog{}, &eventLog{}
	core := looped(pt.New(pt.Call("act", "{}"), pt.Say("done")), act)
	a := agent.Chain(agent.Func(func(ctx context.Context, s *agent.Session) error { return core.Run(hook.With(ctx, inner), s) }))
	is.NoErr(a.Run(hook.With(t.Context(), outer), saying("go")))
	want := []hook.Kind{
		hook.SessionStart, hook.UserMessage, hook.PreLLMCall, hook.PostLLMCall, hook.PreToolUse, hook.ToolStart, hook.PostToolUse, hook.ToolResult,
		hook.PreLLMCall, hook.PostLLMCall, hook.AgentComplete, hook.SessionEnd,
	}
	is.Equal(outer.kinds, want)
	is.Equal(inner.kinds, want)
}

func TestAHookVetoesOrEditsOneModelCall(t *testing.T) {
	is := is.New(t)
	p := pt.New(pt.Say("done"))
	s := saying("go")
	veto := hook.On(hook.PreLLMCall, func(context.Context, *hook.Event) error { return errors.New("not today") })
	is.True(errors.Is(looped(p).Run(hook.With(t.Context(), veto), s), agent.ErrBlocked))
	is.Equal(len(p.Requests()), 0)

	edit := hook.On(hook.PreLLMCall, func(_ context.Context, e *hook.Event) error {
		e.Request.MaxTokens, e.Notes = 7, append(e.Notes, "psst")
		return nil
	})
	is.NoErr(looped(p).Run(hook.With(t.Context(), edit), s))
	is.Equal(p.Requests()[0].MaxTokens, 7)
	is.Equal(p.Requests()[0].Messages[1].Text(), "psst")
	is.Equal(len(s.Messages()), 2) // the note went with that request only
}

func TestSteeringWaitsForResultsAndKeepsTheCount(t *testing.T) {
	is := is.New(t)
	s := saying("go")
	var second error
	var a agent.Agent
	act := tool.Func("act", "", func(context.Context, struct{}) (string, error) {
		var other sync.WaitGroup
		other.Go(func() {
			s.Say("use tabs")
			second = a.Run(t.Context(), s)
		})
		other.Wait()
		return "ok", nil
	})
	late := func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		s.Say("and a test")
		return pt.Say("done")(ctx, r)
	}
	p := pt.New(pt.Together(pt.Call("act", ""), pt.Call("nope", "")), late, pt.Say("with a test"))
	a = looped(p, act)
	is.NoErr(a.Run(t.Context(), s))
	is.True(errors.Is(second, agent.ErrBusy))
	is.Equal(p.Requests()[1].Messages[4].Text(), "use tabs")
	is.Equal(s.Answer(), "with a test")
	is.Equal(s.Steps(), 3)
}

func TestSpendCountsMissingUsageAndFailedAttempts(t *testing.T) {
	is := is.New(t)
	cut := func(_ context.Context, r *provider.Request) (*provider.Response, error) {
		r.Report(provider.Progress{Kind: provider.TextDelta, Text: strings.Repeat("x", 400)})
		return nil, &provider.Error{Fault: provider.ErrUnavailable}
	}
	p := provider.Retry(pt.New(cut, pt.Together(pt.Say("done"), pt.Spend(provider.Usage{Input: 1000, Output: 5}))), 1, provider.WithBackoff(1, 1))
	s := saying(strings.Repeat("word ", 80))
	is.NoErr(looped(p).Run(t.Context(), s))
	is.Equal(s.Spend(), []agent.Spend{{
		Source: provider.SourceAgent, Model: provider.Model{Provider: "test", Name: "scripted"},
		Usage: provider.Usage{Input: 1108, Output: 106, Estimated: true}, Day: s.Spend()[0].Day,
	}})
	is.True(s.Tokens() > 1000) // the next request is sized from the provider's count
}

func TestAnAgentFromScratchGetsTheSamePaths(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	p := pt.New(pt.Call("act", "{}"))
	scratch := agent.Chain(agent.Func(func(ctx context.Context, s *agent.Session) error {
		response, err := agent.Generate(ctx, p, &provider.Request{Messages: s.View()})
		is.NoErr(err)
		is.NoErr(s.Append(response.Message))
		is.True(s.Append(provider.UserText("too early")) != nil)
		result, err := agent.Call(ctx, act, s.OpenCalls()[0])
		is.NoErr(err)
		answer := provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: &result}}}
		is.NoErr(s.Append(answer))
		is.True(s.Append(answer) != nil) // no call is open now
		return nil
	}))
	veto := hook.On(hook.PreToolUse, func(context.Context, *hook.Event) error { panic("broken hook") })
	s := saying("go")
	is.NoErr(scratch.Run(hook.With(t.Context(), veto), s))
	is.Equal(failures(s), []bool{true})
	is.Equal(calls.Load(), int32(0))
	is.Equal(len(s.Spend()), 1)
}

func TestAnImageThatTheModelRefusesDoesNotEndTheSession(t *testing.T) {
	is := is.New(t)
	picture := tool.Image{MediaType: "image/png", Data: []byte("png")}
	look := tool.Func("look", "", func(context.Context, struct{}) (tool.Result, error) {
		return tool.Result{Parts: []tool.Part{{Image: &picture}}}, nil
	})
	refuse := pt.Fail(&provider.Error{Fault: provider.ErrRequest, Message: "This model does not support Image input"})
	p := pt.New(pt.Call("look", ""), refuse, pt.Call("look", ""), pt.Say("I cannot see it"), refuse)
	s := saying("go")
	is.NoErr(looped(p, look).Run(t.Context(), s))
	is.True(strings.Contains(p.Requests()[3].Messages[4].Parts[0].Result.Text(), "left out"))
	is.Equal(results(s)[0].Parts[0].Image, &picture) // the history keeps it

	s.Say("and this one?", picture)
	is.True(errors.Is(looped(p, look).Run(t.Context(), s), provider.ErrRequest))
	is.Equal(p.Requests()[4].Messages[6].Parts[1].Image, &picture) // the user's own is never dropped
}

func TestAProvidersPanicEndsTheCallAndTheRunInOrder(t *testing.T) {
	is, events := is.New(t), &eventLog{}
	p := provider.Func(func(context.Context, *provider.Request) (*provider.Response, error) { panic("oh no") })
	is.True(strings.Contains(looped(p).Run(hook.With(t.Context(), events), saying("go")).Error(), "oh no"))
	is.Equal(events.kinds, []hook.Kind{hook.SessionStart, hook.UserMessage, hook.PreLLMCall, hook.PostLLMCall, hook.OnError, hook.SessionEnd})
}
