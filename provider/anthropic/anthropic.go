// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one Claude model.
type Provider struct{ client *wire.Client }

// New returns a model such as "claude-sonnet-4-6". The key defaults to ANTHROPIC_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	client := wire.New(wire.Anthropic, model, provider.NewOptions(options...))
	client.Header.Set("Anthropic-Version", "2023-06-01")
	return &Provider{client}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	return p.client.Generate(ctx, request, p.client.URL("v1/messages"), p.body(request), &decoder{request: request, maker: p.client.Maker})
}
