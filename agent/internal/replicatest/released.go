package replicatest

import (
	"context"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// ResumeReleased finishes the sessions that a release left paused in a store. In each, the tool look has run and pay
// waits or is approved. The session "own" made those calls itself, and the others through a sub-agent.
func ResumeReleased(t *testing.T, sessions store.Store, count int) {
	is := is.New(t)
	list, err := sessions.List(t.Context())
	is.NoErr(err)
	is.Equal(len(list), count)
	for _, info := range list {
		var ran []string
		noting := func(name string, options ...tool.Option) tool.Tool {
			return tool.Func(name, "", func(context.Context, struct{}) (string, error) { ran = append(ran, name); return "ran", nil }, options...)
		}
		looped := func(p *pt.Provider, tools ...tool.Tool) agent.Agent {
			return agent.Chain(agent.Step(p, agent.WithTools(tools...)), agent.Loop(9))
		}
		a := looped(pt.New(pt.Say("paid")), noting("look"), noting("pay", tool.Confirm("money")))
		if info.Title != "own" {
			a = looped(pt.New(pt.Say("paid")), agent.AsTool("sub", "", a))
		}
		s, err := sessions.Load(t.Context(), info.ID)
		is.NoErr(err)
		is.Equal(s.Paused() == nil, info.Title == "sub approved")
		if pause := s.Paused(); pause != nil {
			is.NoErr(s.Approve(pause.ID))
			is.NoErr(agent.Save(t.Context(), sessions, s))
			s, err = sessions.Load(t.Context(), info.ID) // now from records of both formats
			is.NoErr(err)
		}
		is.NoErr(a.Run(agent.ContextWithStore(t.Context(), sessions), s))
		is.Equal(ran, []string{"pay"})
		s, err = sessions.Load(t.Context(), info.ID)
		is.NoErr(err)
		is.Equal(s.Answer(), "paid")
	}
}
