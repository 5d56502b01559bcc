package tool

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/google/jsonschema-go/jsonschema"
)

var tagValidator = sync.OnceValue(func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(jsonName)
	return v
})

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(name, field.Name)
}

// refine fits a derived schema to what models need, and reports whether the type has validate tags.
// Several providers refuse a list of types, so "null" goes wherever leaving the value out or empty says the same.
func refine(s *jsonschema.Schema, t reflect.Type) (tagged bool) {
	if s == nil {
		return false
	}
	if s.Ref != "" {
		refineReference(s, t)
		return false
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if describeEncoded(s, t) {
		return false
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		dropNull(s)
		return refine(s.Items, t.Elem())
	case reflect.Map:
		return refine(s.AdditionalProperties, t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			property := s.Properties[jsonName(field)]
			if property == nil {
				continue
			}
			if !slices.Contains(s.Required, jsonName(field)) {
				dropNull(property)
			}
			rules := field.Tag.Get("validate")
			showRules(property, rules)
			tagged = refine(property, field.Type) || rules != "" || tagged
		}
	default:
	}
	return tagged
}

// describeEncoded corrects the schema of a type whose JSON is unlike its Go structure, and reports whether t is one.
func describeEncoded(s *jsonschema.Schema, t reflect.Type) bool {
	encoded := jsonschema.Schema{Description: s.Description, Enum: s.Enum}
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		encoded.Description = cmp.Or(s.Description, "Any JSON value") // an empty schema is sent as true, which some APIs refuse
	case t == reflect.TypeFor[time.Time]():
		encoded.Type, encoded.Format = "string", "date-time"
	case t == reflect.TypeFor[json.Number]():
		encoded.Type = "number"
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) && !pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		encoded.Type = "string"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		encoded.Type, encoded.Description = "string", strings.TrimSpace(s.Description+" (base64)")
	default:
		return false
	}
	if t.Kind() != reflect.Slice && slices.Contains(s.Types, "null") { // a required pointer
		encoded.Type, encoded.Types = "", []string{"null", encoded.Type}
	}
	*s = encoded
	return true
}

func dropNull(s *jsonschema.Schema) {
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
}

// showRules puts choices and bounds in the schema, so that the model learns them before it errs.
func showRules(s *jsonschema.Schema, rules string) {
	for rule := range strings.SplitSeq(rules, ",") {
		name, argument, _ := strings.Cut(rule, "=")
		if bound, err := strconv.ParseFloat(argument, 64); err == nil && (s.Type == "integer" || s.Type == "number") {
			switch name {
			case "min", "gte":
				s.Minimum = &bound
			case "max", "lte":
				s.Maximum = &bound
			}
		}
		if choices, ok := strings.CutPrefix(rule, "oneof="); ok && s.Type == "string" && !strings.ContainsAny(choices, "'|") {
			for choice := range strings.FieldsSeq(choices) {
				s.Enum = append(s.Enum, choice)
			}
		}
	}
}

// tryTags finds a misspelled rule now, as the validator panics on one when it first meets the type.
func tryTags[T any]() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a validate tag of %s: %v", reflect.TypeFor[T](), p)
		}
	}()
	_ = checkTags[T]([]byte("null")) // the zero value may well break the rules
	return nil
}

func checkTags[T any](data []byte) error {
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	var err error
	if kind := reflect.TypeFor[T]().Kind(); kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map {
		err = tagValidator().Var(value, "dive")
	} else {
		err = tagValidator().Struct(value)
	}
	faults, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	lines := make([]string, len(faults))
	for i, fault := range faults {
		path := strings.TrimPrefix(fault.Namespace(), reflect.TypeFor[T]().Name()+".")
		lines[i] = fmt.Sprintf("%s breaks the rule %s", path, strings.TrimSuffix(fault.Tag()+"="+fault.Param(), "="))
	}
	return errors.New(strings.Join(lines, "; "))
}
