package compat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/chain"
	"github.com/architect-sdk/architect/tool"
)

// A patch is what one message needs that langchaingo cannot express.
type patch struct {
	reasoning  *string
	details    json.RawMessage
	content    []object // in place of langchaingo's
	callExtras []json.RawMessage
	breakpoint bool
}

// opaque says how reasoning goes back. Reasoning that came in neither form stays behind, as servers refuse fields they do not know.
type opaque struct {
	AsContent bool            `json:"as_content,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
	// CallExtras holds the extra_content of each call, in order. Gemini puts its thought signature there.
	CallExtras []json.RawMessage `json:"call_extras,omitempty"`
}

// messages converts the history, and returns a patch for each message.
func (p *Provider) messages(request *provider.Request) (messages []llms.MessageContent, patches []patch) {
	add := func(message llms.MessageContent, extra patch) {
		messages, patches = append(messages, message), append(patches, extra)
	}
	if strings.TrimSpace(request.System) != "" {
		add(llms.TextParts(llms.ChatMessageTypeSystem, request.System), patch{breakpoint: p.dialect.breakpoints})
	}
	history := wire.LiftMedia(wire.History(request.Messages, p.client.Maker, p.dialect.fitID))
	for i, message := range history {
		switch message.Role {
		case provider.Assistant:
			add(p.reply(message.Parts))
		case provider.Tool:
			for _, part := range message.Parts {
				add(chain.Result(part.Result), patch{})
			}
		default:
			if p.dialect.replyAfterTools && i > 0 && history[i-1].Role == provider.Tool {
				add(llms.TextParts(llms.ChatMessageTypeAI, "I have the results."), patch{})
			}
			add(p.user(message.Parts))
		}
	}
	if p.dialect.breakpoints {
		isReply := func(i int) bool { return messages[i].Role == llms.ChatMessageTypeAI }
		for _, i := range wire.Breakpoints(len(messages), isReply, len(request.Tools) > 0) {
			patches[i].breakpoint = true
		}
	}
	return messages, patches
}

func (p *Provider) user(parts []tool.Part) (llms.MessageContent, patch) {
	if p.dialect.textOnly && len(wire.Images(parts)) > 0 {
		return llms.TextParts(llms.ChatMessageTypeHuman, wire.Text(parts)+"\n\n(An image was left out, as this model cannot see images.)"), patch{}
	}
	var extra patch
	if slices.ContainsFunc(parts, tool.Part.IsMedia) {
		for _, part := range parts {
			extra.content = append(extra.content, p.userPart(part))
		}
	}
	return llms.TextParts(llms.ChatMessageTypeHuman, wire.Text(parts)), extra
}

func (p *Provider) userPart(part tool.Part) object {
	switch {
	case part.Image != nil:
		return object{"type": encode("image_url"), "image_url": encode(object{"url": encode(wire.DataURL(part.Image))})}
	case part.Document != nil && p.dialect.documentURLs:
		return object{"type": encode("document_url"), "document_url": encode(wire.DocumentURL(part.Document))}
	case part.Document != nil:
		file := object{"filename": encode(wire.DocumentName(part.Document)), "file_data": encode(wire.DocumentURL(part.Document))}
		return object{"type": encode("file"), "file": encode(file)}
	}
	return textPart(part.Text)
}

func textPart(text string) object { return object{"type": encode("text"), "text": encode(text)} }

// unsignedCall is what Gemini takes in place of a signature, for calls that another model made.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (p *Provider) reply(parts []tool.Part) (message llms.MessageContent, extra patch) {
	message = llms.TextParts(llms.ChatMessageTypeAI, wire.Text(parts))
	for _, part := range parts {
		var back opaque
		switch {
		case part.Call != nil:
			message.Parts = append(message.Parts, chain.Call(part.Call))
			if p.dialect.alwaysReasoning && extra.reasoning == nil {
				extra.reasoning = new("")
			}
		case part.Reasoning != nil && json.Unmarshal(part.Reasoning.Opaque, &back) == nil:
			extra.details = back.Details
			extra.callExtras = back.CallExtras
			if back.AsContent {
				extra.reasoning = &part.Reasoning.Text
			} else if p.dialect.thinkingChunks && part.Reasoning.Text != "" {
				extra.content = []object{{"type": encode("thinking"), "thinking": encode([]object{textPart(part.Reasoning.Text)})}}
			}
		}
	}
	if text := wire.Text(parts); extra.content != nil && text != "" {
		extra.content = append(extra.content, textPart(text))
	}
	if p.dialect.signedCalls && extra.callExtras == nil && len(message.Parts) > 1 {
		extra.callExtras = []json.RawMessage{json.RawMessage(unsignedCall)}
	}
	return message, extra
}
