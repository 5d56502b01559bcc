package agent_test

import (
	"context"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestAForkGoesItsOwnWay(t *testing.T) {
	is, s := is.New(t), agent.NewSession()
	a := agent.Chain(agent.Step(pt.New(pt.Say("one"), pt.Say("two"))), agent.Loop(5))
	s.Say("first")
	is.NoErr(a.Run(t.Context(), s))
	fork := s.Fork()
	is.Equal(len(fork.Spend()), 0)
	fork.Say("second")
	is.NoErr(a.Run(t.Context(), fork))
	is.Equal([]int{len(s.Messages()), len(fork.Messages())}, []int{2, 4})
	is.True(fork.ID() != s.ID() && s.Answer() == "one")
}

func TestAToolEndsTheRunAndItsApprovalIsRecorded(t *testing.T) {
	is, s := is.New(t), agent.NewSession()
	submit := tool.Func("submit", "", func(ctx context.Context, _ struct{}) (string, error) {
		return "ok", agent.Finish(ctx, "Submitted as 42.")
	}, tool.Confirm("it publishes"))
	ctx := guard.WithApprover(t.Context(), func(ctx context.Context, _ guard.Action, _ guard.Verdict) error {
		guard.DecidedBy(ctx, "ada")
		return nil
	})
	s.Say("submit it")
	is.NoErr(agent.Chain(agent.Step(pt.New(pt.Call("submit", "{}")), agent.WithTools(submit)), agent.Loop(5)).Run(ctx, s))
	is.Equal(s.Answer(), "Submitted as 42.")
	decision := s.Decisions()[0]
	is.True(decision.Approved && decision.By == "ada" && decision.Call.Name == "submit" && !decision.Time.IsZero())
}
