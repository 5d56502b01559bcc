package compat

import (
	"bytes"
	"encoding/json"

	"github.com/architect-sdk/architect/provider/internal/wire"
)

// details collects reasoning_details. A stream splits the text of a block over many entries,
// and its signature holds only for the whole.
type details []*detail

type detail struct {
	fields  object
	textKey string
	text    []byte
}

func (d *details) add(piece object) {
	var kind, text string
	_ = json.Unmarshal(piece["type"], &kind) // a block of no known type is kept as it is
	textKey := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	_ = json.Unmarshal(piece[textKey], &text) // the entry with the signature has no text
	if n := len(*d); n == 0 || !(*d)[n-1].continues(textKey, piece) {
		*d = append(*d, &detail{fields: object{}, textKey: textKey})
	}
	last := (*d)[len(*d)-1]
	last.text = append(last.text, text...)
	for name, value := range piece {
		if !filled(last.fields[name]) {
			last.fields[name] = value
		}
	}
}

func (d *detail) continues(textKey string, piece object) bool {
	bothSigned := filled(d.fields["signature"]) && filled(piece["signature"])
	return textKey != "" && textKey == d.textKey && bytes.Equal(d.fields["index"], piece["index"]) && !bothSigned
}

func filled(field json.RawMessage) bool { return wire.Present(field) && string(field) != `""` }

func (d details) encode() json.RawMessage {
	if len(d) == 0 {
		return nil
	}
	blocks := make([]object, len(d))
	for i, block := range d {
		if len(block.text) > 0 {
			block.fields[block.textKey] = encode(string(block.text))
		}
		blocks[i] = block.fields
	}
	return encode(blocks)
}

// object is a JSON object whose values stay encoded.
type object map[string]json.RawMessage

// encode is for values that always encode: strings, and JSON that was just decoded.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
