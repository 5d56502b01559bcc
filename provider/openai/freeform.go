package openai

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

// freeformTools are the tools of one request that go as custom tools, whose input is plain text.
// The zero value has none.
type freeformTools struct {
	arguments map[string]string // the argument that the text stands for, by tool
	sent      map[string]bool   // the ids of the calls that went in that shape, as their results must too
}

func freeformAmong(specs []tool.Spec) freeformTools {
	f := freeformTools{arguments: map[string]string{}, sent: map[string]bool{}}
	for _, spec := range specs {
		if spec.Freeform != nil {
			f.arguments[spec.Name] = spec.Freeform.Argument
		}
	}
	return f
}

func (f freeformTools) has(name string) bool { return f.arguments[name] != "" }

func (f freeformTools) declare(spec tool.Spec) declaration {
	if !f.has(spec.Name) {
		return declaration{Type: "function", Name: spec.Name, Description: spec.Description, Parameters: &wire.Schema{Of: spec.Schema}, Strict: new(false)}
	}
	custom := declaration{Type: "custom", Name: spec.Name, Description: spec.Freeform.Description}
	if spec.Freeform.Grammar != "" {
		custom.Format = &grammar{"grammar", "lark", spec.Freeform.Grammar}
	}
	return custom
}

// call converts a call of the history. One with more arguments than the text, as another model makes, stays JSON.
func (f freeformTools) call(call *tool.Call) inputItem {
	var args map[string]*string
	if f.has(call.Name) && json.Unmarshal(call.Args, &args) == nil && len(args) == 1 && args[f.arguments[call.Name]] != nil {
		f.sent[call.ID] = true
		return inputItem{Type: "custom_tool_call", CallID: call.ID, Name: call.Name, Input: args[f.arguments[call.Name]]}
	}
	return inputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: string(call.Args)}
}

func (f freeformTools) outputType(callID string) string {
	if f.sent[callID] {
		return "custom_tool_call_output"
	}
	return "function_call_output"
}

// freeformArgs turns the text of a custom call into the tool's JSON arguments.
func freeformArgs(specs []tool.Spec, name, text string) json.RawMessage {
	argument := cmp.Or(freeformAmong(specs).arguments[name], "input")
	args, _ := wire.Encode(map[string]string{argument: text}) // strings always encode
	return bytes.TrimSpace(args)
}
