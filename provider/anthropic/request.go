package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type body struct {
	Model       string        `json:"model,omitempty"`
	Version     string        `json:"anthropic_version,omitempty"`
	MaxTokens   int           `json:"max_tokens"`
	Stream      bool          `json:"stream,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
	Thinking    thinking      `json:"thinking,omitzero"`
	Output      outputConfig  `json:"output_config,omitzero"`
	Tools       []declaration `json:"tools,omitempty"`
	ToolChoice  choice        `json:"tool_choice,omitzero"`
	System      []block       `json:"system,omitempty"`
	Messages    []message     `json:"messages"`
}

type cacheControl struct {
	Type     string `json:"type"`
	Lifetime string `json:"ttl,omitempty"`
}

type outputConfig struct {
	Effort string  `json:"effort,omitempty"`
	Format *format `json:"format,omitempty"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

type choice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type declaration struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Schema      wire.Schema `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`

	cachePoint bool
}

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	Title    string          `json:"title,omitempty"`
	Source   *source         `json:"source,omitempty"`
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	CallID   string          `json:"tool_use_id,omitempty"`
	Content  []block         `json:"content,omitempty"`
	IsError  bool            `json:"is_error,omitempty"`
	Thinking *string         `json:"thinking,omitempty"`
	seal
	Cache cacheControl `json:"cache_control,omitzero"`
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

const vertexVersion = "vertex-2023-10-16"

func (p *Provider) body(request *provider.Request, lessons wire.Lessons) *body {
	c := p.client
	b := &body{Model: c.Model.Name, MaxTokens: cmp.Or(request.MaxTokens, defaultMaxTokens(c, lessons)), Stream: c.Streaming}
	if p.vertex != nil {
		b.Model, b.Version = "", vertexVersion // the model is in the URL
	}
	for _, spec := range request.Tools {
		b.Tools = append(b.Tools, declaration{spec.Name, spec.Description, wire.Schema{Of: spec.Schema}})
	}
	messages, maker := request.Messages, c.Maker
	switch {
	case request.ToolsOff && len(b.Tools) > 0:
		b.ToolChoice.Type = "none"
	case len(wire.Forced(request)) == 0:
	case lessons.Has(wire.NoForcedTool):
		messages = wire.AskToCall(request)
	case request.ToolChoice == provider.AnyTool:
		b.ToolChoice.Type = "any"
	default:
		b.ToolChoice = choice{"tool", request.ToolChoice}
	}
	if strings.TrimSpace(request.System) != "" {
		b.System = []block{{Type: "text", Text: request.System}}
	}
	if lessons.Has(wire.NoOldThinking) {
		maker = ""
	}
	for _, turn := range wire.History(messages, maker, wire.PortableID) {
		b.add(turn)
	}
	b.think(c, lessons)
	if !b.Thinking.on() && !c.Rules.NoTemperature && !lessons.Has(wire.NoTemperature) { // it is refused beside thinking
		b.Temperature = request.Temperature
	}
	if answer := wire.AnswerOf(request, lessons, true); answer != nil && answer.Closed && c.Rules.SchemaBesideTools {
		b.Output.Format = &format{"json_schema", answer.Schema}
	}
	if c.PromptCaching {
		mark := cacheControl{Type: "ephemeral"}
		if p.cachesLong(request, lessons) {
			mark.Lifetime = "1h"
		}
		b.markBreakpoints(mark)
	}
	return b
}

// defaultMaxTokens is needed because the API has no default.
func defaultMaxTokens(c *wire.Client, lessons wire.Lessons) int {
	const unknownModel, small = 32000, 4096
	switch {
	case lessons.Has(wire.NoDefaultCap):
		return small
	case c.Rules.DeepOutput > 0 && (c.Effort == "xhigh" || c.Effort == "max"):
		return c.Rules.DeepOutput
	}
	return cmp.Or(c.Rules.UsualOutput, unknownModel)
}

func (b *body) add(turn provider.Message) {
	role := "user"
	if turn.Role == provider.Assistant {
		role = "assistant"
	}
	if len(b.Messages) == 0 || b.Messages[len(b.Messages)-1].Role != role {
		b.Messages = append(b.Messages, message{Role: role, Content: make([]block, 0, len(turn.Parts))})
	}
	last := &b.Messages[len(b.Messages)-1]
	last.Content = append(last.Content, blocks(turn.Parts)...)
	last.cachePoint = last.cachePoint || turn.CachePoint
}

func blocks(parts []tool.Part) []block {
	converted := make([]block, 0, len(parts))
	for _, part := range parts {
		switch {
		case part.Image != nil:
			converted = append(converted, block{Type: "image", Source: &source{"base64", part.Image.MediaType, part.Image.Data}})
		case part.Document != nil:
			converted = append(converted, block{Type: "document", Title: part.Document.Name, Source: &source{"base64", wire.DocumentType(part.Document), part.Document.Data}})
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

// markBreakpoints marks the messages, and the system prompt if a mark is left. That one covers the tools too.
func (b *body) markBreakpoints(control cacheControl) {
	mark := func(content []block) {
		if len(content) > 0 {
			content[len(content)-1].Cache = control
		}
	}
	turns := make([]wire.Turn, len(b.Messages))
	for i, m := range b.Messages {
		turns[i] = wire.Turn{IsReply: m.Role == "assistant", CachePoint: m.cachePoint}
	}
	marked := wire.Breakpoints(turns, len(b.Tools) > 0)
	for _, i := range marked {
		mark(b.Messages[i].Content)
	}
	if len(marked) < wire.MostBreakpoints {
		mark(b.System)
	}
}
