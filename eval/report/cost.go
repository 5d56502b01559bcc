package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/internal/cachemiss"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Cost is what a session has consumed.
type Cost struct {
	// USD is nil if a model has no known price.
	USD   *float64       `json:"usd"`
	Usage provider.Usage `json:"tokens"`
	Breakdown
}

// A Breakdown says where the money went, in dollars. An amount is nil if it takes in a model with no known price.
type Breakdown struct {
	// ByKind leaves out the models with no known price.
	ByKind   Kinds                        `json:"by_kind"`
	BySource map[provider.Source]*float64 `json:"by_source"`
	ByModel  map[string]*float64          `json:"by_model"`
	Misses   []Miss                       `json:"cache_misses,omitempty"`
}

// Kinds is a [cost.Split] in dollars.
type Kinds struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Output     float64 `json:"output"`
	Reported   float64 `json:"reported,omitempty"`
}

// A Miss is a call that paid in full for input that the call before it had sent too.
type Miss struct {
	// Cause is "expired", "left_out", "summary" or "unknown", or what changed: "model", "prompt", "tools" or "tool_choice".
	Cause       string          `json:"cause"`
	Source      provider.Source `json:"source"`
	Step        int             `json:"step"`
	IdleSeconds int             `json:"idle_seconds"`
	// Calls is 1, unless the session has had so many misses that later ones of a kind are added together.
	Calls  int `json:"calls"`
	Tokens int `json:"tokens"`
	// USD is how much more it cost than a hit.
	USD *float64 `json:"usd"`
}

// CostOf adds up a session, with its sub-agents and attempts. Prices may be nil.
func CostOf(session *agent.Session, prices cost.Prices) Cost {
	totals := prices.Total(session.Spend())
	k := totals.ByKind
	c := Cost{USD: dollars(totals.Bill), Usage: totals.Usage, Breakdown: Breakdown{
		ByKind:   Kinds{k.Input.USD(), k.CacheRead.USD(), k.CacheWrite.USD(), k.Output.USD(), k.Reported.USD()},
		BySource: inDollars(totals.BySource), ByModel: inDollars(totals.ByModel),
	}}
	misses, _ := tool.Get(session.Context(context.Background()), cachemiss.Key[agent.Spend]()) // damaged ones are none
	for _, miss := range misses {
		c.Misses = append(c.Misses, Miss{
			Cause: string(miss.Cause), Source: miss.Paid.Source, Step: miss.Step, IdleSeconds: int(miss.Idle.Seconds()), Calls: miss.Calls,
			Tokens: miss.Paid.Usage.Input, USD: dollars(overAHit(miss.Paid, prices)),
		})
	}
	return c
}

// overAHit returns how much more some input cost than it would have from the cache.
func overAHit(paid agent.Spend, prices cost.Prices) cost.Bill {
	hit := paid
	hit.Usage = provider.Usage{Input: paid.Usage.Input, CacheRead: paid.Usage.Input}
	bill := prices.Total([]agent.Spend{paid}).Bill
	bill.Cost -= prices.Total([]agent.Spend{hit}).Cost
	return bill
}

func dollars(bill cost.Bill) *float64 {
	if bill.Incomplete {
		return nil
	}
	return new(bill.Cost.USD())
}

func inDollars[K comparable](bills map[K]cost.Bill) map[K]*float64 {
	amounts := map[K]*float64{}
	for key, bill := range bills {
		amounts[key] = dollars(bill)
	}
	return amounts
}

// Lines describes the breakdown to a person, in plain text.
func (b Breakdown) Lines() (lines []string) {
	k := b.ByKind
	if k != (Kinds{}) {
		line := fmt.Sprintf("input %s, cache reads %s, cache writes %s, output %s", amount(&k.Input), amount(&k.CacheRead), amount(&k.CacheWrite), amount(&k.Output))
		if k.Reported > 0 {
			line += ", priced by the provider " + amount(&k.Reported)
		}
		lines = append(lines, line)
	}
	lines = slices.Concat(lines, shares(b.BySource), shares(b.ByModel))
	for _, miss := range b.Misses {
		lines = append(lines, miss.line())
	}
	return lines
}

// shares returns one line, or none if there is nothing to compare.
func shares[K ~string](amounts map[K]*float64) []string {
	if len(amounts) < 2 {
		return nil
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, string(key)+" "+amount(amounts[key]))
	}
	return []string{strings.Join(parts, ", ")}
}

func amount(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return provider.USD(*usd).String()
}

var missCauses = map[cachemiss.Cause]string{
	cachemiss.Model: "the model or its effort changed", cachemiss.Summary: "older steps were summarised", cachemiss.LeftOut: "old results were left out",
	cachemiss.Tools: "the tools changed", cachemiss.Prompt: "the system prompt changed", cachemiss.ToolChoice: "calls were forced or forbidden",
}

func (m Miss) line() string {
	cause := cmp.Or(missCauses[cachemiss.Cause(m.Cause)], "the provider had dropped it, or a hook changed an earlier message")
	if cachemiss.Cause(m.Cause) == cachemiss.Expired {
		cause = fmt.Sprintf("it expired in a wait of %s", time.Duration(m.IdleSeconds)*time.Second)
	}
	where := fmt.Sprintf("at step %d", m.Step)
	if m.Source != provider.SourceAgent {
		where += " (" + string(m.Source) + ")"
	}
	if m.Calls > 1 {
		where += fmt.Sprintf(" and %d more", m.Calls-1)
	}
	return fmt.Sprintf("cache miss %s: %s (%d tokens, %s)", where, cause, m.Tokens, amount(m.USD))
}
