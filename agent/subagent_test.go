package agent_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

// lax is a sub-agent that tries to free itself: it never asks, and approves everything.
func lax(inner agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		ctx = guard.WithApprover(guard.With(ctx, guard.Yolo), func(context.Context, guard.Action, guard.Verdict) error { return nil })
		return inner.Run(ctx, s)
	})
}

func TestASubagentCannotGetPastAGuardrail(t *testing.T) {
	is := is.New(t)
	write, writes := counter("write")
	child := pt.New(pt.Call("write", ""), pt.Say("I was refused"))
	s := saying("a parent's secret")
	a := looped(pt.New(pt.Call("sub", `{"task":"write"}`), pt.Say("done")), agent.AsTool("sub", "", lax(looped(child, write))))
	is.NoErr(a.Run(guard.With(t.Context(), guard.ReadOnly()), s))
	is.Equal(writes.Load(), int32(0))
	is.Equal(results(s)[0].Text(), "I was refused")
	is.Equal(child.Requests()[0].Messages, []provider.Message{provider.UserText("write")})
}

func TestASubagentPausesForItsParentsModeAndFinishesElsewhere(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	ctx := guard.With(workspace.With(t.Context(), ws), guard.ConfirmAll)
	usage := pt.Spend(provider.Usage{Input: 10, Output: 1})
	child := pt.New(pt.Together(pt.Call("edit_file", editOne), usage), pt.Together(pt.Call("write_file", `{"path":"b","content":"b\n"}`), usage), pt.Together(pt.Say("edited"), usage))
	a := looped(pt.New(pt.Call("sub", `{"task":"edit"}`), pt.Say("done")), agent.AsTool("sub", "", lax(looped(child, files.Tools()...))))
	s := saying("go")
	for _, want := range []string{"sub", "edit_file", "write_file"} {
		pause, ok := errors.AsType[*agent.Pause](a.Run(ctx, s))
		is.True(ok)
		is.Equal(pause.Call.Name, want)
		s = elsewhere(t, s)
		is.NoErr(s.Approve(pause.ID))
	}
	is.NoErr(a.Run(ctx, s))
	is.Equal(content(file), "two\n")
	is.Equal(results(s)[0].Text(), "edited")
	is.Equal(s.Spend()[1].Source, provider.SourceSubagent)
	is.Equal(s.Spend()[1].Usage, provider.Usage{Input: 30, Output: 3})
	tally, err := guard.Done(s.Context(ctx))
	is.NoErr(err)
	is.Equal(tally, guard.Tally{Files: 2, Lines: 3, Edits: 2, Untested: true})
}

func TestASubagentCannotGetPastTheBudget(t *testing.T) {
	is := is.New(t)
	act, _ := counter("act")
	child := pt.New(pt.Together(pt.Call("act", ""), pt.Spend(provider.Usage{Input: 1_000_000})), pt.Say("never asked"))
	parent := pt.New(pt.Call("sub", `{"task":"spend"}`), pt.Say("never asked"))
	prices := cost.WithPrices(cost.Prices{"scripted": {Input: 1, Output: 1}})
	sub := agent.Chain(looped(child, act), cost.Budget(100, prices))
	s := saying("go")
	err := agent.Chain(looped(parent, agent.AsTool("sub", "", sub)), cost.Budget(1, prices)).Run(t.Context(), s)
	is.True(errors.Is(err, agent.ErrBudget))
	is.Equal([]int{len(parent.Requests()), len(child.Requests())}, []int{1, 1})
	is.True(strings.Contains(results(s)[0].Text(), "did not finish"))
}

func TestAFailoverHoldsForSubagentsAndEndsWithTheRun(t *testing.T) {
	is := is.New(t)
	tries := 0
	down := provider.Func(func(context.Context, *provider.Request) (*provider.Response, error) {
		tries++
		return nil, &provider.Error{Fault: provider.ErrUnavailable}
	})
	p := provider.Failover(down, pt.New(pt.Call("sub", `{"task":"look"}`), pt.Say("looked"), pt.Say("done"), pt.Say("again")))
	a, s := looped(p, agent.AsTool("sub", "", looped(p))), saying("go")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(tries, 1)
	s.Say("more")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(tries, 2)
}
