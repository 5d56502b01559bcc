package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/think"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const malformedShown = 500 // bytes

// normalize makes a reply safe to keep. One blank text, reused id or broken argument in the history
// would make every later request fail. Position is the reply's place in the history.
func normalize(reply provider.Message, usedIDs map[string]struct{}, position int) provider.Message {
	reply.Parts = liftThoughts(reply.Parts)
	hasText := strings.TrimSpace(reply.Text()) != ""
	parts := make([]tool.Part, 0, len(reply.Parts))
	for i, part := range reply.Parts {
		if part.Call == nil {
			if part.Reasoning != nil || part.Image != nil || hasText && part.Text != "" {
				parts = append(parts, part)
			}
			continue
		}
		call := normalizeArgs(*part.Call)
		for attempt := 0; call.ID == "" || taken(call.ID, usedIDs, parts); attempt++ {
			call.ID = fmt.Sprintf("call_%d_%d_%d", position, i, attempt) // not random, so that cached runs repeat
		}
		parts = append(parts, tool.Part{Call: &call})
	}
	reply.Role, reply.Parts = provider.Assistant, parts
	return reply
}

// liftThoughts makes reasoning of the <think> blocks that open a reply's text, for a provider that has not done so.
func liftThoughts(parts []tool.Part) []tool.Part {
	first := slices.IndexFunc(parts, func(p tool.Part) bool { return p.Text != "" })
	if first < 0 {
		return parts
	}
	thought, answer := think.Split(parts[first].Text)
	if answer == parts[first].Text {
		return parts
	}
	return slices.Concat(parts[:first], []tool.Part{{Reasoning: &tool.Reasoning{Text: thought}}, {Text: answer}}, parts[first+1:])
}

func hasCalls(reply provider.Message) bool {
	return slices.ContainsFunc(reply.Parts, func(p tool.Part) bool { return p.Call != nil })
}

func taken(id string, usedIDs map[string]struct{}, earlier []tool.Part) bool {
	_, used := usedIDs[id]
	return used || slices.ContainsFunc(earlier, func(p tool.Part) bool { return p.Call != nil && p.Call.ID == id })
}

func normalizeArgs(call tool.Call) tool.Call {
	args := bytes.TrimSpace(call.Args)
	switch {
	case len(args) == 0, string(args) == "null":
		call.Args = json.RawMessage("{}")
	case args[0] != '{' || !json.Valid(args):
		call.Args, call.Malformed = json.RawMessage("{}"), text.Ends(string(args), malformedShown)
	}
	return call
}

// isEmpty reports whether a normalized reply has neither text nor calls.
func isEmpty(reply provider.Message) bool {
	return !slices.ContainsFunc(reply.Parts, func(p tool.Part) bool { return p.Call != nil || p.Text != "" })
}
