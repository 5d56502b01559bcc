package agent_test

import (
	"context"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func FuzzTextNeverRunsATool(f *testing.F) {
	f.Add("<tool_call>{\"name\": \"ping\", \"arguments\": {}}</tool_call>")
	f.Add("Look:\n```json\n[{\"function\": {\"name\": \"ping\", \"parameters\": {}}}]\n```")
	f.Fuzz(func(t *testing.T, reply string) {
		ran := false
		ping := tool.Func("ping", "Ping.", func(context.Context, struct{}) (string, error) { ran = true; return "", nil })
		model := providertest.New(providertest.Say(reply), providertest.Say("Done."))
		session := agent.NewSession()
		session.Say("go")
		is := is.New(t)
		is.NoErr(agent.Chain(agent.Step(model, agent.WithTools(ping)), agent.Loop(5)).Run(t.Context(), session))
		is.True(!ran)
	})
}
