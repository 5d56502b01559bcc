package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type body struct {
	Model       string        `json:"model"`
	MaxTokens   int           `json:"max_tokens"`
	Stream      bool          `json:"stream,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
	Thinking    thinking      `json:"thinking,omitzero"`
	Output      outputConfig  `json:"output_config,omitzero"`
	Tools       []declaration `json:"tools,omitempty"`
	ToolChoice  typed         `json:"tool_choice,omitzero"`
	System      []block       `json:"system,omitempty"`
	Messages    []message     `json:"messages"`
}

type typed struct {
	Type string `json:"type"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type declaration struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Schema      wire.Schema `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	Source   *source         `json:"source,omitempty"`
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	CallID   string          `json:"tool_use_id,omitempty"`
	Content  []block         `json:"content,omitempty"`
	IsError  bool            `json:"is_error,omitempty"`
	Thinking *string         `json:"thinking,omitempty"`
	seal
	Cache typed `json:"cache_control,omitzero"`
}

// A seal is the signature of a thinking block, or the data of a redacted one.
type seal struct {
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (p *Provider) body(request *provider.Request) *body {
	model := p.client.Model.Name
	b := &body{Model: model, MaxTokens: cmp.Or(request.MaxTokens, defaultMaxTokens(model)), Stream: p.client.Streaming}
	for _, spec := range request.Tools {
		b.Tools = append(b.Tools, declaration{spec.Name, spec.Description, wire.Schema{Of: spec.Schema}})
	}
	if request.ToolsOff && len(b.Tools) > 0 {
		b.ToolChoice.Type = "none"
	}
	if strings.TrimSpace(request.System) != "" {
		b.System = []block{{Type: "text", Text: request.System}}
	}
	for _, turn := range wire.History(request.Messages, p.client.Maker, wire.PortableID) {
		b.add(turn)
	}
	if b.think(p.client.Effort); b.Thinking.Type == "" {
		b.Temperature = request.Temperature // refused beside thinking
	}
	if p.client.PromptCaching {
		b.markBreakpoints()
	}
	return b
}

// defaultMaxTokens is needed because the API has no default.
func defaultMaxTokens(model string) int {
	switch {
	case strings.HasPrefix(model, "claude-3-5"):
		return 8192
	case strings.HasPrefix(model, "claude-3") && !strings.HasPrefix(model, "claude-3-7"):
		return 4096
	}
	return 32000
}

func (b *body) add(turn provider.Message) {
	role := "user"
	if turn.Role == provider.Assistant {
		role = "assistant"
	}
	if last := len(b.Messages) - 1; last >= 0 && b.Messages[last].Role == role {
		b.Messages[last].Content = append(b.Messages[last].Content, blocks(turn.Parts)...)
		return
	}
	b.Messages = append(b.Messages, message{role, blocks(turn.Parts)})
}

func blocks(parts []tool.Part) []block {
	converted := make([]block, 0, len(parts))
	for _, part := range parts {
		switch {
		case part.Image != nil:
			converted = append(converted, block{Type: "image", Source: &source{"base64", part.Image.MediaType, part.Image.Data}})
		case part.Call != nil:
			converted = append(converted, block{Type: "tool_use", ID: part.Call.ID, Name: part.Call.Name, Input: part.Call.Args})
		case part.Result != nil:
			converted = append(converted, block{Type: "tool_result", CallID: part.Result.CallID, Content: blocks(part.Result.Parts), IsError: part.Result.Failed})
		case part.Reasoning != nil:
			var s seal
			_ = json.Unmarshal(part.Reasoning.Opaque, &s) // thinking without a seal is refused, so it stays behind
			if s.Data != "" {
				converted = append(converted, block{Type: "redacted_thinking", seal: s})
			} else if s.Signature != "" {
				converted = append(converted, block{Type: "thinking", Thinking: &part.Reasoning.Text, seal: s})
			}
		case strings.TrimSpace(part.Text) != "":
			converted = append(converted, block{Type: "text", Text: part.Text})
		}
	}
	return converted
}

// think turns thinking on. Models before 4.6 take a number of tokens in place of a level.
func (b *body) think(effort string) {
	const smallestBudget = 1024
	if effort == "" || effort == "none" {
		return
	}
	older := []string{"claude-3", "-4-0", "-4-1", "-4-5", "-4-2025"}
	if !slices.ContainsFunc(older, func(mark string) bool { return strings.Contains(b.Model, mark) }) {
		b.Thinking.Type, b.Output.Effort = "adaptive", effort
		return
	}
	budget := min(cmp.Or(map[string]int{"minimal": smallestBudget, "low": 2048, "medium": 8192}[effort], 16384), b.MaxTokens/2)
	if budget >= smallestBudget && !b.inUnthinkingTurn() {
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

// markBreakpoints uses at most three of the four that a request may have. The system prompt's covers the tools too.
func (b *body) markBreakpoints() {
	mark := func(content []block) {
		if len(content) > 0 {
			content[len(content)-1].Cache.Type = "ephemeral"
		}
	}
	mark(b.System)
	isReply := func(i int) bool { return b.Messages[i].Role == "assistant" }
	for _, i := range wire.Breakpoints(len(b.Messages), isReply, len(b.Tools) > 0) {
		mark(b.Messages[i].Content)
	}
}
