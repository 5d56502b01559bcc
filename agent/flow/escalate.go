package flow

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
)

// Escalate returns a model that starts cheap, and goes up when the checks fail. It is first, in the first round of
// [Until] and the first wave of [BestOf], then each of stronger in turn, and the last of them from there on.
// The models may differ only in their effort.
func Escalate(first provider.Provider, stronger ...provider.Provider) provider.Provider {
	models := append([]provider.Provider{first}, stronger...)
	return provider.Route(func(ctx context.Context, _ *provider.Request) (provider.Choice, error) {
		failures := failuresIn(ctx)
		return provider.Choice{Provider: models[min(failures, len(models)-1)], Reason: fmt.Sprintf("%d earlier tries failed", failures)}, nil
	})
}

type failuresKey struct{}

// failuresIn returns how many rounds and waves have failed, in all the flows around a run.
func failuresIn(ctx context.Context) int {
	failures, _ := ctx.Value(failuresKey{}).(int)
	return failures
}

func afterFailures(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, failuresKey{}, failuresIn(ctx)+n)
}
