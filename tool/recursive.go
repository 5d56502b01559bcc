package tool

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// derive returns the schema of t, and reports whether t has validate tags.
// A type that contains itself, such as a tree, is described once under $defs, and is a reference everywhere else.
func derive(t reflect.Type) (root *jsonschema.Schema, tagged bool, err error) {
	recursive := recursiveTypes(t)
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{}}
	for i, each := range recursive {
		options.TypeSchemas[each] = &jsonschema.Schema{Ref: "#/$defs/" + definitionName(i)}
	}
	describe := func(t reflect.Type) (*jsonschema.Schema, error) {
		for t.Kind() == reflect.Pointer && len(recursive) > 0 {
			t = t.Elem()
		}
		if len(recursive) > 0 {
			t = unnamed(t) // or it would be described as a reference to itself
		}
		s, err := jsonschema.ForType(t, options)
		tagged = refine(s, t) || tagged
		return s, err
	}
	root, err = describe(t)
	if err != nil || len(recursive) == 0 {
		return root, tagged, err
	}
	root.Defs = map[string]*jsonschema.Schema{}
	for i, each := range recursive {
		root.Defs[definitionName(i)], err = describe(each)
		if err != nil {
			return nil, false, err
		}
	}
	return root, tagged, nil
}

func definitionName(i int) string { return fmt.Sprint("type", i+1) }

// recursiveTypes returns a type from each circle among those that t is made of.
func recursiveTypes(t reflect.Type) (found []reflect.Type) {
	var visit func(t reflect.Type, around []reflect.Type)
	visit = func(t reflect.Type, around []reflect.Type) {
		switch {
		case slices.Contains(found, t):
			return
		case slices.Contains(around, t):
			found = append(found, t)
			return
		case t.Name() != "":
			around = append(slices.Clip(around), t)
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(t.Elem(), around)
		case reflect.Struct:
			for _, field := range encodedFields(t) {
				visit(field.Type, around)
			}
		default:
		}
	}
	visit(t, nil)
	return found
}

// encodedFields returns the fields of a struct that are in its JSON, with those of embedded structs.
func encodedFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
		return field.Anonymous || !field.IsExported() || field.Tag.Get("json") == "-"
	})
}

// unnamed returns a type with the same JSON as t, and no name.
func unnamed(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Struct:
		return reflect.StructOf(encodedFields(t))
	case reflect.Slice:
		return reflect.SliceOf(t.Elem())
	case reflect.Array:
		return reflect.ArrayOf(t.Len(), t.Elem())
	case reflect.Map:
		return reflect.MapOf(t.Key(), t.Elem())
	default:
		return t
	}
}

// refineReference lets a reference be null where Go's own JSON may be.
func refineReference(s *jsonschema.Schema, t reflect.Type) {
	s.Types = nil
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		s.AnyOf, s.Ref = []*jsonschema.Schema{{Ref: s.Ref}, {Type: "null"}}, ""
	}
}
