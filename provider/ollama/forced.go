package ollama

import (
	"encoding/json"

	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// Ollama has no tool choice, but it can hold a reply to a schema. So a forced call is asked for as a typed answer,
// {"name": ..., "arguments": ...}, which is then read as a call.

func callSchema(tools []tool.Spec) json.RawMessage {
	type name struct {
		Enum []string `json:"enum"`
	}
	type properties struct {
		Name      name        `json:"name"`
		Arguments wire.Schema `json:"arguments"`
	}
	type callOf struct {
		Type        string     `json:"type"`
		Description string     `json:"description,omitempty"`
		Properties  properties `json:"properties"`
		Required    []string   `json:"required"`
		Additional  bool       `json:"additionalProperties"`
	}
	calls := make([]callOf, len(tools))
	for i, spec := range tools {
		calls[i] = callOf{
			Type: "object", Description: spec.Description, Required: []string{"name", "arguments"},
			Properties: properties{name{[]string{spec.Name}}, wire.Schema{Of: spec.Schema}},
		}
	}
	schema, _ := json.Marshal(map[string][]callOf{"anyOf": calls}) // with a broken schema nothing is forced, and the reply is refused
	return schema
}
