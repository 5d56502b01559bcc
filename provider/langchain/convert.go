package langchain

import (
	"encoding/json"

	"github.com/tmc/langchaingo/llms"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// callOptions returns the request's tools and sampling values.
func callOptions(request *provider.Request) []llms.CallOption {
	var options []llms.CallOption
	if len(request.Tools) > 0 {
		// To force one tool, only that one is offered: some servers know "required", but ignore a choice by name.
		offered, forced := request.Tools, wire.Forced(request)
		if len(forced) > 0 {
			offered, options = forced, append(options, llms.WithToolChoice("required"))
		}
		tools := make([]llms.Tool, len(offered))
		for i, spec := range offered {
			tools[i] = llms.Tool{Type: "function", Function: &llms.FunctionDefinition{Name: spec.Name, Description: spec.Description, Parameters: wire.Schema{Of: spec.Schema}}}
		}
		options = append(options, llms.WithTools(tools))
		if request.ToolsOff {
			options = append(options, llms.WithToolChoice("none"))
		}
	}
	if request.MaxTokens > 0 {
		options = append(options, llms.WithMaxTokens(request.MaxTokens))
	}
	if request.Temperature != nil {
		options = append(options, llms.WithTemperature(*request.Temperature))
	}
	return options
}

// toolCall converts a call.
func toolCall(call *tool.Call) llms.ToolCall {
	return llms.ToolCall{ID: call.ID, Type: "function", FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: string(call.Args)}}
}

// resultMessage converts the text of a result to a message.
func resultMessage(result *tool.Result) llms.MessageContent {
	response := llms.ToolCallResponse{ToolCallID: result.CallID, Name: result.Name, Content: result.Text()}
	return llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{response}}
}

// choiceParts returns the text and calls of a choice.
func choiceParts(choice *llms.ContentChoice) (parts []tool.Part) {
	if choice.Content != "" {
		parts = append(parts, tool.Part{Text: choice.Content})
	}
	for _, call := range choice.ToolCalls {
		if f := call.FunctionCall; f != nil {
			parts = append(parts, tool.Part{Call: &tool.Call{ID: call.ID, Name: f.Name, Args: json.RawMessage(f.Arguments)}})
		}
	}
	return parts
}
