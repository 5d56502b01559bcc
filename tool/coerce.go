package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/architect-sdk/architect/internal/plainjson"
)

// Accept checks a model's arguments, and returns them as the tool should get them. Arguments that fit come back unchanged.
// In others, null for an optional argument counts as absent, and a string that holds the number, boolean, list or object
// that the schema asks for counts as that value. Nothing is guessed: what still does not fit is an error.
func (s *Schema) Accept(args json.RawMessage) (json.RawMessage, error) {
	err := s.Validate(args)
	if err == nil || s.err != nil || !json.Valid(args) {
		return args, err
	}
	resolved, resolveErr := s.resolved()
	if resolveErr != nil {
		return args, err
	}
	c := coercion{root: resolved.Schema()}
	coerced := c.value(c.root, args)
	switch err = s.Validate(coerced); {
	case err == nil:
		return coerced, nil
	case c.advice != "":
		return args, fmt.Errorf("%w. %s", err, c.advice)
	}
	return args, err
}

// A coercion is one walk over arguments beside their schema. Values stay encoded, so large numbers keep every digit.
type coercion struct {
	root   *jsonschema.Schema
	advice string // the right names, for the first object that has a wrong one
}

func (c *coercion) value(s *jsonschema.Schema, data json.RawMessage) json.RawMessage {
	data = bytes.TrimSpace(data)
	forms := c.forms(s, 0)
	if data[0] == '"' && len(ofType(forms, "string")) == 0 {
		data = unquote(data, forms)
	}
	// Where several forms would take an object or a list, it is not plain which one was meant.
	if objects := ofType(forms, "object"); data[0] == '{' && len(objects) == 1 {
		return c.object(objects[0], data)
	}
	if lists := ofType(forms, "array"); data[0] == '[' && len(lists) == 1 {
		return c.list(lists[0], data)
	}
	return data
}

func (c *coercion) object(s *jsonschema.Schema, data json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil {
		return data
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		property := s.Properties[name]
		switch {
		case property == nil && s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil: // the schema "false"
			if c.advice == "" {
				c.advice = rightNames(s)
			}
		case property == nil:
			fields[name] = c.value(s.AdditionalProperties, fields[name])
		case string(fields[name]) == "null" && !slices.Contains(s.Required, name) && len(ofType(c.forms(property, 0), "null")) == 0:
			delete(fields, name)
		default:
			fields[name] = c.value(property, fields[name])
		}
	}
	return encodeOr(fields, data)
}

func (c *coercion) list(s *jsonschema.Schema, data json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		return data
	}
	for i, item := range items {
		items[i] = c.value(s.Items, item)
	}
	return encodeOr(items, data)
}

// forms returns the alternatives that a schema offers, with references to its own definitions followed.
func (c *coercion) forms(s *jsonschema.Schema, depth int) []*jsonschema.Schema {
	const deepest = 8 // references may run in a circle
	if s == nil || depth > deepest {
		return []*jsonschema.Schema{{}}
	}
	if s.Type != "" || s.Types != nil {
		return []*jsonschema.Schema{s}
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		return c.forms(c.root.Defs[name], depth+1)
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		return c.forms(c.root.Definitions[name], depth+1)
	}
	var forms []*jsonschema.Schema
	for _, alternative := range slices.Concat(s.AnyOf, s.OneOf, s.AllOf) {
		forms = append(forms, c.forms(alternative, depth+1)...)
	}
	if forms == nil {
		return []*jsonschema.Schema{s}
	}
	return forms
}

// ofType returns the forms that take a JSON type. A form that names no type takes all.
func ofType(forms []*jsonschema.Schema, name string) []*jsonschema.Schema {
	return slices.DeleteFunc(slices.Clone(forms), func(s *jsonschema.Schema) bool {
		return s.Type != name && !slices.Contains(s.Types, name) && (s.Type != "" || s.Types != nil)
	})
}

// unquote returns the JSON value inside a string, if one of the forms takes it, and otherwise the string.
func unquote(quoted json.RawMessage, forms []*jsonschema.Schema) json.RawMessage {
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	text = strings.TrimSpace(text)
	takes := func(name string) bool { return len(ofType(forms, name)) > 0 }
	if word := strings.ToLower(text); (word == "true" || word == "false") && takes("boolean") {
		return json.RawMessage(word)
	}
	if !json.Valid([]byte(text)) {
		return quoted
	}
	isNumber := strings.ContainsAny(text[:1], "-0123456789")
	if isNumber && takes("integer") {
		return json.RawMessage(strings.TrimSuffix(text, ".0"))
	}
	if isNumber && takes("number") || text[0] == '[' && takes("array") || text[0] == '{' && takes("object") {
		return json.RawMessage(text)
	}
	return quoted
}

func rightNames(s *jsonschema.Schema) string {
	names := slices.Sorted(maps.Keys(s.Properties))
	if len(names) == 0 {
		return "It takes no arguments."
	}
	for i, name := range names {
		if slices.Contains(s.Required, name) {
			names[i] += " (required)"
		}
	}
	return "The right names are: " + strings.Join(names, ", ") + "."
}

func encodeOr(value any, fallback json.RawMessage) json.RawMessage {
	if encoded := plainjson.Of(value); encoded != nil {
		return encoded
	}
	return fallback
}
