package gemini

import (
	"context"
	"net/url"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/googleauth"
)

// A Provider is one Gemini model.
type Provider struct {
	client *wire.Client
	// vertex is set on Vertex AI, and returns the model's path there.
	vertex func(ctx context.Context, publisher string) (string, error)
}

// New returns a model such as "gemini-3.8-flash". The key defaults to GEMINI_API_KEY, or else GOOGLE_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	return build(wire.Gemini, model, options)
}

// Vertex returns a model on Vertex AI. The project defaults to GOOGLE_CLOUD_PROJECT, and the region to
// GOOGLE_CLOUD_LOCATION or "global".
//
// A key is an access token, and defaults to GOOGLE_OAUTH_ACCESS_TOKEN. With no key and no [provider.WithToken],
// the first request looks for Google's application default credentials.
func Vertex(model string, options ...provider.Option) *Provider {
	p := build(wire.Vertex, model, options)
	p.vertex = googleauth.Use(p.client).ModelPath
	return p
}

func build(vendor wire.Vendor, model string, options []provider.Option) *Provider {
	model = strings.TrimPrefix(model, "models/") // as Google lists them
	client := wire.New(vendor, model, provider.NewOptions(options...))
	client.Maker += "/" + model // a signature holds for the model that made it
	return &Provider{client: client}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// mostContinuations bounds the requests of one reply, as each of them is billed.
const mostContinuations = 16

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	endpoint, err := p.endpoint(ctx)
	if err != nil {
		return nil, err
	}
	// A long reply comes in several requests: each but the last ends with a token, which the next one sends.
	d := &decoder{request: request, maker: p.client.Maker}
	for range mostContinuations {
		token := d.resume()
		draft := func(lessons wire.Lessons) ([]byte, error) {
			b := p.body(request, lessons)
			b.Continuation = token
			return wire.Encode(b)
		}
		response, err := p.client.Generate(ctx, request, endpoint, draft, func() wire.Decoder { return d })
		if err != nil || !d.continues() || request.MaxTokens > 0 && response.Usage.Output >= request.MaxTokens {
			return response, err
		}
	}
	return p.client.Conclude(request, d.Reply(), nil)
}

func (p *Provider) endpoint(ctx context.Context) (*url.URL, error) {
	model := "v1beta/models/" + url.PathEscape(p.client.Model.Name)
	if p.vertex != nil {
		path, err := p.vertex(ctx, "google")
		if err != nil {
			return nil, err
		}
		model = "v1beta1/" + path
	}
	if !p.client.Streaming {
		return p.client.URL(model + ":generateContent"), nil
	}
	endpoint := p.client.URL(model + ":streamGenerateContent")
	query := endpoint.Query()
	query.Set("alt", "sse")
	endpoint.RawQuery = query.Encode()
	return endpoint, nil
}
