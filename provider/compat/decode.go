package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A chunk is an event of a stream, or a whole completion.
type chunk struct {
	Error       json.RawMessage `json:"error"`
	ID          string          `json:"id"`
	Object      string          `json:"object"` // "error" for one of vLLM's, whose fields are not nested
	Fingerprint string          `json:"system_fingerprint"`
	Choices     []choice        `json:"choices"`
	Usage       *usage          `json:"usage"`
	Groq        struct {
		Usage *usage `json:"usage"`
	} `json:"x_groq"`
}

type choice struct {
	Delta   *delta          `json:"delta"`
	Message *delta          `json:"message"`
	Finish  string          `json:"finish_reason"`
	Error   json.RawMessage `json:"error"`
}

type delta struct {
	Content          json.RawMessage `json:"content"`
	Refusal          string          `json:"refusal"`
	Reasoning        string          `json:"reasoning"`
	ReasoningContent string          `json:"reasoning_content"`
	Details          []object        `json:"reasoning_details"`
	Calls            []callDelta     `json:"tool_calls"`
}

type callDelta struct {
	Index    int             `json:"index"`
	ID       string          `json:"id"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type pendingCall struct {
	id, name string
	args     []byte
	extra    json.RawMessage
}

type decoder struct {
	request *provider.Request
	maker   string

	prose             wire.Prose
	refusal           strings.Builder
	reasonedAsContent bool
	isOllama          bool
	details           details
	calls             []*pendingCall
	open              map[int]*pendingCall
	id, finish        string
	usage             usage
}

func (d *decoder) Decode(data []byte) error {
	var event chunk
	if err := json.Unmarshal(data, &event); err != nil {
		return wire.Malformed(err)
	}
	if reported := cmp.Or(event.Usage, event.Groq.Usage); reported != nil && reported.convert() != (provider.Usage{}) {
		d.usage = *reported
	}
	if wire.Present(event.Error) || event.Object == "error" {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	d.isOllama = d.isOllama || event.Fingerprint == "fp_ollama"
	d.id = cmp.Or(d.id, event.ID)
	if len(event.Choices) == 0 {
		return nil
	}
	first := event.Choices[0]
	if wire.Present(first.Error) {
		return wire.ErrorEvent(first.Error)
	}
	d.finish = cmp.Or(first.Finish, d.finish)
	switch {
	case first.Delta != nil:
		return d.add(first.Delta)
	case first.Message != nil:
		d.finish = cmp.Or(d.finish, "stop") // a whole message needs no sign that it is whole
		for i := range first.Message.Calls {
			first.Message.Calls[i].Index = i
		}
		return d.add(first.Message)
	}
	return nil
}

func (d *decoder) add(piece *delta) error {
	text, thinking, err := splitContent(piece.Content)
	if err != nil {
		return wire.Malformed(err)
	}
	thinking = cmp.Or(piece.ReasoningContent, piece.Reasoning, thinking)
	d.reasonedAsContent = d.reasonedAsContent || piece.ReasoningContent != ""
	d.prose.Add(d.request, thinking, text)
	d.refusal.WriteString(piece.Refusal)
	for _, detail := range piece.Details {
		d.details.add(detail)
	}
	for _, call := range piece.Calls {
		d.addCall(call)
	}
	return nil
}

// splitContent reads a string, or Mistral's list of text and thinking.
func splitContent(content json.RawMessage) (text, thinking string, err error) {
	if len(content) == 0 || json.Unmarshal(content, &text) == nil {
		return text, "", nil
	}
	var pieces []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	err = json.Unmarshal(content, &pieces)
	var texts, thoughts strings.Builder
	for _, piece := range pieces {
		texts.WriteString(piece.Text)
		for _, thought := range piece.Thinking {
			thoughts.WriteString(thought.Text)
		}
	}
	return texts.String(), thoughts.String(), err
}

func (d *decoder) addCall(piece callDelta) {
	var args string
	if json.Unmarshal(piece.Function.Arguments, &args) != nil {
		args = string(piece.Function.Arguments) // some servers send the object itself
	}
	if piece.ID == "" && piece.Function.Name == "" && args == "" && !wire.Present(piece.Extra) {
		return // some servers pad every event with an empty call
	}
	call := d.open[piece.Index]
	if call == nil || call.endsAt(piece, args) {
		call = &pendingCall{}
		d.calls, d.open[piece.Index] = append(d.calls, call), call
	}
	call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
	call.args = append(call.args, args...)
	if wire.Present(piece.Extra) {
		call.extra = piece.Extra
	}
	wire.EmitArguments(d.request, call.id, call.name, args)
}

// endsAt reports whether a piece with the call's index starts another call. Some servers give every call index 0,
// and others repeat the id and name in every piece.
func (c *pendingCall) endsAt(piece callDelta, args string) bool {
	name := piece.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	return name != c.name || piece.ID != "" && piece.ID != c.id || strings.HasPrefix(args, "{") && json.Valid(c.args)
}

// callExtras returns the extra_content of each call, or nil if none has any.
func (d *decoder) callExtras() (extras []json.RawMessage) {
	if slices.ContainsFunc(d.calls, func(call *pendingCall) bool { return call.extra != nil }) {
		for _, call := range d.calls {
			extras = append(extras, call.extra)
		}
	}
	return extras
}

func (d *decoder) Reply() wire.Reply {
	d.prose.End(d.request)
	reply := wire.Reply{ID: d.id, Reason: d.finish}
	if extras := d.callExtras(); d.prose.Reasoning.Len() > 0 || len(d.details) > 0 || extras != nil {
		back := encode(opaque{AsContent: d.reasonedAsContent, Details: d.details.encode(), CallExtras: extras})
		reply.Parts = append(reply.Parts, tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Text: d.prose.Reasoning.String(), Opaque: back}})
	}
	if d.prose.Text.Len() > 0 {
		reply.Parts = append(reply.Parts, tool.Part{Text: d.prose.Text.String()})
	}
	for _, call := range d.calls {
		reply.Parts = append(reply.Parts, tool.Part{Call: &tool.Call{ID: call.id, Name: call.name, Args: call.args}})
	}
	reply.Usage = d.usage.complete(d.request, reply.Parts)
	d.warnOfCutPrompt(reply.Usage.Input)
	switch strings.ToLower(d.finish) {
	case "":
		reply.Ending = wire.Cut
	case "stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "tool_use":
		reply.Ending = wire.Complete
	case "length", "model_length", "max_tokens":
		reply.Ending = wire.Limit
	case "error", "insufficient_system_resource", "malformed_function_call":
		reply.Ending = wire.Failed
	default:
		reply.Ending = wire.Refused
	}
	if d.refusal.Len() > 0 {
		reply.Ending, reply.Reason = wire.Refused, "a refusal: "+d.refusal.String()
	}
	return reply
}
