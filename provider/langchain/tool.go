package langchain

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/schema"

	"github.com/architect-sdk/architect/agent"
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

// Retriever makes a read-only search tool of a retriever, such as a vector store's.
// The description tells the model what there is to find.
func Retriever(name, description string, retriever schema.Retriever, options ...tool.Option) tool.Tool {
	type arguments struct {
		Query string `json:"query" jsonschema:"what to look for, in plain words"`
	}
	search := func(ctx context.Context, in arguments) (string, error) {
		documents, err := retriever.GetRelevantDocuments(ctx, in.Query)
		if err != nil {
			return "", err
		}
		if len(documents) == 0 {
			return "Nothing was found.", nil
		}
		var found strings.Builder
		for i, document := range documents {
			fmt.Fprintf(&found, "[%d]", i+1)
			if metadata, err := json.Marshal(document.Metadata); err == nil && len(document.Metadata) > 0 {
				fmt.Fprintf(&found, " %s", metadata)
			}
			fmt.Fprintf(&found, "\n%s\n\n", document.PageContent)
		}
		return strings.TrimSpace(found.String()), nil
	}
	return tool.Func(name, description, search, append([]tool.Option{tool.ReadOnly()}, options...)...)
}

// AgentTool offers an agent as a langchaingo tool. Each call runs it on a new session, and returns its answer.
// For an agent as a chain, see package agentchain.
func AgentTool(name, description string, a agent.Agent) TextTool {
	return agentTool{name, description, a}
}

type agentTool struct {
	name, description string
	agent             agent.Agent
}

func (t agentTool) Name() string        { return t.name }
func (t agentTool) Description() string { return t.description }

func (t agentTool) Call(ctx context.Context, input string) (string, error) {
	session := agent.NewSession()
	session.Say(input)
	if err := agent.Chain(t.agent).Run(ctx, session); err != nil {
		return "", err
	}
	return session.Answer(), nil
}
