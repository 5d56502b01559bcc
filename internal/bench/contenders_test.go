package bench_test

import (
	"context"
	"strconv"

	"charm.land/fantasy"
	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/tools"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A script is one run's model: it calls echo so many times, each with other arguments, and then answers.
// It travels in the context, so that one agent can serve many runs.
type script struct {
	calls, made, echoed int
	beforeAnswer        func()
}

type scriptKey struct{}

func scriptOf(ctx context.Context) *script { return ctx.Value(scriptKey{}).(*script) }

func nextCall(ctx context.Context) (id, args string, ok bool) {
	s := scriptOf(ctx)
	if s.made == s.calls {
		if s.beforeAnswer != nil {
			s.beforeAnswer()
		}
		return "", "", false
	}
	s.made++
	n := strconv.Itoa(s.made)
	return "call_" + n, `{"text":"message ` + n + `"}`, true
}

type echoInput struct {
	Text string `json:"text"`
}

func echo(ctx context.Context, in echoInput) (string, error) {
	scriptOf(ctx).echoed++
	return in.Text, nil
}

// A runner runs the script in its context, and returns the answer.
type runner func(ctx context.Context) (string, error)

var contenders = []struct {
	name  string
	build func() (runner, error)
}{{"architect", newArchitect}, {"fantasy", newFantasy}, {"langchaingo", newLangchain}}

const noLimit = 1 << 30

func newArchitect() (runner, error) {
	model := provider.Func(func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
		part := tool.Part{Text: "done"}
		if id, args, ok := nextCall(ctx); ok {
			part = tool.Part{Call: &tool.Call{ID: id, Name: "echo", Args: []byte(args)}}
		}
		return &provider.Response{Message: provider.Message{Parts: []tool.Part{part}}, Usage: provider.Usage{Input: 10, Output: 5}}, nil
	})
	a, err := architect.New(model, architect.WithTools(tool.Func("echo", "Echo the text.", echo)),
		architect.WithMaxSteps(noLimit), architect.WithCompaction(compact.WithLimit(noLimit), compact.WithEarly(false)))
	return func(ctx context.Context) (string, error) {
		session, err := architect.Ask(ctx, a, "go")
		return session.Answer(), err
	}, err
}

type fantasyModel struct{ fantasy.LanguageModel }

func (fantasyModel) Provider() string { return "bench" }
func (fantasyModel) Model() string    { return "bench" }

func (fantasyModel) Generate(ctx context.Context, _ fantasy.Call) (*fantasy.Response, error) {
	usage := fantasy.Usage{InputTokens: 10, OutputTokens: 5}
	if id, args, ok := nextCall(ctx); ok {
		call := fantasy.ToolCallContent{ToolCallID: id, ToolName: "echo", Input: args}
		return &fantasy.Response{Content: fantasy.ResponseContent{call}, FinishReason: fantasy.FinishReasonToolCalls, Usage: usage}, nil
	}
	return &fantasy.Response{Content: fantasy.ResponseContent{fantasy.TextContent{Text: "done"}}, FinishReason: fantasy.FinishReasonStop, Usage: usage}, nil
}

func newFantasy() (runner, error) {
	a := fantasy.NewAgent(fantasyModel{}, fantasy.WithTools(fantasy.NewAgentTool("echo", "Echo the text.",
		func(ctx context.Context, in echoInput, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
			text, err := echo(ctx, in)
			return fantasy.NewTextResponse(text), err
		})))
	return func(ctx context.Context) (string, error) {
		result, err := a.Generate(ctx, fantasy.AgentCall{Prompt: "go"})
		if err != nil {
			return "", err
		}
		return result.Response.Content.Text(), nil
	}, nil
}

type langchainModel struct{ llms.Model }

func (langchainModel) GenerateContent(ctx context.Context, _ []llms.MessageContent, _ ...llms.CallOption) (*llms.ContentResponse, error) {
	choice := &llms.ContentChoice{Content: "done"}
	if id, args, ok := nextCall(ctx); ok {
		choice = &llms.ContentChoice{ToolCalls: []llms.ToolCall{{ID: id, Type: "function", FunctionCall: &llms.FunctionCall{Name: "echo", Arguments: args}}}}
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}, nil
}

type langchainEcho struct{}

func (langchainEcho) Name() string        { return "echo" }
func (langchainEcho) Description() string { return "Echo the text." }
func (langchainEcho) Call(ctx context.Context, input string) (string, error) {
	return echo(ctx, echoInput{input})
}

func newLangchain() (runner, error) {
	executor := agents.NewExecutor(agents.NewOpenAIFunctionsAgent(langchainModel{}, []tools.Tool{langchainEcho{}}), agents.WithMaxIterations(noLimit))
	return func(ctx context.Context) (string, error) { return chains.Run(ctx, executor, "go") }, nil
}
