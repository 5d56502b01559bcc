package compat

import (
	"encoding/json"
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
	breakpoint bool
}

// opaque says how reasoning goes back. Reasoning that came in neither form stays behind, as servers refuse fields they do not know.
type opaque struct {
	AsContent bool            `json:"as_content,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
}

// messages converts the history, and returns a patch for each message.
func (p *Provider) messages(request *provider.Request) (messages []llms.MessageContent, patches []patch) {
	add := func(message llms.MessageContent, extra patch) {
		messages, patches = append(messages, message), append(patches, extra)
	}
	if strings.TrimSpace(request.System) != "" {
		add(llms.TextParts(llms.ChatMessageTypeSystem, request.System), patch{breakpoint: p.dialect.breakpoints})
	}
	history := wire.LiftImages(wire.History(request.Messages, p.client.Maker, p.dialect.fitID))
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
			add(p.user(message.Parts), patch{})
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

func (p *Provider) user(parts []tool.Part) llms.MessageContent {
	if len(wire.Images(parts)) == 0 {
		return llms.TextParts(llms.ChatMessageTypeHuman, wire.Text(parts))
	}
	if p.dialect.textOnly {
		return llms.TextParts(llms.ChatMessageTypeHuman, wire.Text(parts)+"\n\n(An image was left out, as this model cannot see images.)")
	}
	message := llms.MessageContent{Role: llms.ChatMessageTypeHuman}
	for _, part := range parts {
		if part.Image != nil {
			message.Parts = append(message.Parts, llms.ImageURLPart(wire.DataURL(part.Image)))
		} else {
			message.Parts = append(message.Parts, llms.TextPart(part.Text))
		}
	}
	return message
}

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
			if back.AsContent {
				extra.reasoning = &part.Reasoning.Text
			}
		}
	}
	return message, extra
}
