package compat

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A doer stands between langchaingo and the network for one call, and holds every repair that langchaingo needs.
//
// It reads the reply itself, because langchaingo ignores a streamed call's index and errors inside a stream, takes a cut
// stream for a finished one, fails on lines over 64 KB, and hides the HTTP status. langchaingo gets one whole completion.
type doer struct {
	*Provider
	request *provider.Request
	patches []patch

	rest *provider.Response // what langchaingo would lose: reasoning, cost and cache counts
	err  error              // langchaingo flattens errors to text
}

// object is a JSON object whose values stay encoded.
type object map[string]json.RawMessage

func (d *doer) Do(request *http.Request) (*http.Response, error) {
	body, err := d.read(request)
	if err != nil {
		return nil, err
	}
	draft := func(lessons wire.Lessons) ([]byte, error) {
		return d.settings(maps.Clone(body), lessons).appendTo(make([]byte, 0, request.ContentLength+roomForSettings)), nil
	}
	read := func() wire.Decoder {
		return &decoder{request: d.request, maker: d.client.Maker, open: map[int]*pendingCall{}}
	}
	d.rest, d.err = d.client.Generate(request.Context(), d.request, d.client.URL("chat/completions"), draft, read)
	if d.err != nil {
		return nil, d.err
	}
	whole := completion(d.rest.Message)
	d.rest.Message.Parts = slices.DeleteFunc(d.rest.Message.Parts, func(part tool.Part) bool { return part.Reasoning == nil })
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(whole))}, nil
}

// read returns what langchaingo would send, with its messages repaired.
func (d *doer) read(request *http.Request) (body object, err error) {
	sent := make([]byte, request.ContentLength)
	if _, err := io.ReadFull(request.Body, sent); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(sent, &body); err != nil {
		return nil, err
	}
	return body, d.patchMessages(body)
}

const roomForSettings = 256 // bytes

// settings sets the fields that langchaingo lacks or gets wrong: it sends a temperature of 0 for none, and no effort.
func (d *doer) settings(body object, lessons wire.Lessons) object {
	c, request := d.client, d.request
	if request.Temperature == nil || c.Rules.NoTemperature || lessons.Has(wire.NoTemperature) {
		delete(body, "temperature")
	}
	if c.Streaming {
		body["stream"] = encode(true)
		if !d.dialect.usageUnasked && !lessons.Has(wire.NoStreamOptions) {
			body["stream_options"] = json.RawMessage(`{"include_usage":true}`)
		}
	}
	switch {
	case c.Effort == "", lessons.Has(wire.NoEffort):
	case d.dialect.nestedEffort:
		body["reasoning"] = encode(object{"effort": encode(c.Effort)})
	default:
		body["reasoning_effort"] = encode(c.Effort)
	}
	d.setCap(body, lessons)
	if d.dialect.cacheKey && !lessons.Has(wire.NoCacheKey) {
		body["prompt_cache_key"] = encode(wire.Digest(request.System))
	}
	if len(wire.Forced(request)) > 0 && lessons.Has(wire.NoForcedTool) {
		delete(body, "tool_choice")
	}
	if answer := wire.AnswerOf(request, lessons, d.dialect.schemaBesideTools); answer != nil && !d.dialect.noSchema {
		schema := object{"name": encode("answer"), "strict": encode(answer.Strict), "schema": answer.Schema}
		body["response_format"] = encode(object{"type": encode("json_schema"), "json_schema": encode(schema)})
	}
	return body
}

func (d *doer) setCap(body object, lessons wire.Lessons) {
	delete(body, "max_completion_tokens")
	tokens := d.request.MaxTokens
	if tokens <= 0 && !lessons.Has(wire.NoDefaultCap) {
		tokens = d.dialect.defaultCap
	}
	switch {
	case tokens <= 0:
	case d.dialect.completionTokens || lessons.Has(wire.CompletionTokens):
		body["max_completion_tokens"] = encode(tokens)
	default:
		body["max_tokens"] = encode(tokens)
	}
}

// patchMessages adds reasoning and documents, which langchaingo drops, and cache marks, for which it empties a part.
func (d *doer) patchMessages(body object) error {
	if !slices.ContainsFunc(d.patches, patch.needed) {
		return nil
	}
	var messages []json.RawMessage
	if err := json.Unmarshal(body["messages"], &messages); err != nil {
		return err
	}
	// Count from the end: for some models langchaingo folds the system message into the next.
	patches := d.patches[len(d.patches)-len(messages):]
	list := append(body["messages"][:0], '[')
	for i, message := range messages {
		if i > 0 {
			list = append(list, ',')
		}
		if !patches[i].needed() {
			list = append(list, message...)
			continue
		}
		var fields object
		if err := json.Unmarshal(message, &fields); err != nil {
			return err
		}
		patches[i].apply(fields)
		list = fields.appendTo(list)
	}
	body["messages"] = append(list, ']')
	return nil
}

func (p patch) needed() bool {
	return p.reasoning != nil || p.details != nil || p.content != nil || p.callExtras != nil || p.breakpoint
}

func (p patch) apply(message object) {
	if p.reasoning != nil {
		message["reasoning_content"] = encode(*p.reasoning)
	}
	if p.details != nil {
		message["reasoning_details"] = p.details
	}
	if p.content != nil {
		message["content"] = encode(p.content)
	}
	var calls []object
	if p.callExtras != nil && json.Unmarshal(message["tool_calls"], &calls) == nil {
		for i, extra := range p.callExtras[:min(len(calls), len(p.callExtras))] {
			if wire.Present(extra) {
				calls[i]["extra_content"] = extra
			}
		}
		message["tool_calls"] = encode(calls)
	}
	if p.breakpoint {
		var parts []object
		if json.Unmarshal(message["content"], &parts) != nil || len(parts) == 0 {
			parts = []object{{"type": encode("text"), "text": message["content"]}}
		}
		parts[len(parts)-1]["cache_control"] = json.RawMessage(`{"type":"ephemeral"}`)
		message["content"] = encode(parts)
	}
}

// appendTo encodes the object without scanning its values again, as json.Marshal would.
func (o object) appendTo(out []byte) []byte {
	out = append(out, '{')
	for i, name := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, encode(name)...), ':'), o[name]...)
	}
	return append(out, '}')
}

func completion(message provider.Message) []byte {
	whole := delta{Content: encode(message.Text())}
	for _, call := range message.Calls() {
		whole.Calls = append(whole.Calls, callDelta{ID: call.ID, Function: function{Name: call.Name, Arguments: encode(string(call.Args))}})
	}
	return encode(map[string][]choice{"choices": {{Message: &whole}}})
}

// encode is for values that always encode: strings, and JSON that was just decoded.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
