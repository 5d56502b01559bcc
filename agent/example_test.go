package agent_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func ExampleChain() {
	model := providertest.New(providertest.Say("Hello."))
	announce := func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			fmt.Println("step", s.Steps()+1)
			return next.Run(ctx, s)
		})
	}
	a := agent.Chain(agent.Step(model), agent.Loop(10), announce)

	session := agent.NewSession()
	session.Say("Say hello.")
	err := a.Run(context.Background(), session)
	fmt.Println(session.Answer(), err)
	// Output:
	// step 1
	// Hello. <nil>
}

func ExamplePause() {
	deploy := tool.Func("deploy", "Deploy the service.", func(context.Context, struct{}) (string, error) { return "live", nil })
	model := providertest.New(providertest.Call("deploy", "{}"), providertest.Say("Deployed."))
	a := agent.Chain(agent.Step(model, agent.WithTools(deploy)), agent.Loop(10))
	ctx := guard.With(context.Background(), guard.ConfirmSensitive)

	session := agent.NewSession()
	session.Say("Ship it.")
	err := a.Run(ctx, session)
	if pause, ok := errors.AsType[*agent.Pause](err); ok {
		fmt.Println("waiting for approval of", pause.Call.Name)
		if err = session.Approve(pause.ID); err == nil { // hours later, in any process
			err = a.Run(ctx, session)
		}
	}
	fmt.Println(session.Answer(), err)
	// Output:
	// waiting for approval of deploy
	// Deployed. <nil>
}

func ExampleAsTool() {
	researcher := agent.Chain(agent.Step(providertest.New(providertest.Say("It is in auth.go."))), agent.Loop(10))
	research := agent.AsTool("research", "Find something in the code.", researcher)

	result, err := agent.Call(context.Background(), research, tool.Call{Args: []byte(`{"task": "Where is login?"}`)})
	fmt.Println(result.Text(), err)
	// Output: It is in auth.go. <nil>
}
