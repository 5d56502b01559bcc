package tool

import (
	"bytes"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// A flat schema is an object of a few plain strings, numbers and booleans, as most tools take. Arguments that plainly
// fit one skip the general validator, which would otherwise be half the cost of a step.
type flat struct {
	properties map[string]flatProperty
	required   uint64 // one bit for each property
}

type flatProperty struct {
	kind string
	bit  uint64
}

// flatten returns nil unless s, which was derived from a Go type, is flat.
func flatten(s *jsonschema.Schema) *flat {
	if s.Type != "object" || len(s.Properties) > 64 {
		return nil
	}
	f := &flat{properties: map[string]flatProperty{}}
	for name, p := range s.Properties {
		if p.Enum == nil && p.Minimum == nil && p.Maximum == nil {
			f.properties[name] = flatProperty{p.Type, 1 << len(f.properties)}
		}
	}
	for _, name := range s.Required {
		p, ok := f.properties[name]
		if !ok {
			return nil
		}
		f.required |= p.bit
	}
	return f
}

// fits reports true only for data that the schema accepts. False leaves the question open.
func (f *flat) fits(data []byte) bool {
	if f == nil || !json.Valid(data) {
		return false
	}
	rest, ok := bytes.CutPrefix(skip(data), []byte("{"))
	var seen uint64
	for rest = skip(rest); ok && rest[0] != '}'; rest = skip(rest) {
		var name, value []byte
		name, rest = token(rest)
		value, rest = token(skip(rest))
		p := f.properties[string(name[1:len(name)-1])]
		ok, seen = p.takes(value), seen|p.bit
	}
	return ok && seen&f.required == f.required
}

func (p flatProperty) takes(value []byte) bool {
	switch p.kind {
	case "string":
		return value[0] == '"'
	case "boolean":
		return value[0] == 't' || value[0] == 'f'
	case "integer", "number":
		return len(value) < 16 && len(bytes.TrimLeft(value, "-0123456789")) == 0
	}
	return false
}

func skip(data []byte) []byte { return bytes.TrimLeft(data, " \t\r\n,:") }

// token cuts a string or a scalar from the start of valid JSON. Of anything else it cuts a piece that no property takes.
func token(data []byte) (value, rest []byte) {
	if data[0] != '"' {
		end := bytes.IndexAny(data, " \t\r\n,}")
		return data[:end], data[end:]
	}
	end := 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return data[:end+1], data[end+1:]
}
