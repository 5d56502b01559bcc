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
package cost
