package otel

import (
	"encoding/json"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/architect-sdk/architect/provider"
)

// message and part follow the conventions' JSON schemas. Images are left out.
type message struct {
	Role         provider.Role `json:"role"`
	Parts        []part        `json:"parts"`
	FinishReason string        `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string          `json:"type"`
	Content   string          `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  *string         `json:"response,omitempty"`
}

func contentAttributes(request *provider.Request, response *provider.Response) []attribute.KeyValue {
	// Earlier spans hold the rest, and repeating it would make a trace grow with the square of its steps.
	first := len(request.Messages)
	for first > 0 && request.Messages[first-1].Role != provider.Assistant {
		first--
	}
	input := []message{}
	for _, m := range request.Messages[first:] {
		input = append(input, convert(m))
	}
	attributes := []attribute.KeyValue{encode(semconv.GenAIInputMessagesKey, input)}
	if request.System != "" {
		attributes = append(attributes, encode(semconv.GenAISystemInstructionsKey, []part{{Type: "text", Content: request.System}}))
	}
	if response != nil {
		reply := convert(response.Message)
		reply.FinishReason = finishReason(response.Message)
		attributes = append(attributes, encode(semconv.GenAIOutputMessagesKey, []message{reply}))
	}
	return attributes
}

func convert(m provider.Message) message {
	parts := []part{}
	for _, p := range m.Parts {
		switch {
		case p.Call != nil:
			parts = append(parts, part{Type: "tool_call", ID: p.Call.ID, Name: p.Call.Name, Arguments: p.Call.Args})
		case p.Result != nil:
			parts = append(parts, part{Type: "tool_call_response", ID: p.Result.CallID, Response: new(p.Result.Text())})
		case p.Reasoning != nil && p.Reasoning.Text != "":
			parts = append(parts, part{Type: "reasoning", Content: p.Reasoning.Text})
		case p.Text != "":
			parts = append(parts, part{Type: "text", Content: p.Text})
		}
	}
	return message{Role: m.Role, Parts: parts}
}

func encode[T message | part](key attribute.Key, values []T) attribute.KeyValue {
	data, _ := json.Marshal(values) // a call's arguments are known to be JSON
	return key.String(valid(string(data)))
}

// valid keeps one stray byte from making an exporter drop a whole batch.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
