// Package cost works out what a session has cost, and stops a run before it goes over a budget.
//
//	totals := cost.Prices{}.Total(session.Spend())
//	fmt.Println(totals.Cost, totals.Incomplete)
//
// Prices come from a built-in table, which [Listings] returns. Your own [Prices] take priority over it. If a model has
// no price, the total is marked as incomplete: a price is never guessed. Amounts are whole numbers of [provider.Money],
// so they add up without rounding errors.
//
// [Budget] limits one session, and is what architect.WithBudget uses. A [Pool] is one budget that many sessions share,
// such as all those of one customer.
//
// A price may start on a date, and each model call pays that of its own day and of its own length. DeepSeek's prices
// are those of its peak hours. Of LiteLLM's table, a price that rises in several tiers counts at the dearest.
//
// When money is short, a reply is capped, but never above the model's usual limit. A model call on a [Pool] reserves at
// most an eighth of what is left, but always enough for 4,096 tokens. If that cuts off the answer, the run stops with
// [agent.ErrMaxTokens], and goes on when you run the session again.
package cost
