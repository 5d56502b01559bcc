package compat

import (
	"context"
	"errors"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/chain"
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
	messages, patches := p.messages(&readable)
	doer := &doer{Provider: p, request: request, patches: patches}
	// The doer adds the real address and key. These values keep langchaingo from reading its own from the environment.
	llm, err := openai.New(openai.WithHTTPClient(doer), openai.WithModel(p.client.Model.Name),
		openai.WithToken("unused"), openai.WithBaseURL("http://unused.invalid"))
	if err != nil {
		return nil, p.client.Fail(provider.ErrRequest, err.Error())
	}
	content, err := llm.GenerateContent(ctx, messages, append(chain.Options(request), llms.WithModel(p.client.Model.Name))...)
	if failure, ok := errors.AsType[*provider.Error](doer.err); ok {
		return nil, failure
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, p.client.Fail(provider.ErrRequest, err.Error())
	}
	response := doer.rest
	response.Message.Parts = append(response.Message.Parts, chain.Parts(content.Choices[0])...)
	return response, nil
}
