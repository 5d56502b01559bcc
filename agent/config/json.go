package config

import "encoding/json"

// JSONObject is a YAML mapping with any content, kept as JSON.
type JSONObject []byte

func (a *assigner) assignJSON(to *JSONObject, key string, value any) {
	if _, ok := value.(map[string]any); !ok {
		a.fault(key, "must hold keys and values, each on an indented line as in name: value")
		return
	}
	if !a.countValues(value) {
		a.fault(key, "the file expands to more than %d values", maxValues)
		return
	}
	var err error
	if *to, err = json.Marshal(value); err != nil {
		a.fault(key, "cannot be sent as JSON: %v", err)
	}
}

// countValues adds a tree to the values that have been visited, and reports whether they are still within the limit.
func (a *assigner) countValues(tree any) bool {
	a.visited++
	switch tree := tree.(type) {
	case map[string]any:
		for _, value := range tree {
			if !a.countValues(value) {
				return false
			}
		}
	case []any:
		for _, value := range tree {
			if !a.countValues(value) {
				return false
			}
		}
	}
	return a.visited < maxValues
}
