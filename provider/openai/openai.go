package openai

import (
	"context"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one model behind a Responses API.
type Provider struct{ client *wire.Client }

// New returns a model such as "gpt-6.1-sol". The key defaults to OPENAI_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	return &Provider{wire.New(wire.OpenAI, model, provider.NewOptions(options...))}
}

// Azure returns a deployment on Azure OpenAI. The base URL is your resource's host, such as
// https://NAME.openai.azure.com, and defaults to AZURE_OPENAI_ENDPOINT. The key defaults to AZURE_OPENAI_API_KEY.
// For Microsoft Entra ID, use [provider.WithToken].
func Azure(deployment string, options ...provider.Option) *Provider {
	client := wire.New(wire.Azure, deployment, provider.NewOptions(options...))
	if client.Rules.Thinking == models.Unknown {
		client.Rules.EncryptsThinking = true // a deployment may have any name, and most models there reason
	}
	client.Rules.SchemaBesideTools = true
	return &Provider{client}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	draft := func(lessons wire.Lessons) ([]byte, error) { return wire.Encode(p.body(request, lessons)) }
	read := func() wire.Decoder {
		return &decoder{request: request, maker: p.client.Maker, imitation: !p.client.OwnHost, begun: map[int]outputItem{}}
	}
	return p.client.Generate(ctx, request, p.client.URL("responses"), draft, read)
}
