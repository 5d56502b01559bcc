package replicatest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

// Benchmark measures an engine. Open returns a replica on the same storage each time.
// The events are read both on the replica that does the work, and on another.
func Benchmark(b *testing.B, open func(a agent.Agent) (*runs.Runs, error)) {
	const pieces = 2000
	// Text and thinking take turns, so that no two pieces are joined.
	model := provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		for i := 0; request.Messages[0].Text() == "many" && i < pieces; i++ {
			request.Report(provider.Progress{Kind: []provider.ProgressKind{provider.TextDelta, provider.ReasoningDelta}[i%2], Text: "piece "})
		}
		return pt.Say("done")(ctx, request)
	})
	is := is.New(b)
	same, err := open(agent.Chain(agent.Step(model), agent.Loop(5)))
	is.NoErr(err)
	defer same.Close(b.Context())
	other, err := open(nil)
	is.NoErr(err)
	defer other.Close(b.Context())

	// run returns when the model's first text came, and how many events there were.
	run := func(b *testing.B, reader *runs.Runs, request string) (first time.Duration, events int64) {
		s, began := agent.NewSession(), time.Now()
		s.Say(request)
		if err := same.Start(b.Context(), s); err != nil {
			b.Error(err)
		}
		for event, err := range reader.Events(b.Context(), s.ID(), 0) {
			if err != nil {
				b.Error(err)
			}
			if event.Kind == hook.Text && first == 0 {
				first = time.Since(began)
			}
			events++
		}
		return first, events
	}
	for _, reader := range []struct {
		name string
		*runs.Runs
	}{{"same", same}, {"other", other}} {
		b.Run("first/"+reader.name, func(b *testing.B) {
			var total time.Duration
			for b.Loop() {
				first, _ := run(b, reader.Runs, "one")
				total += first
			}
			b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms-to-first-text")
		})
		for _, together := range []int{1, 50} {
			b.Run(fmt.Sprintf("events/%s/%d", reader.name, together), func(b *testing.B) {
				var total atomic.Int64
				for b.Loop() {
					var group sync.WaitGroup
					for range together {
						group.Go(func() {
							_, events := run(b, reader.Runs, "many")
							total.Add(events)
						})
					}
					group.Wait()
				}
				b.ReportMetric(float64(total.Load())/b.Elapsed().Seconds(), "events/s")
			})
		}
	}
}
