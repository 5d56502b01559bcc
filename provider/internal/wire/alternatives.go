package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// withoutRootAlternatives turns anyOf, oneOf and allOf at the root of a schema into one object with the properties of
// all the branches, because Claude and OpenAI refuse them there. The description keeps the rule for the model,
// and the agent still checks each call against the whole schema.
func withoutRootAlternatives(text []byte) []byte {
	if !bytes.Contains(text, []byte(`Of"`)) {
		return text
	}
	root, rules := asObject(text), ""
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if root[keyword] != nil {
			rules += " " + keyword + ": " + string(root[keyword])
		}
	}
	if rules == "" {
		return text
	}
	found := propertyChoices{}
	found.collect(root, root, 0)
	properties := map[string]json.RawMessage{}
	for name, choices := range found {
		if properties[name] = choices[0]; len(choices) > 1 {
			properties[name], _ = json.Marshal(map[string][]json.RawMessage{"anyOf": choices})
		}
	}
	var description string
	_ = json.Unmarshal(root["description"], &description) // there may be none
	root["description"], _ = json.Marshal(strings.TrimSpace(description + " The arguments must also fit" + rules))
	root["properties"], _ = json.Marshal(properties)
	root["type"] = json.RawMessage(`"object"`)
	delete(root, "allOf")
	delete(root, "anyOf")
	delete(root, "oneOf")
	flat, _ := json.Marshal(root) // all of these values were just decoded
	return flat
}

// propertyChoices holds each schema that any branch gives to a property.
type propertyChoices map[string][]json.RawMessage

func (p propertyChoices) collect(root, node map[string]json.RawMessage, depth int) {
	const deepest = 4 // a schema may refer to itself
	if depth > deepest {
		return
	}
	for name, schema := range asObject(node["properties"]) {
		if !slices.ContainsFunc(p[name], func(known json.RawMessage) bool { return bytes.Equal(known, schema) }) {
			p[name] = append(p[name], schema)
		}
	}
	var reference string
	if json.Unmarshal(node["$ref"], &reference) == nil {
		section, name, _ := strings.Cut(strings.TrimPrefix(reference, "#/"), "/")
		p.collect(root, asObject(asObject(root[section])[name]), depth+1)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var branches []json.RawMessage
		_ = json.Unmarshal(node[keyword], &branches) // most nodes have none
		for _, branch := range branches {
			p.collect(root, asObject(branch), depth+1)
		}
	}
}
