// Support is an agent that is not about code. A front desk hands the customer to billing, whose refund waits for a
// person's approval. It has no workspace. The model is scripted, so it runs without a key.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

type order struct {
	Number int `json:"number" validate:"min=1"`
}

type refund struct {
	Number int `json:"number" validate:"min=1"`
	Cents  int `json:"cents" validate:"min=1"`
}

func lookUp(_ context.Context, in order) (string, error) {
	return fmt.Sprintf("Order %d: a teapot, 4000 cents, delivered with a chipped lid.", in.Number), nil
}

func pay(ctx context.Context, in refund) (string, error) {
	reference := agent.Current(ctx).ID() + "/" + tool.CallID(ctx) // with this, a payment API never pays twice for one call
	return fmt.Sprintf("Refunded %d cents for order %d, as %s.", in.Cents, in.Number, reference), nil
}

func newTeam(model architect.Provider) (architect.Agent, error) {
	desk, deskErr := architect.New(model,
		architect.WithName("desk"), architect.WithSystem("You greet the customers of a shop, and answer simple questions."),
		architect.WithTools(agent.HandOff("billing", "For refunds and payments.")))
	billing, billingErr := architect.New(model,
		architect.WithName("billing"), architect.WithSystem("You handle refunds. Look the order up first."),
		architect.WithTools(
			tool.Func("look_up", "Look up an order.", lookUp, tool.ReadOnly()),
			tool.Func("refund", "Pay money back.", pay, tool.Confirm("it moves money")),
			agent.HandOff("desk", "For anything that is not about money.")))
	return agent.Team(desk, billing), errors.Join(deskErr, billingErr)
}

func show(_ context.Context, event *hook.Event) error {
	switch event.Kind {
	case hook.UserMessage:
		fmt.Println("customer:", event.Text)
	case hook.HandOff:
		fmt.Println(event.Agent, "hands over to", event.Text)
	case hook.Pause:
		fmt.Printf("%s asks for approval of %s %s\n", event.Agent, event.Call.Name, event.Call.Args)
	case hook.Approval:
		fmt.Printf("%s approves %s\n", event.By, event.Call.Args)
	case hook.AgentComplete:
		fmt.Println(event.Agent+":", event.Text)
	}
	return nil
}

func main() {
	team, err := newTeam(providertest.New(
		providertest.Call("transfer_to_billing", `{}`),
		providertest.Call("look_up", `{"number":7}`),
		providertest.Call("refund", `{"number":7,"cents":4000}`),
		providertest.Say("I have refunded $15 for the lid."),
	))
	if err != nil {
		log.Fatal(err)
	}
	ctx := hook.With(context.Background(), hook.Func(show))
	session, err := architect.Ask(ctx, team, "The lid of my teapot is chipped. It was order 7.")

	// The supervisor may answer hours later and in another process: see package agent/runs.
	if pause, ok := errors.AsType[*agent.Pause](err); ok {
		less := agent.Decision{Pause: pause.ID, Approved: true, Args: []byte(`{"number":7,"cents":1500}`), By: "ada"}
		if err := session.Decide(less); err != nil {
			log.Fatal(err)
		}
		err = team.Run(ctx, session)
	}
	if err != nil {
		log.Fatal(err)
	}
}
