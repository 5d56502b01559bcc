package agent_test

import (
	"errors"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestATeamHandsTheConversationOnAndBack(t *testing.T) {
	is := is.New(t)
	refund, refunds := counter("refund", tool.Confirm("money"))
	desk := pt.New(pt.Call("transfer_to_billing", ""), pt.Say("Anything else?"))
	billing := pt.New(pt.Call("refund", ""), pt.Say("Refunded."), pt.Call("transfer_to_desk", ""))
	team := agent.Team(
		agent.Named("desk", looped(desk, agent.HandOff("billing", "For money."))),
		agent.Named("billing", looped(billing, refund, agent.HandOff("desk", "For the rest."))),
	)
	ctx, handOffs := keepEvents(t.Context(), hook.HandOff)
	ctx, answers := keepEvents(ctx, hook.AgentComplete)
	ctx, errs := keepEvents(ctx, hook.OnError)

	s, pauses := approveAll(ctx, t, team, saying("refund me"))
	is.Equal([]int{pauses, int(refunds.Load())}, []int{1, 1})
	is.Equal(billing.Requests()[0].Messages[0].Text(), "refund me")
	s = elsewhere(t, s)
	s.Say("thanks")
	is.NoErr(team.Run(ctx, s))

	var story []string
	for _, e := range append(*handOffs, *answers...) {
		story = append(story, e.Agent+": "+e.Text)
	}
	is.Equal(story, []string{"desk: billing", "billing: desk", "billing: Refunded.", "desk: Anything else?"})
	is.Equal(len(*errs), 0)
}

func TestATeamThatCannotWorkFails(t *testing.T) {
	is := is.New(t)
	passes := func(name, to string) agent.Agent {
		return agent.Named(name, looped(pt.Call("transfer_to_"+to, ""), agent.HandOff(to, "")))
	}
	is.True(errors.Is(agent.Team(passes("a", "b"), passes("b", "a")).Run(t.Context(), saying("go")), agent.ErrMaxSteps))
	is.True(errors.Is(agent.Team(passes("a", "nobody")).Run(t.Context(), saying("go")), tool.ErrFatal))
	is.True(errors.Is(passes("a", "b").Run(t.Context(), saying("go")), tool.ErrFatal))
	is.True(agent.Team(looped(pt.Say("no name"))).Run(t.Context(), saying("go")) != nil)
	is.True(agent.Team(passes("a", "b"), passes("a", "b")).Run(t.Context(), saying("go")) != nil)
}
