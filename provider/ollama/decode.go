package ollama

import (
	"bytes"
	"encoding/json"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A chunk is a line of a stream, or a whole reply.
type chunk struct {
	Error   json.RawMessage `json:"error"`
	Message message         `json:"message"`
	Done    bool            `json:"done"`
	Reason  string          `json:"done_reason"`
	Input   int             `json:"prompt_eval_count"`
	Output  int             `json:"eval_count"`
}

type decoder struct {
	request *provider.Request
	maker   string

	forced  bool // the text is a call
	written []byte
	prose   wire.Prose
	calls   []tool.Part
	last    chunk
}

func (d *decoder) Decode(data []byte) error {
	var line chunk
	if err := json.Unmarshal(data, &line); err != nil {
		return wire.Malformed(err)
	}
	if wire.Present(line.Error) {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	if d.forced {
		d.written, line.Message.Content = append(d.written, line.Message.Content...), ""
		var made function
		if line.Done && json.Unmarshal(d.written, &made) == nil && made.Name != "" {
			line.Message.Calls = append(line.Message.Calls, call{Function: made})
		}
	}
	d.prose.Add(d.request, line.Message.Thinking, line.Message.Content)
	for _, c := range line.Message.Calls {
		made := &tool.Call{ID: c.ID, Name: c.Function.Name}
		if wire.Present(c.Function.Arguments) {
			made.Args = c.Function.Arguments
		}
		wire.EmitArguments(d.request, made.ID, made.Name, string(made.Args))
		d.calls = append(d.calls, tool.Part{Call: made})
	}
	if d.last = line; line.Done {
		return wire.ErrFinished
	}
	return nil
}

func (d *decoder) Reply() wire.Reply {
	d.prose.End(d.request)
	reply := wire.Reply{Reason: d.last.Reason, Usage: provider.Usage{Input: d.last.Input, Output: d.last.Output}}
	if d.prose.Reasoning.Len() > 0 {
		reply.Parts = append(reply.Parts, tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Text: d.prose.Reasoning.String()}})
	}
	if d.prose.Text.Len() > 0 {
		reply.Parts = append(reply.Parts, tool.Part{Text: d.prose.Text.String()})
	}
	reply.Parts = append(reply.Parts, d.calls...)
	switch {
	case !d.last.Done:
		reply.Ending = wire.Cut
	case d.last.Reason == "stop", d.last.Reason == "":
		reply.Ending = wire.Complete
	case d.last.Reason == "length":
		reply.Ending = wire.Limit
	default:
		reply.Ending = wire.Refused
	}
	return reply
}
