package wire

import (
	"bytes"
	"encoding/json"

	"github.com/architect-sdk/architect/tool"
)

// A Schema encodes a tool's schema as APIs want it: an object with properties, even for a tool without arguments.
type Schema struct{ Of *tool.Schema }

// MarshalJSON returns the schema's text.
func (s Schema) MarshalJSON() ([]byte, error) {
	text, err := s.Of.MarshalJSON()
	if err != nil || bytes.Contains(text, []byte(`"properties"`)) && bytes.Contains(text, []byte(`"object"`)) {
		return text, err
	}
	fields := map[string]json.RawMessage{"type": json.RawMessage(`"object"`), "properties": json.RawMessage("{}")}
	_ = json.Unmarshal(text, &fields) // the schema true has no fields, and accepts any object
	return json.Marshal(fields)
}
