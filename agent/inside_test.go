package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// approveAll runs a session to its end. After each pause it goes on from the store, as another process would.
func approveAll(ctx context.Context, t *testing.T, a agent.Agent, s *agent.Session) (_ *agent.Session, pauses int) {
	t.Helper()
	is, sessions := is.New(t), store.Files(t.TempDir())
	for ; pauses < 10; pauses++ {
		err := a.Run(agent.ContextWithStore(ctx, sessions), s)
		if !errors.Is(err, agent.ErrPaused) {
			is.NoErr(err)
			return s, pauses
		}
		loaded, err := sessions.Load(ctx, s.ID())
		is.NoErr(err)
		if s.Workspace() == "" { // or loading adds to the journal's values
			is.Equal(encode(t, loaded), encode(t, s))
		}
		s = loaded
		for _, waiting := range s.Paused().Waiting {
			is.NoErr(s.Approve(waiting.ID))
		}
	}
	t.Fatal("it pauses for ever")
	return nil, 0
}

func encode(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	is.New(t).NoErr(err)
	return string(data)
}

func calling(name string, tools ...tool.Tool) agent.Agent {
	return looped(pt.PerSession(pt.Call(name, "{}"), pt.Say("done")), tools...)
}

func TestAPauseInsideAToolReachesTheTopAndNothingRunsTwice(t *testing.T) {
	ask := func(ctx context.Context, sub agent.Agent, task string) (string, error) {
		s := saying(task)
		err := sub.Run(ctx, s)
		return s.Answer(), err
	}
	var clock atomic.Int32
	for name, c := range map[string]struct {
		run            func(context.Context, agent.Agent) (string, error)
		agents, pauses int
		result         string
	}{
		"a new session": {func(ctx context.Context, sub agent.Agent) (string, error) { return ask(ctx, sub, "refund") }, 1, 1, "first"},
		"a child": {func(ctx context.Context, sub agent.Agent) (string, error) {
			child := agent.Current(ctx).Child("refund", func() *agent.Session { return saying("refund") })
			err := sub.Run(ctx, child)
			return child.Answer(), err
		}, 1, 1, "first"},
		"a child that is told its task each time": {func(ctx context.Context, sub agent.Agent) (string, error) {
			child := agent.Current(ctx).Child("refund", agent.NewSession)
			child.Say("refund")
			err := sub.Run(ctx, child)
			return child.Answer(), err
		}, 1, 1, "first"},
		"a conversation with a child": {func(ctx context.Context, sub agent.Agent) (said string, err error) {
			child := agent.Current(ctx).Child("refund", agent.NewSession)
			for range 2 {
				child.Say("refund " + said)
				if err := sub.Run(ctx, child); err != nil {
					return "", err
				}
				said += child.Answer()
			}
			return said, nil
		}, 2, 2, "firstsecond"},
		"the error made into text": {func(ctx context.Context, sub agent.Agent) (string, error) {
			answer, err := ask(ctx, sub, "refund")
			return fmt.Sprint(answer, " ", err), nil
		}, 1, 1, "first <nil>"},
		"a task that quotes the time": {func(ctx context.Context, sub agent.Agent) (string, error) {
			return ask(ctx, sub, fmt.Sprint("refund at ", clock.Add(1)))
		}, 1, 1, "first"},
		"the same task twice": {func(ctx context.Context, sub agent.Agent) (string, error) {
			if _, err := ask(ctx, sub, "refund"); err != nil {
				return "", err
			}
			return ask(ctx, sub, "refund")
		}, 2, 2, "first"},
		"several at once": {func(ctx context.Context, sub agent.Agent) (string, error) {
			var group sync.WaitGroup
			errs := make([]error, 3)
			for i := range errs {
				group.Go(func() { _, errs[i] = ask(ctx, sub, fmt.Sprint("refund ", i)) })
			}
			group.Wait()
			return "all", errors.Join(errs...)
		}, 3, 1, "all"},
		"a call of a sub-agent's tool": {func(ctx context.Context, sub agent.Agent) (string, error) {
			result, err := agent.Call(ctx, agent.AsTool("sub", "", sub), tool.Call{Args: []byte(`{"task":"refund"}`)})
			return result.Text(), err
		}, 1, 1, "first"},
		"two levels": {func(ctx context.Context, sub agent.Agent) (string, error) {
			inner := tool.Func("inner", "", func(ctx context.Context, _ struct{}) (string, error) { return ask(ctx, sub, "refund") })
			return ask(ctx, calling("inner", inner), "go")
		}, 1, 1, "done"},
	} {
		for _, options := range [][]tool.Option{nil, {tool.ReadOnly()}} {
			t.Run(name, func(t *testing.T) {
				is := is.New(t)
				lookUp, lookups := counter("look_up")
				refund, refunds := counter("refund", tool.Confirm("money"))
				look, pay := pt.Call("look_up", ""), pt.Call("refund", "")
				sub := looped(pt.PerSession(look, pay, pt.Say("first"), look, pay, pt.Say("second")), lookUp, refund)
				outer := tool.Func("handle", "", func(ctx context.Context, _ struct{}) (string, error) { return c.run(ctx, sub) }, options...)

				s, pauses := approveAll(t.Context(), t, calling("handle", outer), saying("go"))
				is.Equal([]int{int(lookups.Load()), int(refunds.Load()), pauses}, []int{c.agents, c.agents, c.pauses})
				is.Equal(results(s)[0].Text(), c.result)
				is.Equal(s.Paused(), nil)
				is.True(!strings.Contains(encode(t, s), "agent.call:")) // nothing of the call is left
			})
		}
	}
}

func TestACallInsideAToolPausesAndTheOnesBeforeItAreNotRepeated(t *testing.T) {
	is := is.New(t)
	reserve, reservations := counter("reserve")
	pay, payments := counter("pay", tool.Confirm("money"))
	emails := 0
	buy := tool.Func("buy", "", func(ctx context.Context, _ struct{}) (string, error) {
		sent, err := agent.Once(ctx, "email", func() (int, error) { emails++; return emails, nil })
		for _, step := range []tool.Tool{reserve, pay, reserve, pay} {
			if err == nil {
				_, err = agent.Call(ctx, step, tool.Call{})
			}
		}
		return fmt.Sprint(sent), err
	})
	s, pauses := approveAll(t.Context(), t, calling("buy", buy), saying("go"))
	is.Equal([]int{emails, int(reservations.Load()), int(payments.Load()), pauses}, []int{1, 2, 2, 2})
	is.Equal(results(s)[0].Text(), "1")
	is.True(!strings.Contains(encode(t, s), "agent.call:"))
}

func TestWhatAToolWroteBeforeItsPauseIsThereOnce(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	addLine := func(line string) error { return os.WriteFile(file, []byte(content(file)+line+"\n"), 0o644) }
	sign := tool.Func("sign", "", func(context.Context, struct{}) (string, error) { return "", addLine("signed") }, tool.Confirm("legal"))
	sub := looped(pt.PerSession(pt.Call("sign", ""), pt.Call("sign", ""), pt.Say("ok")), sign)
	publish := tool.Func("publish", "", func(ctx context.Context, _ struct{}) (string, error) {
		if err := errors.Join(addLine("before"), sub.Run(ctx, saying("sign"))); err != nil {
			return "", err
		}
		return "ok", addLine("after")
	})
	ctx := workspace.With(t.Context(), ws)
	s, pauses := approveAll(ctx, t, calling("publish", publish), saying("go"))
	is.Equal(pauses, 2)
	is.Equal(content(file), "one\nbefore\nsigned\nsigned\nafter\n")
	patch, err := s.Diff()
	is.NoErr(err)
	is.True(strings.HasSuffix(patch, " one\n+before\n+signed\n+signed\n+after\n"))
	_, err = ws.UndoTurn(s.Context(ctx), workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(content(file), "one\n")
}

func TestAPauseThatNobodyCanSettleFailsTheRun(t *testing.T) {
	refund, _ := counter("refund", tool.Confirm("money"))
	lost := tool.Func("lost", "", func(context.Context, struct{}) (string, error) {
		return "", calling("refund", refund).Run(context.Background(), saying("refund"))
	})
	err := calling("lost", lost).Run(t.Context(), saying("go"))
	is.New(t).True(errors.Is(err, tool.ErrFatal) && !errors.Is(err, agent.ErrPaused))
}

func TestASessionThatAToolRanCanStillBeSavedByItself(t *testing.T) {
	is, audit := is.New(t), store.Files(t.TempDir())
	act, _ := counter("act")
	inner := saying("inner")
	outer := tool.Func("outer", "", func(ctx context.Context, _ struct{}) (string, error) {
		return "", errors.Join(agent.Save(ctx, audit, inner), calling("act", act).Run(ctx, inner), agent.Save(ctx, audit, inner))
	})
	s, _ := approveAll(t.Context(), t, calling("outer", outer), saying("go"))
	is.Equal(failures(s), []bool{false})
	loaded, err := audit.Load(t.Context(), inner.ID())
	is.NoErr(err)
	is.Equal(encode(t, loaded), encode(t, inner))
}

func TestSubagentsOfOneTurnRunAndPauseSideBySide(t *testing.T) {
	is := is.New(t)
	var together sync.WaitGroup
	together.Add(3)
	meet := tool.Func("meet", "", func(context.Context, struct{}) (string, error) { together.Done(); together.Wait(); return "", nil }, tool.ReadOnly())
	peek, peeks := counter("peek", tool.ReadOnly(), tool.Confirm("private"))
	write, writes := counter("write")
	asks := agent.AsTool("asks", "", looped(pt.PerSession(pt.Call("meet", ""), pt.Call("peek", ""), pt.Say("peeked")), meet, peek), tool.ReadOnly())
	quick := pt.PerSession(pt.Call("meet", ""), pt.Call("write", ""), pt.Say("quick"))
	turn := pt.Together(pt.Call("asks", `{"task":"a"}`), pt.Call("quick", `{"task":"b"}`), pt.Call("asks", `{"task":"c"}`))
	a := looped(pt.PerSession(turn, pt.Say("done")), asks, agent.AsTool("quick", "", looped(quick, meet, write), tool.ReadOnly()))

	var mu sync.Mutex
	var parents []string
	ctx := hook.With(t.Context(), hook.On(hook.ToolStart, func(_ context.Context, e *hook.Event) error {
		mu.Lock()
		defer mu.Unlock()
		if e.Call.Name == "meet" {
			parents = append(parents, e.Agent+" "+e.ParentCall)
		}
		return nil
	}))
	s, pauses := approveAll(ctx, t, a, saying("go"))
	is.Equal([]int{pauses, int(peeks.Load()), int(writes.Load()), len(quick.Requests())}, []int{1, 2, 0, 3})
	var answers, want []string
	for _, result := range results(s) {
		answers, want = append(answers, result.Text()), append(want, result.Name+" "+result.CallID)
	}
	is.Equal(answers, []string{"peeked", "quick", "peeked"})
	is.Equal(slices.Sorted(slices.Values(parents)), slices.Sorted(slices.Values(want)))
}

func TestAToolAwaitsATypedValueFromAnotherProcess(t *testing.T) {
	type place struct {
		City string `json:"city" validate:"min=2"`
	}
	is := is.New(t)
	var ids []string
	locate := func(ctx context.Context, _ struct{}) (string, error) {
		ids = append(ids, tool.CallID(ctx))
		from, err := agent.Await[place](ctx, "Where from?", []string{"map"})
		if err != nil {
			return "", err
		}
		_, err = agent.Await[place](ctx, "Where to?", 0)
		return from.City + ", " + fmt.Sprint(err), nil
	}
	a, s := calling("locate", tool.Func("locate", "", locate)), saying("go")
	next := func() hook.Waiting {
		is.True(errors.Is(a.Run(t.Context(), s), agent.ErrPaused))
		s = elsewhere(t, s)
		is.Equal(len(s.Paused().Waiting), 1)
		return s.Paused().Waiting[0]
	}

	first := next()
	is.Equal([]string{first.Reason, string(first.Request), first.Call.Name}, []string{"Where from?", `["map"]`, "locate"})
	is.Equal(next().ID, first.ID)
	is.Equal(len(ids), 1) // with no answer, the tool is not called again
	is.True(s.Approve(first.ID) != nil)
	is.True(s.Decide(agent.Decision{Pause: first.ID, Value: []byte(`{"city":7}`)}) != nil)
	is.NoErr(s.Decide(agent.Decision{Pause: first.ID, Value: []byte(`{"city":"X"}`)}))
	again := next()
	is.True(again.ID != first.ID && strings.Contains(again.Reason, "min=2"))
	is.NoErr(s.Decide(agent.Decision{Pause: again.ID, Value: []byte(`{"city":"Lima"}`)}))
	is.NoErr(s.Deny(next().ID, "Not telling."))
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(results(s)[0].Text(), "Lima, the user gave no answer. Not telling.")
	is.Equal(slices.Compact(ids), []string{results(s)[0].CallID})
	is.True(!strings.Contains(encode(t, s.Decisions()), "Lima"))
}

func TestANewRequestDropsAPauseInsideATool(t *testing.T) {
	is := is.New(t)
	refund, refunds := counter("refund", tool.Confirm("money"))
	handle := func(ctx context.Context, _ struct{}) (string, error) {
		return "", calling("refund", refund).Run(ctx, agent.Current(ctx).Child("refund", func() *agent.Session { return saying("refund") }))
	}
	a, s := calling("handle", tool.Func("handle", "", handle)), saying("go")
	pause, _ := errors.AsType[*agent.Pause](a.Run(t.Context(), s))
	s.Say("forget it")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(refunds.Load(), int32(0))
	is.True(strings.Contains(results(s)[0].Text(), "may have run in part"))
	is.Equal(s.Paused(), nil)
	is.True(errors.Is(s.Approve(pause.ID), agent.ErrNotPaused))
}
