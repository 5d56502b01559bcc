// Package habit knows the argument names that models bring from other agents, so that using one costs no step.
//
// It is for the built-in tools only. In a tool of the user's, a "description" that is dropped may be lost data.
package habit

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/plainjson"
	"github.com/architect-sdk/architect/tool"
)

// otherNames lists, for some arguments of ours, the names that mean exactly the same.
var otherNames = map[string]string{
	"path":         "file_path filePath filename file target_file dir_path directory",
	"content":      "contents file_text",
	"old_str":      "old_string oldString old_text oldText",
	"new_str":      "new_string newString new_text newText",
	"replace_all":  "replaceAll",
	"patch":        "input patchText diff",
	"file_pattern": "glob include",
	"max_results":  "head_limit",
	"command":      "cmd",
	"cwd":          "workdir dir_path",
	"background":   "run_in_background is_background",
}

// remarks are the arguments in which a model only says what its call is for.
var remarks = []string{"description", "explanation"}

// Args are a call's arguments by name. The values stay encoded.
type Args map[string]json.RawMessage

// Text returns an argument that is a string, or "".
func (a Args) Text(name string) (text string) {
	_ = json.Unmarshal(a[name], &text) // the schema reports a wrong type
	return text
}

// SetText sets an argument to a string.
func (a Args) SetText(name, text string) { a[name] = plainjson.Of(text) }

// Rename gives an argument its name, if it has come under one of the others alone. It reports whether it has.
func (a Args) Rename(name string, others ...string) bool {
	for _, other := range others {
		if a[name] == nil && a[other] != nil {
			a[name] = a[other]
			delete(a, other)
			return true
		}
	}
	return false
}

// A Redirect may turn the arguments into those of another tool, and then returns that tool's name. Otherwise it
// returns "", and what it has changed is dropped.
type Redirect func(Args) (name string)

// Accepted has a tool take other agents' names for its arguments, and ignore remarks. Redirect may be nil.
func Accepted(redirect Redirect) tool.Option {
	return func(spec *tool.Spec) {
		schema := spec.Schema
		known := sync.OnceValue(func() Args { return propertiesOf(schema) })
		spec.Translate = func(call tool.Call) (readings []tool.Call) {
			var args Args
			if json.Unmarshal(call.Args, &args) != nil {
				return nil
			}
			if args.mend(known()) {
				call.Args = plainjson.Of(args)
				readings = []tool.Call{call}
			}
			if redirect == nil {
				return readings
			}
			if name := redirect(args); name != "" {
				readings = slices.Insert(readings, 0, tool.Call{ID: call.ID, Name: name, Args: plainjson.Of(args)})
			}
			return readings
		}
	}
}

func propertiesOf(schema *tool.Schema) Args {
	var parsed struct{ Properties Args }
	text, _ := schema.MarshalJSON() // a broken schema refuses every call
	_ = json.Unmarshal(text, &parsed)
	return parsed.Properties
}

// mend reports whether it has changed anything. An argument that is given under two names is left for the schema to refuse.
func (a Args) mend(known Args) (changed bool) {
	for name := range known {
		others := slices.DeleteFunc(strings.Fields(otherNames[name]), func(other string) bool { return known[other] != nil })
		if a.Rename(name, others...) {
			changed = true
		}
	}
	for _, name := range remarks {
		if a[name] != nil && known[name] == nil {
			delete(a, name)
			changed = true
		}
	}
	return changed
}
