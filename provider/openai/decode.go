package openai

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

// An event is one of a stream. A reply that is not streamed has no type, and fills the embedded response.
type event struct {
	Type     string     `json:"type"`
	Delta    string     `json:"delta"`
	Index    int        `json:"output_index"`
	Item     outputItem `json:"item"`
	Response response   `json:"response"`
	response
}

type response struct {
	ID         string          `json:"id"`
	Status     string          `json:"status"`
	Error      json.RawMessage `json:"error"`
	Output     []outputItem    `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
			Split   struct {
				Long int `json:"ttl_12h_tokens"`
			} `json:"cache_write_tokens_details"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	Type      string    `json:"type"`
	Content   []content `json:"content"`
	CallID    string    `json:"call_id"`
	Name      string    `json:"name"`
	Arguments string    `json:"arguments"`
	Input     string    `json:"input"`
	opaque
}

// commentary is the phase of a message that tells the user what the model is doing.
const commentary = "commentary"

// paragraph parts the messages of one reply, such as commentary and the answer.
const paragraph = "\n\n"

type decoder struct {
	request   *provider.Request
	maker     string
	imitation bool // the server is not OpenAI's

	streamed  strings.Builder
	lastIndex int
	begun     map[int]outputItem // by output index
	items     []outputItem
	final     response
}

func (d *decoder) Decode(data []byte) error {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return wire.Malformed(err)
	}
	if e.Type == "error" || wire.Present(e.Error) {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	switch e.Type {
	case "response.output_text.delta":
		if d.streamed.Len() > 0 && e.Index != d.lastIndex {
			e.Delta = paragraph + e.Delta
		}
		d.lastIndex = e.Index
		d.streamed.WriteString(e.Delta)
		wire.Emit(d.request, provider.TextDelta, e.Delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		wire.Emit(d.request, provider.ReasoningDelta, e.Delta)
	case "response.output_item.added":
		d.begun[e.Index] = e.Item
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		wire.EmitArguments(d.request, d.begun[e.Index].CallID, d.begun[e.Index].Name, e.Delta)
	case "response.output_item.done":
		d.items = append(d.items, e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		e.Response.Status = cmp.Or(e.Response.Status, strings.TrimPrefix(e.Type, "response."))
		return d.finish(e.Response)
	case "":
		return d.finish(e.response)
	}
	return nil
}

func (d *decoder) finish(final response) error {
	d.final = final
	if len(final.Output) > 0 {
		d.items = final.Output
	}
	if wire.Present(final.Error) {
		return wire.ErrorEvent(final.Error)
	}
	if d.streamed.Len() == 0 {
		parts, _ := d.parts()
		wire.Emit(d.request, provider.TextDelta, provider.Message{Parts: parts}.Text())
	}
	return wire.ErrFinished
}

func (d *decoder) parts() (parts []tool.Part, refusal string) {
	reasoned := func(text string, back opaque) tool.Part {
		data, _ := json.Marshal(back)
		return tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Text: text, Opaque: data}}
	}
	separator, remarked := "", false
	for _, item := range d.items {
		switch item.Type {
		case "reasoning":
			parts = append(parts, reasoned(join(item.Summary, paragraph), item.opaque))
		case "function_call":
			parts = append(parts, tool.Part{Call: &tool.Call{ID: item.CallID, Name: item.Name, Args: json.RawMessage(item.Arguments)}})
		case "custom_tool_call":
			parts = append(parts, tool.Part{Call: &tool.Call{ID: item.CallID, Name: item.Name, Args: freeformArgs(d.request.Tools, item.Name, item.Input)}})
		case "message":
			for _, piece := range item.Content {
				refusal = cmp.Or(refusal, piece.Refusal)
			}
			text := join(item.Content, "")
			if text == "" {
				continue
			}
			if item.Phase == commentary && !d.calls() { // the text of such a reply is taken for the answer
				parts, remarked = append(parts, reasoned(text, opaque{Phase: commentary})), true
				continue
			}
			if item.Phase != "" {
				parts = append(parts, reasoned("", opaque{Phase: item.Phase}))
			}
			parts, separator = append(parts, tool.Part{Text: separator + text}), paragraph
		}
	}
	if separator == "" && !remarked && d.streamed.Len() > 0 { // the message never got its closing event
		parts = append(parts, tool.Part{Text: d.streamed.String()})
	}
	return parts, refusal
}

func (d *decoder) calls() bool {
	return slices.ContainsFunc(d.items, func(item outputItem) bool { return item.Type == "function_call" || item.Type == "custom_tool_call" })
}

// onlyCommentary returns the parts of a whole reply that has commentary, but neither an answer nor a call.
func (d *decoder) onlyCommentary() []tool.Part {
	parts, _ := d.parts()
	remarks := slices.ContainsFunc(d.items, func(item outputItem) bool { return item.Phase == commentary })
	if !remarks || d.calls() || strings.TrimSpace(provider.Message{Parts: parts}.Text()) != "" {
		return nil
	}
	return parts
}

func join(pieces []content, separator string) string {
	texts := make([]string, len(pieces))
	for i, piece := range pieces {
		texts[i] = piece.Text
	}
	return strings.Join(texts, separator)
}

func (d *decoder) Reply() wire.Reply {
	parts, refusal := d.parts()
	u, status := d.final.Usage, d.final.Status
	reply := wire.Reply{ID: d.final.ID, Parts: parts, Reason: cmp.Or(d.final.Incomplete.Reason, status), Usage: provider.Usage{
		Input: u.Input, CacheRead: u.InputDetails.Cached, CacheWrite: u.InputDetails.Written, LongCacheWrite: u.InputDetails.Split.Long,
		Output: u.Output, Reasoning: u.OutputDetails.Reasoning,
	}}
	switch {
	case refusal != "":
		reply.Ending, reply.Reason = wire.Refused, "a refusal: "+refusal
	case status == "":
		reply.Ending = wire.Cut
	case status == "completed" && d.imitation && d.request.MaxTokens > 0 && u.Output >= max(d.request.MaxTokens, fewestOutputTokens):
		reply.Ending = wire.Limit // llama.cpp and Ollama call a reply completed even when they cut it
	case status == "completed":
		reply.Ending = wire.Complete
	case reply.Reason == "max_output_tokens":
		reply.Ending = wire.Limit
	case status == "incomplete":
		reply.Ending = wire.Refused
	default:
		reply.Ending = wire.Failed
	}
	return reply
}
