package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Schema encodes a tool's schema as APIs want it: an object with properties, even for a tool without arguments.
type Schema struct{ Of *tool.Schema }

// MarshalJSON returns the schema's text.
func (s Schema) MarshalJSON() ([]byte, error) {
	text, err := s.Of.MarshalJSON()
	text = withoutRootAlternatives(text)
	if err != nil || bytes.Contains(text, []byte(`"properties"`)) && bytes.Contains(text, []byte(`"object"`)) {
		return text, err
	}
	fields := map[string]json.RawMessage{"type": json.RawMessage(`"object"`), "properties": json.RawMessage("{}")}
	_ = json.Unmarshal(text, &fields) // the schema true has no fields, and accepts any object
	return json.Marshal(fields)
}

// An Answer is the schema of a typed answer, in a form that the APIs take.
type Answer struct {
	Schema json.RawMessage
	// Closed says that no object may have other properties than those listed.
	// Strict says that, besides, all of those are required.
	Closed, Strict bool
}

// AnswerOf returns the request's answer schema, or nil if the API cannot hold this reply to it.
// Most servers that enforce a schema keep the model from calling tools, so besideTools says whether this one does not.
func AnswerOf(request *provider.Request, lessons Lessons, besideTools bool) *Answer {
	mayCall := len(request.Tools) > 0 && !request.ToolsOff
	if request.AnswerSchema == nil || lessons.Has(NoSchema) || mayCall && !besideTools || len(Forced(request)) > 0 {
		return nil
	}
	text, _ := request.AnswerSchema.MarshalJSON()     // a broken schema has no text, and fails where the answer is checked
	if string(asObject(text)["type"]) != `"object"` { // the only kind of root that every API takes
		return nil
	}
	answer := &Answer{Schema: text, Closed: true, Strict: true}
	answer.inspect(text)
	return answer
}

func (a *Answer) inspect(schema json.RawMessage) {
	var node struct {
		Type                 json.RawMessage
		Properties           map[string]json.RawMessage
		Required             []string
		AdditionalProperties json.RawMessage
		Items                json.RawMessage
		AnyOf, OneOf, AllOf  []json.RawMessage
		Definitions          map[string]json.RawMessage
		Defs                 map[string]json.RawMessage `json:"$defs"`
	}
	if json.Unmarshal(schema, &node) != nil { // the schema true, which allows anything
		a.Closed, a.Strict = false, false
		return
	}
	if node.Properties != nil || bytes.Contains(node.Type, []byte(`"object"`)) {
		a.Closed = a.Closed && string(node.AdditionalProperties) == "false"
		a.Strict = a.Strict && a.Closed && len(node.Required) == len(node.Properties)
	}
	inner := slices.Concat(node.AnyOf, node.OneOf, node.AllOf)
	for _, named := range []map[string]json.RawMessage{node.Properties, node.Definitions, node.Defs} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	if node.Items != nil {
		inner = append(inner, node.Items)
	}
	for _, schema := range inner {
		a.inspect(schema)
	}
}
