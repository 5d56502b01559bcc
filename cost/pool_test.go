package cost_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

// At this price the longest reply, of 64,000 tokens, would take almost all of a pool of one dollar.
var dearReplies = cost.WithPrices(cost.Prices{"scripted": {Output: 15}})

func TestCheapCallsDoNotQueueBehindTheWorstCase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			time.Sleep(time.Minute)
			return pt.Say("done")(ctx, request)
		}
		is, began := is.New(t), time.Now()
		ctx := hook.With(t.Context(), cost.NewPool(1, dearReplies))
		a := agent.Step(pt.New(slices.Repeat([]pt.Reply{slow}, 10)...), agent.WithMaxTokens(64_000))
		var group sync.WaitGroup
		for range 10 {
			group.Go(func() { is.NoErr(a.Run(ctx, asked())) })
		}
		group.Wait()
		is.Equal(time.Since(began), time.Minute) // on synctest's clock
	})
}

func TestAReplyThatWasCutGetsTheFullAmountNext(t *testing.T) {
	cut := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := pt.Call("write", `{"content": "long`)(ctx, request)
		response.Message.Partial = true
		return response, err
	}
	is, model := is.New(t), pt.New(cut, pt.Say("done"))
	a := agent.Chain(agent.Step(model, agent.WithMaxTokens(64_000)), agent.Loop(5))
	is.NoErr(a.Run(hook.With(t.Context(), cost.NewPool(1, dearReplies)), asked()))
	is.Equal([]int{model.Requests()[0].MaxTokens, model.Requests()[1].MaxTokens}, []int{8333, 64_000})
}
