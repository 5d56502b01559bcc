package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/tool"
)

// Failover moves to the next provider when one is unavailable, too slow, rate limited or out of credit. A rejected key
// or request, an overflow and a refusal cause no switch, as they need the caller's attention.
//
// A switch is reported as [Switching], and lasts for the rest of the agent's run, in its sub-agents too.
// Wrap each provider in [Retry], so that a passing fault does not cause one.
func Failover(primary Provider, fallbacks ...Provider) Provider {
	f := &failover{providers: append([]Provider{primary}, fallbacks...)}
	f.current = tool.Key[int]{Scope: tool.SharedRun, Name: fmt.Sprintf("provider.failover.%p", f)}
	return f
}

type failover struct {
	providers []Provider
	current   tool.Key[int] // of an index, which a run shares with its sub-agents
}

func (f *failover) index(ctx context.Context) int {
	i, _ := tool.Get(ctx, f.current) // only f writes this key, and it is never stored, so its type is right
	return min(i, len(f.providers)-1)
}

func (f *failover) Describe(ctx context.Context, request *Request) Model {
	return Describe(ctx, f.providers[f.index(ctx)], request)
}

func (f *failover) Generate(ctx context.Context, request *Request) (*Response, error) {
	for i := f.index(ctx); ; i++ {
		response, err := f.providers[i].Generate(ctx, request)
		failure, ok := errors.AsType[*Error](err)
		down := ok && (failure.Retryable() || failure.Fault == ErrQuota)
		if !down || i == len(f.providers)-1 {
			return response, err
		}
		_ = tool.Update(ctx, f.current, func(current *int) { *current = max(*current, i+1) })
		request.Report(Progress{Kind: Switching, Err: err, Model: Describe(ctx, f.providers[i+1], request)})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}
