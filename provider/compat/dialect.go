package compat

import (
	"strings"

	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A dialect is how one vendor departs from the common form of the API.
type dialect struct {
	fitID            func(string) string
	completionTokens bool // max_tokens goes by the name max_completion_tokens
	usageUnasked     bool // a stream ends with its usage, and stream_options is refused
	replyAfterTools  bool // a user message cannot follow a result
	alwaysReasoning  bool // a turn with calls needs reasoning_content, even if another model made it
	textOnly         bool
	nestedEffort     bool // the effort goes in reasoning.effort
	breakpoints      bool // only what is marked is cached
}

func dialectOf(vendor wire.Vendor, client *wire.Client) dialect {
	is := func(v wire.Vendor) bool { return v.Hosts(client.BaseURL) || v == vendor && v != wire.OpenAI }
	model := client.Model.Name
	switch {
	case is(wire.OpenAI), vendor == wire.OpenAI && wire.OpenAIReasons(model):
		return dialect{fitID: wire.PortableID, completionTokens: true}
	case is(wire.Mistral):
		return dialect{fitID: mistralID, usageUnasked: true, replyAfterTools: true}
	case is(wire.DeepSeek):
		return dialect{alwaysReasoning: true, textOnly: true}
	case is(wire.OpenRouter) && strings.Contains(model, "anthropic/"):
		return dialect{fitID: wire.PortableID, nestedEffort: true, breakpoints: client.PromptCaching}
	case is(wire.OpenRouter):
		return dialect{nestedEffort: true, replyAfterTools: strings.Contains(model, "mistralai/")}
	}
	// Ids stay as they are, as some models read them. The server may run a chat template that wants roles to alternate.
	return dialect{replyAfterTools: true}
}

// mistralID returns nine letters and digits.
func mistralID(id string) string {
	const length = 9
	if len(id) == length && wire.PortableID(id) == id && !strings.ContainsAny(id, "_-") {
		return id
	}
	return wire.Digest(id)[:length]
}
