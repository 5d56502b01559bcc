package agentchain_test

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/chains"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider/langchain/agentchain"
	"github.com/architect-sdk/architect/provider/providertest"
)

func ExampleNew() {
	worker := agent.Step(providertest.New(providertest.Say("Go 1.26."))) // or an agent from architect.New
	chain := agentchain.New(worker, agentchain.WithKeys("question", "answer"))
	fmt.Println(chains.Call(context.Background(), chain, map[string]any{"question": "Which Go does this use?"}))
	fmt.Println(chains.Call(context.Background(), chain, map[string]any{"question": 7}))
	// Output:
	// map[answer:Go 1.26.] <nil>
	// map[] invalid input values: question must be a string
}
