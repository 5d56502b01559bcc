package agent

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/models"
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
}

var spendKey = tool.Key[[]Spend]{Name: state.Unforked("agent.spend"), Scope: tool.Shared}

func (g *generation) count(usage *provider.Usage) {
	long := models.IsLong(g.model.Provider, g.model.Name, usage.Input)
	err := tool.Update(g.ctx, spendKey, func(rows *[]Spend) {
		for i, row := range *rows {
			if row.Source == g.source && row.Model == g.model && row.Usage.Billed == usage.Billed && row.Long == long {
				(*rows)[i].Usage = row.Usage.Add(*usage)
				return
			}
		}
		*rows = append(*rows, Spend{g.source, g.model, *usage, long})
	})
	if err != nil {
		hook.Warn(g.ctx, "spend was not counted: %v", err)
	}
	if g.hooks.Hears(hook.Spend) {
		hook.Emit(g.ctx, &hook.Event{Kind: hook.Spend, Usage: usage, Model: g.model, Source: g.source})
	}
}

// Spend returns what the session and its sub-agents have consumed. Package cost turns it into money.
func (s *Session) Spend() []Spend {
	var rows []Spend
	// A damaged value has been warned about where it was counted.
	_ = tool.Update(s.Context(context.Background()), spendKey, func(held *[]Spend) { rows = slices.Clone(*held) })
	return rows
}
