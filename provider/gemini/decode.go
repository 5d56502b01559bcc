package gemini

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

// A chunk is an event of a stream, or a whole reply.
type chunk struct {
	Error      json.RawMessage `json:"error"`
	Candidates []struct {
		Content      content `json:"content"`
		Finish       string  `json:"finishReason"`
		Continuation string  `json:"continuationToken"`
	} `json:"candidates"`
	Feedback struct {
		Blocked string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage *usage `json:"usageMetadata"`
	ID    string `json:"responseId"`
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

	id           string
	continuation string
	earlier      provider.Usage // of the requests that this one continues
}

func (d *decoder) continues() bool { return d.finish == "CONTINUATION" && d.continuation != "" }

// resume gets ready for the next request of the reply, and returns the token to send with it.
func (d *decoder) resume() (token string) {
	token, d.earlier = d.continuation, d.total()
	d.continuation, d.finish, d.usage = "", "", usage{}
	return token
}

func (d *decoder) total() provider.Usage {
	u := d.usage
	return d.earlier.Add(provider.Usage{Input: u.Prompt, CacheRead: u.Cached, Output: u.Answer + u.Thoughts, Reasoning: u.Thoughts})
}

func (d *decoder) Decode(data []byte) error {
	event := chunk{Usage: &d.usage} // counts are cumulative
	if err := json.Unmarshal(data, &event); err != nil {
		return wire.Malformed(err)
	}
	if wire.Present(event.Error) {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	d.id, d.finish = cmp.Or(d.id, event.ID), cmp.Or(event.Feedback.Blocked, d.finish)
	if len(event.Candidates) > 0 {
		d.finish = cmp.Or(event.Candidates[0].Finish, d.finish)
		d.continuation = cmp.Or(event.Candidates[0].Continuation, d.continuation)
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
		wire.EmitArguments(d.request, p.Call.ID, p.Call.Name, string(p.Call.Args))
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
	reply := wire.Reply{ID: d.id, Parts: slices.Clone(d.parts), Reason: d.finish, Usage: d.total()}
	switch d.finish {
	case "":
		reply.Ending = wire.Cut
	case "STOP":
		reply.Ending = wire.Complete
	case "MAX_TOKENS", "CONTINUATION":
		reply.Ending = wire.Limit
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE":
		reply.Ending = wire.Failed
	default:
		reply.Ending = wire.Refused
	}
	return reply
}
