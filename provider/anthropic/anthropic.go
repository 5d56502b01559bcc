package anthropic

import (
	"context"
	"net/url"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/awsauth"
	"github.com/architect-sdk/architect/provider/internal/wire/googleauth"
)

// A Provider is one Claude model.
type Provider struct {
	client *wire.Client
	// vertex is set on Vertex AI, and returns the model's path there.
	vertex func(ctx context.Context, publisher string) (string, error)
}

// New returns a model such as "claude-sonnet-5-5". The key defaults to ANTHROPIC_API_KEY.
func New(model string, options ...provider.Option) *Provider {
	return build(wire.Anthropic, model, options)
}

// Bedrock returns a model on Amazon Bedrock, such as "anthropic.claude-sonnet-5-5". The region defaults to AWS_REGION.
//
// The key defaults to AWS_BEARER_TOKEN_BEDROCK. With no key and no [provider.WithToken], requests are signed with
// AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.
func Bedrock(model string, options ...provider.Option) *Provider {
	p := build(wire.Bedrock, model, options)
	awsauth.Use(p.client)
	return p
}

// Vertex returns a model on Google's Vertex AI, such as "claude-sonnet-5-5". The project defaults to
// GOOGLE_CLOUD_PROJECT, and the region to GOOGLE_CLOUD_LOCATION or "global".
//
// A key is an access token, and defaults to GOOGLE_OAUTH_ACCESS_TOKEN. With no key and no [provider.WithToken],
// the first request looks for Google's application default credentials.
func Vertex(model string, options ...provider.Option) *Provider {
	p := build(wire.Vertex, model, options)
	p.vertex = googleauth.Use(p.client).ModelPath
	return p
}

func build(vendor wire.Vendor, model string, options []provider.Option) *Provider {
	client := wire.New(vendor, model, provider.NewOptions(options...))
	if vendor != wire.Vertex { // there the version is in the body
		client.Header.Set("Anthropic-Version", "2023-06-01")
	}
	client.Betas = betas
	return &Provider{client: client}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	endpoint, err := p.endpoint(ctx)
	if err != nil {
		return nil, err
	}
	askedLong := false
	draft := func(lessons wire.Lessons) ([]byte, error) {
		askedLong = p.cachesLong(request, lessons)
		return wire.Encode(p.body(request, lessons))
	}
	read := func() wire.Decoder { return &decoder{request: request, maker: p.client.Maker, askedLong: askedLong} }
	return p.client.Generate(ctx, request, endpoint, draft, read)
}

func (p *Provider) cachesLong(request *provider.Request, lessons wire.Lessons) bool {
	return p.client.Rules.Cache.IsLong(request.CacheLifetime) && !lessons.Has(wire.NoCacheOptions)
}

func (p *Provider) endpoint(ctx context.Context) (*url.URL, error) {
	if p.vertex == nil {
		return p.client.URL("v1/messages"), nil
	}
	model, err := p.vertex(ctx, "anthropic")
	if p.client.Streaming {
		return p.client.URL("v1/" + model + ":streamRawPredict"), err
	}
	return p.client.URL("v1/" + model + ":rawPredict"), err
}
