package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one model on an Ollama server.
type Provider struct{ client *wire.Client }

const defaultWindow = 32768

// New returns a model such as "qwen3-coder", by default at OLLAMA_HOST or else localhost:11434, and with a context of 32,768 tokens.
// See [provider.WithWindow].
func New(model string, options ...provider.Option) *Provider {
	o := provider.NewOptions(options...)
	o.Window = cmp.Or(o.Window, defaultWindow)
	return &Provider{wire.New(wire.Ollama, model, o)}
}

// Describe names the model and its window.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	readable := *request
	var err error
	if readable.Messages, err = wire.WithoutDocuments(wire.AskToCall(request)); err != nil {
		return nil, p.client.Fail(provider.ErrRequest, err.Error())
	}
	draft := func(lessons wire.Lessons) ([]byte, error) { return wire.Encode(p.body(&readable, lessons)) }
	read := func() wire.Decoder {
		return &decoder{request: request, maker: p.client.Maker, forced: len(wire.Forced(request)) > 0}
	}
	return p.client.Generate(ctx, request, p.client.URL("api/chat"), draft, read)
}

type body struct {
	Model    string          `json:"model"`
	Stream   bool            `json:"stream"`
	Truncate bool            `json:"truncate"`        // false makes an overflow an error, where the server would drop messages
	Think    any             `json:"think,omitempty"` // a bool or a level
	Format   json.RawMessage `json:"format,omitempty"`
	Options  struct {
		Window      int      `json:"num_ctx"`
		MaxTokens   int      `json:"num_predict,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
	Tools    []declaration `json:"tools,omitempty"`
	Messages []message     `json:"messages"`
}

type declaration struct {
	Type     string    `json:"type"`
	Function signature `json:"function"`
}

type signature struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Parameters  wire.Schema `json:"parameters"`
}

type message struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	ToolName string   `json:"tool_name,omitempty"`
	CallID   string   `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (p *Provider) body(request *provider.Request, lessons wire.Lessons) *body {
	b := &body{Model: p.client.Model.Name, Stream: p.client.Streaming}
	b.Options.Window, b.Options.MaxTokens, b.Options.Temperature = p.client.Window, request.MaxTokens, request.Temperature
	if effort := p.client.Effort; effort != "" && !lessons.Has(wire.NoEffort) {
		b.Think = effort != "none"
		if p.client.Rules.Thinking == models.ByLevel { // the others only turn thinking on or off
			b.Think = wire.EffortWithin(effort, "low", "high")
		}
	}
	if answer := wire.AnswerOf(request, lessons, false); answer != nil {
		b.Format = answer.Schema
	}
	system := request.System
	if forced := wire.Forced(request); len(forced) > 0 {
		b.Format = callSchema(forced)
		system += "\n\nTo call a tool, reply with JSON that fits this schema:\n" + string(b.Format)
	} else if !request.ToolsOff { // there is no other way to forbid calls
		for _, spec := range request.Tools {
			b.Tools = append(b.Tools, declaration{"function", signature{spec.Name, spec.Description, wire.Schema{Of: spec.Schema}}})
		}
	}
	if strings.TrimSpace(system) != "" {
		b.Messages = append(b.Messages, message{Role: "system", Content: system})
	}
	for _, turn := range wire.LiftMedia(wire.History(request.Messages, p.client.Maker, nil)) {
		b.add(turn)
	}
	return b
}

func (b *body) add(turn provider.Message) {
	m := message{Role: string(turn.Role), Content: wire.Text(turn.Parts)}
	for _, part := range turn.Parts {
		switch {
		case part.Result != nil:
			b.Messages = append(b.Messages, message{Role: "tool", Content: part.Result.Text(), ToolName: part.Result.Name, CallID: part.Result.CallID})
		case part.Image != nil:
			m.Images = append(m.Images, part.Image.Data)
		case part.Call != nil:
			m.Calls = append(m.Calls, call{part.Call.ID, function{part.Call.Name, part.Call.Args}})
		case part.Reasoning != nil:
			m.Thinking += part.Reasoning.Text
		}
	}
	if turn.Role != provider.Tool {
		b.Messages = append(b.Messages, m)
	}
}
