package provider

import (
	"context"
	"time"

	"github.com/architect-sdk/architect/tool"
)

// A Provider answers requests with one model. It must be safe for concurrent use, and must not change the request.
//
// A reply that was cut off in transit, refused or filtered is an [*Error]. One that reached the token limit is a
// response whose message is Partial. One that is merely empty is a response with no parts.
// When ctx ends, the error is ctx's. No error holds the key. Reasoning goes back only to the provider that made it.
type Provider interface {
	Generate(ctx context.Context, request *Request) (*Response, error)
}

// Func adapts a function to [Provider].
type Func func(ctx context.Context, request *Request) (*Response, error)

// Generate calls f.
func (f Func) Generate(ctx context.Context, request *Request) (*Response, error) {
	return f(ctx, request)
}

// A Request asks a model for its next message.
type Request struct {
	System   string      `json:"system,omitempty"`
	Messages []Message   `json:"messages"`
	Tools    []tool.Spec `json:"tools,omitempty"`
	// ToolsOff forbids calls. Tools stay declared, as some APIs need them to read the history.
	ToolsOff bool `json:"tools_off,omitempty"`
	// ToolChoice, if set, makes the model call a tool: the one of this name, or any for [AnyTool]. ToolsOff comes first.
	ToolChoice string `json:"tool_choice,omitempty"`
	// AnswerSchema, if set, is what the final answer should fit. A provider passes it on where its API can hold the
	// model to it, and ignores it elsewhere. So ask for it in the prompt too, and check the answer.
	AnswerSchema *tool.Schema `json:"answer_schema,omitempty"`
	// MaxTokens caps the output, and Temperature sets the sampling. Unset values are left to the provider.
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	// CacheLifetime is how long the provider should keep the prompt in its cache. The request gets the longest
	// lifetime on offer that is not above this, or else the shortest. A longer one costs more to write.
	CacheLifetime time.Duration `json:"-"`

	// Source is the part of the agent that asks. It is not sent.
	Source Source `json:"-"`
	// OnProgress, if set, hears of the reply as it forms. It is never called concurrently, nor after Generate returns.
	OnProgress func(Progress) `json:"-"`
}

// AnyTool is the [Request.ToolChoice] that lets the model pick which tool to call.
const AnyTool = "*"

// Source says what a model call is for, so that spend can be told apart. Empty means SourceAgent.
type Source string

// The sources of the built-in parts.
const (
	SourceAgent    Source = "agent"
	SourceSubagent Source = "subagent"
	SourceSummary  Source = "summary"
	SourceEval     Source = "eval"
)

// Report passes p to OnProgress, if that is set.
func (r *Request) Report(p Progress) {
	if r.OnProgress != nil {
		r.OnProgress(p)
	}
}

// Progress is news of a request that is under way.
type Progress struct {
	Kind ProgressKind
	// Text is the next piece of text, of reasoning, or of a call's arguments.
	Text string
	// CallID and CallName say whose arguments these are. Some servers give no id.
	CallID, CallName string
	// Err is why an attempt was given up, and Wait how long it is until the next one.
	Err  error
	Wait time.Duration
	// Model is the model that takes over.
	Model Model
}

// ProgressKind tells one kind of [Progress] from another.
type ProgressKind int

// The kinds of progress. After Retrying and Switching, the text reported so far is void.
const (
	TextDelta ProgressKind = iota + 1
	ReasoningDelta
	Retrying
	Switching
	ArgumentsDelta
	Notice // Text tells the user of something that the provider did, such as leaving out a setting that was refused
)

// A Response is a model's whole reply.
type Response struct {
	Message Message `json:"message"`
	// Usage is zero if the provider reported none.
	Usage Usage `json:"usage"`
	// Model is the model that answered, under the name that it was asked by.
	Model Model `json:"model"`
	// ID is the provider's own id for the reply, for its logs and its support. It is empty if none was sent.
	ID string `json:"id,omitempty"`
	// Replayed says that the reply came from a cache, and cost nothing.
	Replayed bool `json:"replayed,omitempty"`
}

// A Model names a model.
type Model struct {
	Provider string `json:"provider,omitempty"` // such as "anthropic"
	Name     string `json:"name,omitempty"`     // such as "claude-sonnet-5-5"
	// Window is the size of the context in tokens, where the provider sets that itself. Otherwise it is 0.
	Window int `json:"window,omitempty"`
	// Setup stands for whatever else shapes an answer, such as the base URL, so that [Cache] keeps setups apart.
	Setup string `json:"setup,omitempty"`
}

// String returns PROVIDER/NAME.
func (m Model) String() string {
	if m.Provider == "" {
		return m.Name
	}
	return m.Provider + "/" + m.Name
}

// A Describer is a [Provider] that can say which model a request would go to.
// Budgets and compaction need this to find a price and a window, so a decorator should pass it on.
type Describer interface {
	Describe(ctx context.Context, request *Request) Model
}

// Describe returns the model that p would send the request to, or the zero Model if p does not say.
func Describe(ctx context.Context, p Provider, request *Request) Model {
	if d, ok := p.(Describer); ok {
		return d.Describe(ctx, request)
	}
	return Model{}
}
