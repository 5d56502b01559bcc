package providertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// checkHistory reports what no provider could turn into a request that its API accepts.
func checkHistory(messages []provider.Message) error {
	if len(messages) == 0 {
		return errors.New("there are no messages")
	}
	h := history{seen: map[string]bool{}, open: map[string]bool{}}
	for i, message := range messages {
		if err := h.add(message); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return h.settled()
}

type history struct{ seen, open map[string]bool }

func (h history) settled() error {
	if len(h.open) > 0 {
		return fmt.Errorf("call %q has no result", slices.Min(slices.Collect(maps.Keys(h.open))))
	}
	return nil
}

func (h history) add(message provider.Message) error {
	switch message.Role {
	case provider.User:
		hasImage := slices.ContainsFunc(message.Parts, func(p tool.Part) bool { return p.Image != nil })
		if !hasImage && strings.TrimSpace(message.Text()) == "" {
			return errors.New("the user's text is blank")
		}
		return h.settled()
	case provider.Assistant:
		if err := h.settled(); err != nil {
			return err
		}
		for _, call := range message.Calls() {
			if call.ID == "" || h.seen[call.ID] {
				return fmt.Errorf("call id %q is empty or repeated", call.ID)
			}
			if !json.Valid(call.Args) || bytes.TrimSpace(call.Args)[0] != '{' {
				return fmt.Errorf("the arguments of call %q are not a JSON object", call.ID)
			}
			h.seen[call.ID], h.open[call.ID] = true, true
		}
		return nil
	case provider.Tool:
		for _, part := range message.Parts {
			if part.Result == nil || !h.open[part.Result.CallID] {
				return errors.New("a result answers no open call")
			}
			delete(h.open, part.Result.CallID)
		}
		return nil
	}
	return fmt.Errorf("unknown role %q", message.Role)
}

func clone(request provider.Request) provider.Request {
	request.OnProgress = nil
	request.Tools = slices.Clone(request.Tools)
	request.Temperature = clonePointer(request.Temperature)
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		request.Messages[i].Parts = cloneParts(request.Messages[i].Parts)
	}
	return request
}

func cloneParts(parts []tool.Part) []tool.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		part := &parts[i]
		part.Image, part.Reasoning = clonePointer(part.Image), clonePointer(part.Reasoning)
		if part.Call = clonePointer(part.Call); part.Call != nil {
			part.Call.Args = bytes.Clone(part.Call.Args)
		}
		if part.Result = clonePointer(part.Result); part.Result != nil {
			part.Result.Parts = cloneParts(part.Result.Parts)
		}
	}
	return parts
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
