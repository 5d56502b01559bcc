package registry

import (
	"context"
	"sync/atomic"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/compat"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/openai"
)

// eitherAPI speaks Chat Completions, which every compatible server has, until the server says to use Responses.
// OpenAI's newer models refuse tools on Chat Completions, also behind a proxy.
type eitherAPI struct {
	chat      *compat.Provider
	responses *openai.Provider
	moved     atomic.Bool
}

func (e *eitherAPI) Describe(ctx context.Context, request *provider.Request) provider.Model {
	return e.chat.Describe(ctx, request)
}

func (e *eitherAPI) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	if !e.moved.Load() {
		response, err := e.chat.Generate(ctx, request)
		if !wire.WantsResponses(err) {
			return response, err
		}
		e.moved.Store(true)
	}
	return e.responses.Generate(ctx, request)
}
