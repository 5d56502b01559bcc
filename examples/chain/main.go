// Chain builds an agent by hand from the parts that architect.New uses, with one middleware of its own.
// The model is scripted, so it needs no key.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// countdown warns the model when few steps are left. Inside the loop, it runs before each step.
func countdown(limit, warnAt int) agent.Middleware {
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			if limit-s.Steps() == warnAt {
				s.Note("countdown", fmt.Sprintf("Steps left: %d. Finish up.", warnAt))
			}
			return next.Run(ctx, s)
		})
	}
}

func main() {
	model := providertest.New(
		providertest.Call("stock", `{"item": "tea"}`),
		providertest.Say("There are 12 boxes of tea."),
		providertest.Say(`{"completed": true, "confidence": 0.95}`),
	)
	type query struct {
		Item string `json:"item"`
	}
	stock := tool.Func("stock", "Count an item's boxes.", func(_ context.Context, q query) (int, error) {
		return map[string]int{"tea": 12}[q.Item], nil
	}, tool.ReadOnly())

	a := agent.Chain(agent.Step(model, agent.WithTools(stock)),
		cost.Budget(0.50, cost.WithPrices(cost.Prices{"scripted": {Input: 3, Output: 15}})),
		eval.Judge(model),
		agent.Loop(3),
		countdown(3, 2),
		compact.Summarize(model),
	)

	session, err := architect.Ask(context.Background(), a, "How much tea is left?")
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range session.Messages() {
		if message.Text() != "" {
			fmt.Println(message.Role, "|", message.Text())
		}
	}
}
