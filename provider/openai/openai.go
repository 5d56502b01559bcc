// Package openai speaks OpenAI's Responses API. It asks OpenAI to store nothing: reasoning travels in the session,
// encrypted. For a server that has only Chat Completions, use package compat.
package openai

import (
	"context"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one model behind a Responses API.
type Provider struct{ client *wire.Client }

// New returns a model such as "gpt-5.4". The key defaults to OPENAI_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	return &Provider{wire.New(wire.OpenAI, model, provider.NewOptions(options...))}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	return p.client.Generate(ctx, request, p.client.URL("responses"), p.body(request), &decoder{request: request, maker: p.client.Maker})
}
