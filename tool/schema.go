package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is a JSON Schema that can check values. A nil Schema describes any object.
type Schema struct {
	text     json.RawMessage
	resolved func() (*jsonschema.Resolved, error) // on first use: most tools of a run are never called
	rules    func(data []byte) error              // a Go type's validate tags
	of       reflect.Type                         // that it was derived from, if any
	err      error
}

// SchemaFor derives a schema from T. A field is required unless its json tag says omitempty or omitzero,
// its jsonschema tag describes it, and its validate tag (github.com/go-playground/validator) is enforced.
// A type that JSON cannot describe gives a schema that refuses everything and says why.
func SchemaFor[T any]() *Schema {
	derived, tagged, err := derive(reflect.TypeFor[T]())
	if err != nil {
		return &Schema{err: fmt.Errorf("%s has no schema: %w", reflect.TypeFor[T](), err)}
	}
	s := &Schema{of: reflect.TypeFor[T]()}
	if tagged {
		s.rules = checkTags[T]
		if err := tryTags[T](); err != nil {
			return &Schema{err: err}
		}
	}
	s.text, s.err = json.Marshal(derived)
	s.resolved = sync.OnceValues(func() (*jsonschema.Resolved, error) { return derived.Resolve(nil) })
	return s
}

// ParseSchema reads a JSON Schema of draft 7 or 2020-12. It fetches no remote reference.
func ParseSchema(data []byte) (*Schema, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if v := parsed.Schema; v != "" && !strings.Contains(v, "/draft-07/") && !strings.Contains(v, "/2020-12/") {
		return nil, fmt.Errorf("the schema is of %s, and only drafts 7 and 2020-12 can be checked", v)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &Schema{text: bytes.Clone(data), resolved: func() (*jsonschema.Resolved, error) { return resolved, nil }}, nil
}

// MarshalJSON returns the schema's text.
func (s *Schema) MarshalJSON() ([]byte, error) {
	if s == nil {
		return []byte(`{"type":"object","properties":{}}`), nil
	}
	return s.text, s.err
}

// Validate reports how the JSON in data departs from the schema.
func (s *Schema) Validate(data []byte) error {
	if s == nil {
		return nil
	}
	if s.err != nil {
		return s.err
	}
	if err := s.validateShape(data); err != nil {
		return err
	}
	if s.rules != nil {
		return s.rules(data)
	}
	return nil
}

func (s *Schema) validateShape(data []byte) error {
	resolved, err := s.resolved()
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if err := resolved.Validate(value); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}
