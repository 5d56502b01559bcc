package compat

import (
	"context"
	"encoding/json"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one model behind a Chat Completions API.
type Provider struct {
	client  *wire.Client
	dialect dialect
}

// New returns a model on the server that [provider.WithBaseURL] names, or else on OpenAI's own.
// Either way it is described as openai/MODEL.
func New(model string, options ...provider.Option) *Provider {
	return build(wire.OpenAI, model, options)
}

// OpenRouter returns a model on OpenRouter. The key defaults to OPENROUTER_API_KEY.
func OpenRouter(model string, options ...provider.Option) *Provider {
	return build(wire.OpenRouter, model, options)
}

// Groq returns a model on Groq. The key defaults to GROQ_API_KEY.
func Groq(model string, options ...provider.Option) *Provider {
	return build(wire.Groq, model, options)
}

// DeepSeek returns one of DeepSeek's models. The key defaults to DEEPSEEK_API_KEY.
func DeepSeek(model string, options ...provider.Option) *Provider {
	return build(wire.DeepSeek, model, options)
}

// Mistral returns one of Mistral's models. The key defaults to MISTRAL_API_KEY.
func Mistral(model string, options ...provider.Option) *Provider {
	return build(wire.Mistral, model, options)
}

// XAI returns one of xAI's models. The key defaults to XAI_API_KEY.
func XAI(model string, options ...provider.Option) *Provider {
	return build(wire.XAI, model, options)
}

// Together returns a model on Together. The key defaults to TOGETHER_API_KEY.
func Together(model string, options ...provider.Option) *Provider {
	return build(wire.Together, model, options)
}

func build(vendor wire.Vendor, model string, options []provider.Option) *Provider {
	client := wire.New(vendor, model, provider.NewOptions(options...))
	client.Maker += "/" + model // one host serves the models of many makers
	return &Provider{client: client, dialect: dialectOf(vendor, client)}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	readable := *request
	if p.dialect.noDocuments {
		var err error
		if readable.Messages, err = wire.WithoutDocuments(request.Messages); err != nil {
			return nil, p.client.Fail(provider.ErrRequest, err.Error())
		}
	}
	messages := p.messages(&readable)
	draft := func(lessons wire.Lessons) ([]byte, error) { return json.Marshal(p.body(request, messages, lessons)) }
	read := func() wire.Decoder {
		return &decoder{request: request, maker: p.client.Maker, open: map[int]*pendingCall{}}
	}
	return p.client.Generate(ctx, request, p.client.URL("chat/completions"), draft, read)
}
