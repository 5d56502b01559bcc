package wire

import (
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Forced returns the tools of which the model must call one, or nil if it is free to answer.
func Forced(request *provider.Request) []tool.Spec {
	if request.ToolsOff || request.ToolChoice == "" {
		return nil
	}
	if request.ToolChoice == provider.AnyTool {
		return request.Tools
	}
	return slices.DeleteFunc(slices.Clone(request.Tools), func(spec tool.Spec) bool { return spec.Name != request.ToolChoice })
}

// AskToCall returns the history with a request for the chosen tool at its end, for a model that cannot be forced.
func AskToCall(request *provider.Request) []provider.Message {
	if len(Forced(request)) == 0 {
		return request.Messages
	}
	what := "the tool " + request.ToolChoice
	if request.ToolChoice == provider.AnyTool {
		what = "one of the tools"
	}
	return append(slices.Clip(request.Messages), provider.UserText("Reply by calling "+what+"."))
}

// CheckChoice refuses a tool choice that no model could meet.
func (c *Client) CheckChoice(request *provider.Request) error {
	if !request.ToolsOff && request.ToolChoice != "" && len(Forced(request)) == 0 {
		return c.Fail(provider.ErrRequest, fmt.Sprintf("the tool choice %q matches none of the tools", request.ToolChoice))
	}
	return nil
}

// ignoredChoice reports whether a reply lacks the call that the request demanded. Many servers take the demand as a hint.
func ignoredChoice(request *provider.Request, parts []tool.Part) bool {
	return len(Forced(request)) > 0 && !slices.ContainsFunc(parts, func(part tool.Part) bool {
		return part.Call != nil && (request.ToolChoice == provider.AnyTool || part.Call.Name == request.ToolChoice)
	})
}
