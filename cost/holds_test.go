package cost_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

func TestSubagentsAtOnceShareOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		prices := cost.Prices{"scripted": {Output: 10}}
		slow := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			time.Sleep(time.Second)
			response, err := pt.Say("done")(ctx, request)
			response.Usage = provider.Usage{Input: 1, Output: min(4000, request.MaxTokens)}
			return response, err
		}
		team := agent.Func(func(ctx context.Context, _ *agent.Session) error {
			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					child := agent.NewSession()
					child.Say("work")
					_ = agent.Step(pt.New(slow)).Run(ctx, child) // the later ones are refused
				})
			}
			group.Wait()
			return nil
		})
		is, s := is.New(t), agent.NewSession()
		is.NoErr(agent.Chain(team, cost.Budget(0.10, cost.WithPrices(prices))).Run(t.Context(), s))
		is.Equal(prices.Total(s.Spend()).Cost, provider.USD(0.10))
	})
}
