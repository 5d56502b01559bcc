package openai

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type body struct {
	Model       string        `json:"model"`
	Store       bool          `json:"store"`
	Stream      bool          `json:"stream,omitempty"`
	Include     []string      `json:"include,omitempty"`
	Reasoning   reasoning     `json:"reasoning,omitzero"`
	MaxTokens   int           `json:"max_output_tokens,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
	CacheKey    string        `json:"prompt_cache_key,omitempty"`
	Cache       cacheOptions  `json:"prompt_cache_options,omitzero"`
	Tools       []declaration `json:"tools,omitempty"`
	ToolChoice  any           `json:"tool_choice,omitempty"` // a word or a namedChoice
	Text        *textConfig   `json:"text,omitempty"`
	Input       []inputItem   `json:"input"`

	messageType string
	freeform    freeformTools
	marksCache  bool
}

type cacheOptions struct {
	Lifetime string `json:"ttl"`
}

type breakpoint struct {
	Mode string `json:"mode"`
}

type reasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary,omitempty"`
}

type namedChoice struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

type textConfig struct {
	Format format `json:"format"`
}

type format struct {
	Type   string          `json:"type"`
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

type declaration struct {
	Type        string       `json:"type"`
	Name        string       `json:"name"`
	Description string       `json:"description,omitempty"`
	Parameters  *wire.Schema `json:"parameters,omitempty"`
	Strict      *bool        `json:"strict,omitempty"` // left out it means true, which makes every argument required
	Format      *grammar     `json:"format,omitempty"`
}

type inputItem struct {
	Type      string  `json:"type,omitempty"`
	Role      string  `json:"role,omitempty"`
	Content   any     `json:"content,omitempty"` // a string or []content
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Input     *string `json:"input,omitempty"`
	Output    any     `json:"output,omitempty"` // a string or []content
	opaque
}

// opaque is what must go back besides text and calls: a reasoning item, or the phase of the message that follows.
type opaque struct {
	ID        string    `json:"id,omitempty"`
	Summary   []content `json:"summary,omitzero"`
	Encrypted string    `json:"encrypted_content,omitempty"`
	Phase     string    `json:"phase,omitempty"`
}

type content struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
	Refusal  string `json:"refusal,omitempty"`

	Breakpoint breakpoint `json:"prompt_cache_breakpoint,omitzero"`
}

const fewestOutputTokens = 16

func (p *Provider) body(request *provider.Request, lessons wire.Lessons) *body {
	c := p.client
	b := &body{Model: c.Model.Name, Stream: c.Streaming}
	if !c.OwnHost {
		b.messageType = "message" // OpenAI infers it, but llama.cpp refuses a reply without it
	}
	maker, instructor := c.Maker, "system"
	if c.Rules.EncryptsThinking && !lessons.Has(wire.NoEncryption) {
		b.Include, instructor = []string{"reasoning.encrypted_content"}, "developer"
	}
	if !c.Rules.NoTemperature && !lessons.Has(wire.NoTemperature) {
		b.Temperature = request.Temperature
	}
	if c.Rules.Thinking == models.Never {
		maker = "" // these refuse reasoning items
	} else if c.Effort != "" && !lessons.Has(wire.NoEffort) {
		b.Reasoning.Effort = c.Effort
		if !lessons.Has(wire.NoSummary) {
			b.Reasoning.Summary = "auto"
		}
	}
	if request.MaxTokens > 0 {
		b.MaxTokens = max(request.MaxTokens, fewestOutputTokens)
	}
	if c.PromptCaching && c.OwnHost && !lessons.Has(wire.NoCacheKey) {
		b.CacheKey = wire.Digest(request.System) // steers requests with one prefix to one cache
	}
	if c.PromptCaching && c.OwnHost && c.Rules.Cache.Long > 0 && !lessons.Has(wire.NoCacheOptions) {
		b.marksCache = true
		if c.Rules.Cache.IsLong(request.CacheLifetime) {
			b.Cache.Lifetime = "12h"
		}
	}
	if c.Rules.Freeform && !lessons.Has(wire.NoFreeform) {
		b.freeform = freeformAmong(request.Tools)
	}
	for _, spec := range request.Tools {
		b.Tools = append(b.Tools, b.freeform.declare(spec))
	}
	messages := request.Messages
	switch forced := wire.Forced(request); {
	case request.ToolsOff && len(b.Tools) > 0:
		b.ToolChoice = "none"
	case len(forced) == 0:
	case lessons.Has(wire.NoForcedTool):
		messages = wire.AskToCall(request)
	case len(forced) == len(request.Tools):
		b.ToolChoice = "required"
	case b.freeform.has(request.ToolChoice):
		b.ToolChoice = namedChoice{"custom", request.ToolChoice}
	default:
		b.ToolChoice = namedChoice{"function", request.ToolChoice}
	}
	if answer := wire.AnswerOf(request, lessons, c.Rules.SchemaBesideTools); answer != nil {
		b.Text = &textConfig{format{"json_schema", "answer", answer.Strict, answer.Schema}}
	}
	if strings.TrimSpace(request.System) != "" {
		b.Input = append(b.Input, inputItem{Role: instructor, Content: request.System})
	}
	var cachePoints []int
	for _, message := range wire.History(messages, maker, wire.PortableID) {
		switch message.Role {
		case provider.Assistant:
			b.addReply(message.Parts)
		case provider.Tool:
			b.addResults(message.Parts)
		default:
			b.Input = append(b.Input, inputItem{Role: "user", Content: contents(message.Parts)})
		}
		if message.CachePoint && message.Role != provider.Assistant {
			cachePoints = append(cachePoints, len(b.Input)-1)
		}
	}
	if b.marksCache {
		b.markBreakpoints(cachePoints)
	}
	return b
}

// markBreakpoints marks the last two of these input items. The server marks the end of the prompt by itself.
func (b *body) markBreakpoints(items []int) {
	for _, i := range items[max(0, len(items)-2):] {
		item := &b.Input[i]
		if text, isText := item.Output.(string); isText {
			item.Output = []content{{Type: "input_text", Text: text}}
		}
		pieces, _ := item.Output.([]content)
		if pieces == nil {
			pieces, _ = item.Content.([]content)
		}
		if len(pieces) > 0 {
			pieces[len(pieces)-1].Breakpoint.Mode = "explicit"
		}
	}
}

func (b *body) addReply(parts []tool.Part) {
	phase := ""
	for _, part := range parts {
		var back opaque
		switch {
		case part.Call != nil:
			b.Input = append(b.Input, b.freeform.call(part.Call))
		case part.Text != "":
			b.Input = append(b.Input, inputItem{Type: b.messageType, Role: "assistant", Content: part.Text, opaque: opaque{Phase: phase}})
			phase = ""
		case part.Reasoning == nil || json.Unmarshal(part.Reasoning.Opaque, &back) != nil:
		case back.Encrypted != "": // nothing is stored, so an id alone would not be found
			back.Summary = append([]content{}, back.Summary...) // required, even if empty
			b.Input = append(b.Input, inputItem{Type: "reasoning", opaque: back})
		case back.Phase == commentary && part.Reasoning.Text != "":
			b.Input = append(b.Input, inputItem{Type: b.messageType, Role: "assistant", Content: part.Reasoning.Text, opaque: opaque{Phase: commentary}})
		default:
			phase = back.Phase
		}
	}
	// Reasoning is refused without the item that it led to.
	for len(b.Input) > 0 && b.Input[len(b.Input)-1].Type == "reasoning" {
		b.Input = b.Input[:len(b.Input)-1]
	}
}

func (b *body) addResults(parts []tool.Part) {
	for _, part := range parts {
		item := inputItem{Type: b.freeform.outputType(part.Result.CallID), CallID: part.Result.CallID, Output: part.Result.Text()}
		if slices.ContainsFunc(part.Result.Parts, tool.Part.IsMedia) {
			item.Output = contents(part.Result.Parts)
		}
		b.Input = append(b.Input, item)
	}
}

func contents(parts []tool.Part) (converted []content) {
	for _, part := range parts {
		if part.Image != nil {
			converted = append(converted, content{Type: "input_image", ImageURL: wire.DataURL(part.Image)})
		} else if part.Document != nil {
			converted = append(converted, content{Type: "input_file", Filename: wire.DocumentName(part.Document), FileData: wire.DocumentURL(part.Document)})
		} else if part.Text != "" {
			converted = append(converted, content{Type: "input_text", Text: part.Text})
		}
	}
	return converted
}
