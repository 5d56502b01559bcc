package compat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type message struct {
	Role string `json:"role"`
	// Content is a string or a []part. A type with a MarshalJSON method would have its whole text scanned twice.
	Content   any             `json:"content"`
	Calls     []sentCall      `json:"tool_calls,omitempty"`
	CallID    string          `json:"tool_call_id,omitempty"`
	Reasoning *string         `json:"reasoning_content,omitempty"`
	Details   json.RawMessage `json:"reasoning_details,omitempty"`

	cachePoint bool
}

type part struct {
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
	DocumentURL  string          `json:"document_url,omitempty"`
	File         file            `json:"file,omitzero"`
	Image        imageURL        `json:"image_url,omitzero"`
	Text         *string         `json:"text,omitempty"`
	Thinking     []part          `json:"thinking,omitempty"`
	Type         string          `json:"type"`
}

type imageURL struct {
	URL string `json:"url"`
}

type file struct {
	Data string `json:"file_data"`
	Name string `json:"filename"`
}

type sentCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// opaque says how reasoning goes back. Reasoning that came in neither form stays behind, as servers refuse fields they do not know.
type opaque struct {
	AsContent bool            `json:"as_content,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
	// CallExtras holds the extra_content of each call, in order. Gemini puts its thought signature there.
	CallExtras []json.RawMessage `json:"call_extras,omitempty"`
}

// messages converts the system prompt and the history.
func (p *Provider) messages(request *provider.Request) []message {
	history := wire.LiftMedia(wire.History(request.Messages, p.client.Maker, p.dialect.fitID))
	messages := make([]message, 0, len(history)+1)
	if strings.TrimSpace(request.System) != "" {
		messages = append(messages, message{Role: "system", Content: request.System})
	}
	for i, each := range history {
		switch each.Role {
		case provider.Assistant:
			messages = append(messages, p.reply(each.Parts))
		case provider.Tool:
			for _, result := range each.Parts {
				messages = append(messages, message{Role: "tool", Content: result.Result.Text(), CallID: result.Result.CallID})
			}
		default:
			if p.dialect.replyAfterTools && i > 0 && history[i-1].Role == provider.Tool {
				messages = append(messages, message{Role: "assistant", Content: "I have the results."})
			}
			messages = append(messages, p.user(each.Parts))
		}
		if each.CachePoint && len(messages) > 0 {
			messages[len(messages)-1].cachePoint = true
		}
	}
	if p.dialect.breakpoints && len(messages) > 0 {
		p.markForCache(messages, request)
	}
	return messages
}

func (p *Provider) markForCache(messages []message, request *provider.Request) {
	control := json.RawMessage(`{"type":"ephemeral"}`)
	if p.client.Rules.Cache.IsLong(request.CacheLifetime) {
		control = json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	}
	turns := make([]wire.Turn, len(messages))
	for i, m := range messages {
		turns[i] = wire.Turn{IsReply: m.Role == "assistant", CachePoint: m.cachePoint}
	}
	marked := wire.Breakpoints(turns, len(request.Tools) > 0)
	if messages[0].Role == "system" && len(marked) < wire.MostBreakpoints {
		marked = append(marked, 0)
	}
	for _, i := range marked {
		parts, _ := messages[i].Content.([]part)
		if text, isText := messages[i].Content.(string); isText {
			parts = []part{textPart(text)}
		}
		parts[len(parts)-1].CacheControl = control
		messages[i].Content = parts
	}
}

func (p *Provider) user(parts []tool.Part) message {
	switch {
	case p.dialect.textOnly && len(wire.Images(parts)) > 0:
		return message{Role: "user", Content: wire.Text(parts) + "\n\n(An image was left out, as this model cannot see images.)"}
	case !slices.ContainsFunc(parts, tool.Part.IsMedia):
		return message{Role: "user", Content: wire.Text(parts)}
	}
	content := make([]part, len(parts))
	for i, each := range parts {
		content[i] = p.userPart(each)
	}
	return message{Role: "user", Content: content}
}

func (p *Provider) userPart(from tool.Part) part {
	switch {
	case from.Image != nil:
		return part{Type: "image_url", Image: imageURL{wire.DataURL(from.Image)}}
	case from.Document != nil && p.dialect.documentURLs:
		return part{Type: "document_url", DocumentURL: wire.DocumentURL(from.Document)}
	case from.Document != nil:
		return part{Type: "file", File: file{Name: wire.DocumentName(from.Document), Data: wire.DocumentURL(from.Document)}}
	}
	return textPart(from.Text)
}

func textPart(text string) part { return part{Type: "text", Text: &text} }

func (p *Provider) reply(parts []tool.Part) message {
	text := wire.Text(parts)
	m := message{Role: "assistant", Content: text}
	var back opaque
	for _, each := range parts {
		switch {
		case each.Call != nil:
			call := sentCall{ID: each.Call.ID, Type: "function"}
			call.Function.Name, call.Function.Arguments = each.Call.Name, string(each.Call.Args)
			m.Calls = append(m.Calls, call)
		case each.Reasoning == nil || json.Unmarshal(each.Reasoning.Opaque, &back) != nil:
		case back.AsContent:
			m.Reasoning = &each.Reasoning.Text
		case p.dialect.thinkingChunks && each.Reasoning.Text != "":
			content := []part{{Type: "thinking", Thinking: []part{textPart(each.Reasoning.Text)}}}
			if text != "" {
				content = append(content, textPart(text))
			}
			m.Content = content
		}
	}
	m.Details = back.Details
	if len(m.Calls) > 0 {
		p.completeCalls(&m, back.CallExtras)
	}
	return m
}

// unsignedCall is what Gemini takes in place of a signature, for calls that another model made.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// completeCalls adds what the server demands of a turn with calls, even if another model made it.
func (p *Provider) completeCalls(m *message, extras []json.RawMessage) {
	if p.dialect.alwaysReasoning && m.Reasoning == nil {
		m.Reasoning = new("")
	}
	if p.dialect.signedCalls && extras == nil {
		extras = []json.RawMessage{json.RawMessage(unsignedCall)}
	}
	for i, extra := range extras[:min(len(m.Calls), len(extras))] {
		if wire.Present(extra) {
			m.Calls[i].Extra = extra
		}
	}
}
