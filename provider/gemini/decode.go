package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A chunk is an event of a stream, or a whole reply.
type chunk struct {
	Error      json.RawMessage `json:"error"`
	Candidates []struct {
		Content content `json:"content"`
		Finish  string  `json:"finishReason"`
	} `json:"candidates"`
	Feedback struct {
		Blocked string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage *usage `json:"usageMetadata"`
}

type usage struct {
	Prompt   int `json:"promptTokenCount"`
	Cached   int `json:"cachedContentTokenCount"`
	Answer   int `json:"candidatesTokenCount"`
	Thoughts int `json:"thoughtsTokenCount"`
}

type decoder struct {
	request *provider.Request
	maker   string

	parts   []tool.Part
	run     strings.Builder // the text, or the thought, that is still growing
	thought bool
	finish  string
	usage   usage
}

func (d *decoder) Decode(data []byte) error {
	event := chunk{Usage: &d.usage} // counts are cumulative
	if err := json.Unmarshal(data, &event); err != nil {
		return wire.Malformed(err)
	}
	if wire.Present(event.Error) {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	d.finish = cmp.Or(event.Feedback.Blocked, d.finish)
	if len(event.Candidates) > 0 {
		d.finish = cmp.Or(event.Candidates[0].Finish, d.finish)
		for _, p := range event.Candidates[0].Content.Parts {
			d.add(p)
		}
	}
	return nil
}

func (d *decoder) add(p part) {
	if p.Thought != d.thought || p.Call != nil || p.Signature != "" {
		d.endRun()
	}
	if p.Signature != "" {
		signature, _ := json.Marshal(p.Signature)
		d.parts = append(d.parts, tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Opaque: signature}})
	}
	if p.Call != nil {
		d.parts = append(d.parts, tool.Part{Call: &tool.Call{ID: p.Call.ID, Name: p.Call.Name, Args: p.Call.Args}})
	}
	d.thought = p.Thought
	d.run.WriteString(p.Text)
	if p.Thought {
		wire.Emit(d.request, provider.ReasoningDelta, p.Text)
	} else {
		wire.Emit(d.request, provider.TextDelta, p.Text)
	}
}

func (d *decoder) endRun() {
	switch text := d.run.String(); {
	case text == "":
	case d.thought:
		d.parts = append(d.parts, tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Text: text}})
	default:
		d.parts = append(d.parts, tool.Part{Text: text})
	}
	d.run.Reset()
}

func (d *decoder) Reply() wire.Reply {
	d.endRun()
	u := d.usage
	reply := wire.Reply{Parts: d.parts, Reason: d.finish, Usage: provider.Usage{
		Input: u.Prompt, CacheRead: u.Cached, Output: u.Answer + u.Thoughts, Reasoning: u.Thoughts,
	}}
	switch d.finish {
	case "":
		reply.Ending = wire.Cut
	case "STOP":
		reply.Ending = wire.Complete
	case "MAX_TOKENS":
		reply.Ending = wire.Limit
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE":
		reply.Ending = wire.Failed
	default:
		reply.Ending = wire.Refused
	}
	return reply
}
