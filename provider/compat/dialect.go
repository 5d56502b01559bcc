package compat

import (
	"cmp"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A dialect is how one vendor departs from the common form of the API.
type dialect struct {
	fitID             func(string) string
	completionTokens  bool // max_tokens goes by the name max_completion_tokens
	usageUnasked      bool // a stream ends with its usage, and stream_options is refused
	replyAfterTools   bool // a user message cannot follow a result
	alwaysReasoning   bool // a turn with calls needs reasoning_content, even if another model made it
	noDocuments       bool
	documentURLs      bool // a document goes as document_url, and not as file
	thinkingChunks    bool // reasoning goes back as a part of the content
	cacheKey          bool // the server takes prompt_cache_key
	schemaBesideTools bool // response_format leaves the model free to call tools
	textOnly          bool
	signedCalls       bool // a turn with calls needs a thought signature, even if another model made it
	noSchema          bool
	// defaultCap is sent if the request has no cap, as the server's own is too small to write a file.
	defaultCap   int
	nestedEffort bool // the effort goes in reasoning.effort
	breakpoints  bool // only what is marked is cached
}

func dialectOf(vendor wire.Vendor, client *wire.Client) dialect {
	is := func(v wire.Vendor) bool { return v.Hosts(client.BaseURL) || v == vendor && v != wire.OpenAI }
	model := client.Model.Name
	switch {
	case is(wire.OpenAI), vendor == wire.OpenAI && client.Rules.EncryptsThinking:
		return dialect{fitID: wire.PortableID, completionTokens: true, schemaBesideTools: client.Rules.SchemaBesideTools}
	case is(wire.Mistral):
		return dialect{fitID: mistralID, usageUnasked: true, replyAfterTools: true, documentURLs: true, thinkingChunks: true, cacheKey: client.PromptCaching}
	case is(wire.DeepSeek):
		return dialect{alwaysReasoning: true, noDocuments: true, noSchema: true, textOnly: !client.Rules.SeesImages}
	case is(wire.Groq): // the cap counts against the limit for a minute, so it is no larger than it must be
		return dialect{noDocuments: true, defaultCap: 8192}
	case is(wire.Together):
		row, _ := models.Find(wire.Together.Name, model)
		return dialect{noDocuments: true, replyAfterTools: true, defaultCap: min(cmp.Or(row.MaxOutput, 16384), 32768)}
	case wire.Gemini.Hosts(client.BaseURL):
		return dialect{signedCalls: client.Rules.SignsCalls}
	case is(wire.XAI):
		return dialect{noDocuments: true, schemaBesideTools: client.Rules.SchemaBesideTools}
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
