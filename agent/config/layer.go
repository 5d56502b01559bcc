package config

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// A mapping is a YAML mapping as it was decoded.
type mapping = map[string]any

// A layer is one config file.
type layer struct {
	tree mapping
	// alone is the defaults with only this file laid over them. Its origins hold the line of every key.
	alone *Config
}

// parseLayer decodes a file, and reports the keys and values in it that no setting takes.
func parseLayer(name, source string) (*layer, error) {
	l := &layer{alone: defaults("")}
	body, err := document(name, source)
	if body == nil {
		return l, err
	}
	var tree any
	if err := yaml.NodeToValue(body, &tree); err != nil {
		return l, syntaxFault(name, err)
	}
	l.alone.origins[""] = name
	l.alone.locate(name, "", body)
	if err := l.alone.assignTree(tree); err != nil {
		return l, err
	}
	l.tree, _ = tree.(mapping)
	if !l.alone.Guardrails.Enabled { // a file can turn off its own guardrails, and never another file's
		delete(l.tree, "guardrails")
	}
	return l, nil
}

func (c *Config) assignTree(tree any) error {
	a := assigner{config: c, fromFile: true}
	a.assign(reflect.ValueOf(c).Elem(), "", tree, false)
	return errors.Join(a.faults...)
}

// document returns the one YAML document in source, or nil.
func document(name, source string) (body ast.Node, err error) {
	if source == "" {
		return nil, nil
	}
	file, err := parser.ParseBytes([]byte(source), 0)
	if err != nil {
		return nil, syntaxFault(name, err)
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, fmt.Errorf("%s:%d: a second YAML document begins here, and a config file holds one", name, doc.Body.GetToken().Position.Line)
		}
		body = doc.Body
	}
	return body, nil
}

func syntaxFault(name string, err error) error {
	if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
		return fmt.Errorf("%s:%d: not valid YAML: %s", name, fault.GetToken().Position.Line, fault.GetMessage())
	}
	return fmt.Errorf("%s: not valid YAML: %w", name, err)
}

// locate notes the line of every key and list item.
func (c *Config) locate(file, key string, node ast.Node) {
	note := func(key string, at, value ast.Node) {
		c.origins[key] = fmt.Sprintf("%s:%d", file, at.GetToken().Position.Line)
		c.locate(file, key, value)
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		c.locate(file, key, node.Value)
	case *ast.MappingNode:
		for _, pair := range node.Values {
			note(join(key, pair.Key.GetToken().Value), pair.Key, pair.Value)
		}
	case *ast.SequenceNode:
		for i, item := range node.Values {
			note(fmt.Sprintf("%s[%d]", key, i), item, item)
		}
	}
}
