package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/architect-sdk/architect/agent/internal/format"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/pricing"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Spend is what one source consumed of one model. Calls that the provider priced itself have rows of their own.
type Spend struct {
	Source provider.Source `json:"source"`
	Model  provider.Model  `json:"model"`
	Usage  provider.Usage  `json:"usage"`
	// Long marks the row of calls whose input was so long that the model charges a higher price.
	Long bool `json:"long,omitempty"`
	// Above is the largest of the sizes at which any model's price rises that the input of these calls was above, or 0.
	Above int `json:"above,omitempty"`
	// Day is the date of the first of these calls, such as 2027-01-02, whose prices they pay. Empty means today.
	Day string `json:"day,omitempty"`
}

// takes reports whether a call belongs in the row, as it has the same source and price.
func (s Spend) takes(call Spend) bool {
	if s.Source != call.Source || s.Model != call.Model || s.Usage.Billed != call.Usage.Billed || s.Long != call.Long || s.Above != call.Above {
		return false
	}
	if s.Day == call.Day {
		return true
	}
	mine, _ := models.FindOn(cmp.Or(s.Day, call.Day), s.Model.Provider, s.Model.Name)
	theirs, _ := models.FindOn(call.Day, s.Model.Provider, s.Model.Name)
	return mine.From == theirs.From
}

func (g *generation) spendOf(usage provider.Usage) Spend {
	return Spend{
		Source: g.source, Model: g.model, Usage: usage, Day: models.Today(),
		Long: models.IsLong(g.model.Provider, g.model.Name, usage.Input), Above: models.SizeBelow(usage.Input),
	}
}

var spendKey = tool.Key[[]Spend]{Name: state.Unforked(format.SpendKey), Scope: tool.Shared}

// withCall adds a call to its row.
func withCall(rows []Spend, call Spend) []Spend {
	for i, row := range rows {
		if row.takes(call) {
			rows[i].Usage = row.Usage.Add(call.Usage)
			return rows
		}
	}
	return append(rows, call)
}

func (g *generation) count(usage *provider.Usage) {
	call := g.spendOf(*usage)
	currentRun(g.ctx).logSpend(call)
	err := tool.Update(g.ctx, spendKey, func(rows *[]Spend) { *rows = withCall(*rows, call) })
	if err != nil {
		hook.Warn(g.ctx, "spend was not counted: %v", err)
	}
	if g.hooks.Hears(hook.Spend) {
		hook.Emit(g.alive(), &hook.Event{Kind: hook.Spend, Usage: usage, Cost: pricing.Dollars(g.ctx, g.model, *usage), Model: g.model, Source: g.source})
	}
}

// Spend returns what the session and its sub-agents have consumed. Package cost turns it into money.
func (s *Session) Spend() []Spend {
	var rows []Spend
	// A damaged value has been warned about where it was counted.
	_ = tool.Update(s.Context(context.Background()), spendKey, func(held *[]Spend) { rows = slices.Clone(*held) })
	return rows
}
