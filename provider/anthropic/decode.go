package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// An event is one of a stream, or a whole message.
type event struct {
	Type        string          `json:"type"`
	Error       json.RawMessage `json:"error"`
	Index       int             `json:"index"`
	Block       piece           `json:"content_block"`
	Delta       piece           `json:"delta"`
	Content     []piece         `json:"content"`
	StopReason  string          `json:"stop_reason"`
	Usage       *usage          `json:"usage"`
	ID          string          `json:"id"`
	StopDetails stopDetails     `json:"stop_details"`
	Message     struct {
		ID    string `json:"id"`
		Usage *usage `json:"usage"`
	} `json:"message"`
}

// A piece is a content block, or an addition to one.
type piece struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
	StopDetails stopDetails     `json:"stop_details"`
	seal
}

// stopDetails says why the model refused.
type stopDetails struct {
	Category    string `json:"category"`
	Explanation string `json:"explanation"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
	Written    *struct {
		Long int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Details struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

type pendingBlock struct {
	piece
	content []byte
}

type decoder struct {
	request *provider.Request
	maker   string
	// askedLong says that the request marked its prompt for the longer cache lifetime.
	askedLong bool

	blocks   []*pendingBlock
	usage    usage
	id       string
	stop     string
	details  stopDetails
	finished bool
}

func (d *decoder) Decode(data []byte) error {
	// Counts are cumulative and an event may leave some out, so each is decoded over the last.
	e := event{Usage: &d.usage}
	e.Message.Usage = &d.usage
	if err := json.Unmarshal(data, &e); err != nil {
		return wire.Malformed(err)
	}
	if wire.Present(e.Error) {
		return wire.ErrorEvent(bytes.Clone(data))
	}
	d.stop = cmp.Or(e.StopReason, e.Delta.StopReason, d.stop)
	d.id, d.details = cmp.Or(d.id, e.Message.ID, e.ID), cmp.Or(e.StopDetails, e.Delta.StopDetails, d.details)
	switch e.Type {
	case "content_block_start":
		d.start(e.Block)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(d.blocks) {
			return wire.Malformed(fmt.Errorf("block %d never started", e.Index))
		}
		d.blocks[e.Index].Signature += e.Delta.Signature
		d.extend(d.blocks[e.Index], e.Delta)
	case "message", "message_stop":
		for _, whole := range e.Content {
			d.start(whole)
		}
		d.finished = true
		return wire.ErrFinished
	}
	return nil
}

func (d *decoder) start(first piece) {
	b := &pendingBlock{piece: first}
	d.blocks = append(d.blocks, b)
	d.extend(b, first)
}

func (d *decoder) extend(b *pendingBlock, more piece) {
	b.content = append(b.content, cmp.Or(more.Text, more.Thinking, more.PartialJSON)...)
	wire.Emit(d.request, provider.ReasoningDelta, more.Thinking)
	wire.Emit(d.request, provider.TextDelta, more.Text)
	if b.Type == "tool_use" {
		wire.EmitArguments(d.request, b.ID, b.Name, more.PartialJSON)
	}
}

func (d *decoder) Reply() wire.Reply {
	u := d.usage
	reply := wire.Reply{ID: d.id, Reason: d.stop, Usage: provider.Usage{
		Input: u.Input + u.CacheRead + u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Output: u.Output, Reasoning: u.Details.Thinking,
	}}
	if u.Written != nil {
		reply.Usage.LongCacheWrite = u.Written.Long
	} else if d.askedLong { // some proxies leave out the split
		reply.Usage.LongCacheWrite = u.CacheWrite
	}
	for _, b := range d.blocks {
		switch b.Type {
		case "text":
			reply.Parts = append(reply.Parts, tool.Part{Text: string(b.content)})
		case "thinking", "redacted_thinking":
			sealed, _ := json.Marshal(b.seal)
			reply.Parts = append(reply.Parts, tool.Part{Reasoning: &tool.Reasoning{Provider: d.maker, Text: string(b.content), Opaque: sealed}})
		case "tool_use":
			call := &tool.Call{ID: b.ID, Name: b.Name, Args: b.Input}
			if len(b.content) > 0 {
				call.Args = b.content
			}
			reply.Parts = append(reply.Parts, tool.Part{Call: call})
		}
	}
	if d.details.Category != "" {
		reply.Reason += " (" + d.details.Category + ")"
	}
	if d.details.Explanation != "" {
		reply.Reason += ": " + d.details.Explanation
	}
	if d.finished {
		reply.Ending = ending(d.stop)
	}
	return reply
}

func ending(stop string) wire.Ending {
	switch stop {
	case "":
		return wire.Cut
	case "end_turn", "tool_use", "stop_sequence":
		return wire.Complete
	case "max_tokens", "model_context_window_exceeded":
		return wire.Limit
	case "schema_enforcement_failed": // the reply must be thrown away with its calls, and the next try may fit
		return wire.Failed
	}
	return wire.Refused
}
