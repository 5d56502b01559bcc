package agent

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/provider"
)

const (
	textCallRetries = 2
	textCallOrigin  = "format"
	textCallNote    = "Your reply holds a tool call written as text, so nothing was run. Make the call through the tool-calling " +
		"interface. If it was only an example, put it in a code block and end your answer with words."
)

// callMarkup matches the start of a call in the forms that chat templates teach.
var callMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(\w+:)?(tool_calls?|function_calls?|tool_use)>\s*([{\[<]|[\w-]+\s*[\n({<]|$)|<(function|parameter)=[\w-]+|<invoke name=` +
		`|<tools>\s*\{|</parameter>\s*</(function|invoke)>|\[TOOL_(CALLS|REQUEST)\]\s*[\w\[{]|<\|(python_tag\|>|tool_call)|<｜tool▁call|to=functions\.\w`)
})

var codeSpans = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`") })

// writesCall reports whether a reply's text is an attempt to call a tool, which the server did not parse.
// Markup that is quoted as code in the middle of an answer is not.
func (b *toolbox) writesCall(reply string) bool {
	if len(b.specs) == 0 || !strings.ContainsAny(reply, "<{[") {
		return false
	}
	if callMarkup().MatchString(codeSpans().ReplaceAllString(reply, "")) {
		return true
	}
	reply = strings.TrimSpace(reply)
	if rest, fenced := strings.CutSuffix(reply, "```"); fenced {
		_, reply, _ = strings.Cut(rest[max(0, strings.LastIndex(rest, "```")):], "\n")
		reply = strings.TrimSpace(reply)
		if at := callMarkup().FindStringIndex(reply); at != nil && at[0] == 0 {
			return true
		}
	}
	return b.holdsJSONCall(reply)
}

// holdsJSONCall looks for a call that opens or ends the text.
func (b *toolbox) holdsJSONCall(reply string) bool {
	const mostTries = 100 // each may read to the end of the text
	for at, tries := 0, 0; tries < mostTries; tries++ {
		next := strings.IndexAny(reply[at:], "{[")
		if next < 0 {
			return false
		}
		at += next
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(reply[at:])).Decode(&value) != nil {
			at++
			continue
		}
		if (at == 0 || at+len(value) == len(reply)) && b.isCall(value) {
			return true
		}
		at += len(value)
	}
	return false
}

// isCall reports whether JSON names one of the tools, with arguments or with nothing else.
func (b *toolbox) isCall(value json.RawMessage) bool {
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil {
		return len(list) > 0 && b.isCall(list[0])
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil {
		return false
	}
	hasArguments := slices.ContainsFunc([]string{"arguments", "parameters", "args", "params", "input", "tool_input", "action_input"},
		func(key string) bool { return fields[key] != nil })
	for _, key := range []string{"name", "tool", "tool_name", "action", "function", "function_call", "tool_call", "tool_calls"} {
		var name string
		if json.Unmarshal(fields[key], &name) != nil {
			if fields[key] != nil && b.isCall(fields[key]) {
				return true
			}
		} else if b.find(name) >= 0 && (hasArguments || len(fields) == 1) {
			return true
		}
	}
	return false
}

// refuseTextCall keeps a reply that wrote its call as text from being the answer, and tells the model.
// A model that goes on doing so ends the run.
func (s *Session) refuseTextCall(response *provider.Response) error {
	told := 0
	for _, message := range slices.Backward(s.Messages()) {
		if message.Origin == textCallOrigin {
			told++
		} else if message.Role == provider.Tool || message.IsRequest() {
			break
		}
	}
	if told >= textCallRetries {
		return &provider.Error{Fault: provider.ErrRefused, Model: response.Model,
			Message: "the model keeps writing tool calls as text: turn on the server's tool-call parser, or use a model that can call tools"}
	}
	response.Message.Partial = true
	s.endTurn(response.Message, response.Usage)
	s.Note(textCallOrigin, textCallNote)
	return nil
}
