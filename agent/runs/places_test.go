package runs_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

func TestRunsPastTheLimitWaitAndCanBeCancelled(t *testing.T) {
	is, ctx := is.New(t), t.Context()
	var atWork, tooMany atomic.Int32
	began, goOn, answer := make(chan string, 10), make(chan struct{}), must(t, pt.PerSession(pt.Say("done")))
	r, err := runs.Open(ctx, t.TempDir(), agent.Func(func(ctx context.Context, s *agent.Session) error {
		if atWork.Add(1) > 2 {
			tooMany.Add(1)
		}
		defer atWork.Add(-1)
		began <- s.ID()
		select {
		case <-goOn:
		case <-ctx.Done():
		}
		return answer.Run(ctx, s)
	}), runs.WithMaxRuns(2))
	is.NoErr(err)
	t.Cleanup(func() { _ = r.Close(ctx) })

	var ids []string
	for i := range 7 {
		s := agent.NewSession()
		s.Say("go")
		is.NoErr(r.Start(ctx, s))
		ids = append(ids, s.ID())
		if i < 2 {
			is.Equal(<-began, s.ID())
		}
	}
	for _, id := range ids[5:] {
		is.NoErr(r.Cancel(ctx, id))
		_, err = r.Wait(ctx, id)
		is.True(errors.Is(err, context.Canceled)) // with both places still taken
	}
	is.NoErr(r.Send(ctx, ids[5], "go after all"))
	is.Equal(len(began), 0)

	close(goOn)
	for _, id := range ids[:6] {
		s, err := r.Wait(ctx, id)
		is.NoErr(err)
		is.Equal(s.Answer(), "done")
	}
	is.Equal([]int{len(began), int(tooMany.Load())}, []int{4, 0})
}
