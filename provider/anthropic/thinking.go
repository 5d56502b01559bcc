package anthropic

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

type thinking struct {
	Type    string  `json:"type"`
	Budget  int     `json:"budget_tokens,omitempty"`
	Display string  `json:"display,omitempty"`
	Binding binding `json:"block_binding,omitzero"`
}

type binding struct {
	OnMismatch string `json:"prefix_mismatch_behavior"`
}

func (t thinking) on() bool { return t.Type != "" && t.Type != "disabled" }

// betas returns the beta that a body needs. The quotes keep text in a message, where they are escaped, from matching.
func betas(body []byte) string {
	if bytes.Contains(body, []byte(`"block_binding":{"prefix_mismatch_behavior":`)) {
		return "thinking-binding-controls-2026-08-01"
	}
	return ""
}

// think sets how hard the model thinks.
func (b *body) think(c *wire.Client, lessons wire.Lessons) {
	effort := c.Effort
	if lessons.Has(wire.NoEffort) {
		effort = ""
	}
	switch {
	case effort == "none" && c.Rules.ThinksUnasked:
		b.Thinking.Type = "disabled"
	case effort == "", effort == "none", c.Rules.Thinking == models.Never:
	case c.Rules.Thinking == models.ByBudget:
		b.thinkWithBudget(effort)
	default:
		b.Thinking.Type, b.Output.Effort = "adaptive", wire.EffortWithin(effort, "low", "max")
	}
	adaptive := b.Thinking.Type == "adaptive" || b.Thinking.Type == "" && c.Rules.ThinksUnasked
	// The newer models write their notes between calls as thinking, so without this the user would see none.
	if adaptive && c.Rules.HidesThinking && !lessons.Has(wire.NoSummary) && !lessons.Has(wire.NoEffort) {
		b.Thinking.Type, b.Thinking.Display = "adaptive", "summarized"
	}

	// Compaction, a new system prompt or another set of tools makes the older thinking blocks invalid. The server drops
	// those if it is asked to. Servers that imitate the API refuse the field, so they get it only once they need it.
	wanted := c.Rules.BindsThinking && c.OwnHost || lessons.Has(wire.AskToDropThinking)
	if wanted && adaptive && !lessons.Has(wire.NoDropThinking) {
		b.Thinking.Type, b.Thinking.Binding = "adaptive", binding{"drop_block"}
	}
}

func (b *body) thinkWithBudget(effort string) {
	const smallest = 1024
	budget := min(cmp.Or(map[string]int{"minimal": smallest, "low": 2048, "medium": 8192}[effort], 16384), b.MaxTokens/2)
	forced := b.ToolChoice.Type == "any" || b.ToolChoice.Type == "tool" // which is refused beside this kind of thinking
	if budget >= smallest && !forced && !b.inUnthinkingTurn() {
		b.Thinking = thinking{Type: "enabled", Budget: budget}
	}
}

// inUnthinkingTurn reports whether the model is amid calls that began without thinking, as after a change of provider.
// Thinking cannot start there.
func (b *body) inUnthinkingTurn() bool {
	unthinking := false
	for _, m := range slices.Backward(b.Messages) {
		if m.Role == "assistant" {
			unthinking = m.Content[0].seal == seal{}
		} else if len(m.Content) == 0 || m.Content[0].Type != "tool_result" {
			break
		}
	}
	return unthinking
}
