// Package gemini speaks Google's Gemini API.
package gemini

import (
	"context"
	"net/url"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A Provider is one Gemini model.
type Provider struct{ client *wire.Client }

// New returns a model such as "gemini-3.5-flash". The key defaults to GEMINI_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	model = strings.TrimPrefix(model, "models/") // as Google lists them
	client := wire.New(wire.Gemini, model, provider.NewOptions(options...))
	client.Maker += "/" + model // a signature holds for the model that made it
	return &Provider{client}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	return p.client.Generate(ctx, request, p.endpoint(), p.body(request), &decoder{request: request, maker: p.client.Maker})
}

func (p *Provider) endpoint() *url.URL {
	model := "v1beta/models/" + url.PathEscape(p.client.Model.Name)
	if !p.client.Streaming {
		return p.client.URL(model + ":generateContent")
	}
	endpoint := p.client.URL(model + ":streamGenerateContent")
	query := endpoint.Query()
	query.Set("alt", "sse")
	endpoint.RawQuery = query.Encode()
	return endpoint
}
