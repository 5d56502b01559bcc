// Package plainjson writes JSON that leaves <, > and & as they are. Rules and hooks match on the text of a call's
// arguments, and some APIs show that text to the model.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Of returns a value as JSON, or nil if it cannot be encoded.
func Of(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return nil
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
