package openai

import (
	"context"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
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

// mostRemarks is how many replies in a row may hold only commentary.
const mostRemarks = 3

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	// A reply that holds only commentary is no answer. The model is shown it, and goes on from there.
	var said []tool.Part
	for remarks := 1; ; remarks++ {
		var d *decoder
		draft := func(lessons wire.Lessons) ([]byte, error) {
			b := p.body(request, lessons)
			b.addReply(said)
			return wire.Encode(b)
		}
		read := func() wire.Decoder {
			d = &decoder{request: request, maker: p.client.Maker, imitation: !p.client.OwnHost, begun: map[int]outputItem{}}
			return d
		}
		response, err := p.client.Generate(ctx, request, p.client.URL("responses"), draft, read)
		if err != nil {
			return nil, err
		}
		remark := d.onlyCommentary()
		if remark == nil || response.Message.Partial {
			if len(response.Message.Parts) > 0 {
				response.Message.Parts = append(said, response.Message.Parts...)
			}
			return response, nil
		}
		failure := p.client.Fail(provider.ErrRefused, "the reply held only commentary")
		failure.Usage = response.Usage
		if remarks == mostRemarks {
			return nil, failure
		}
		said = append(said, remark...)
		request.Report(provider.Progress{Kind: provider.Retrying, Err: failure}) // so that a budget counts this call, and sees the next
	}
}
