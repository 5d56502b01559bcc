package langchain

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A TextTool is langchaingo's tools.Tool. It is spelled out here because importing that package links an interpreter.
type TextTool interface {
	Name() string
	Description() string
	Call(ctx context.Context, input string) (string, error)
}

// Tool adapts a langchaingo tool, whose one argument is called input. Characters of its name that providers refuse
// become underscores. It counts as a tool that may change anything, unless an option says otherwise.
func Tool(t TextTool, options ...tool.Option) tool.Tool {
	type arguments struct {
		Input string `json:"input" jsonschema:"what the tool's description asks for"`
	}
	run := func(ctx context.Context, in arguments) (string, error) { return t.Call(ctx, in.Input) }
	return tool.Func(wire.PortableName(t.Name()), strings.TrimSpace(t.Description()), run, options...)
}
