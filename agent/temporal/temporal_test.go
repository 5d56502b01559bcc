package temporal_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	sdk "go.temporal.io/sdk/temporal"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/agent/temporal"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// acting plays a script with one tool, which counts its calls.
func acting(mode guard.Mode, replies ...pt.Reply) (agent.Agent, *atomic.Int32) {
	var calls atomic.Int32
	act := tool.Func("act", "Acts.", func(context.Context, struct {
		On string `json:"on,omitempty"`
	}) (string, error) {
		calls.Add(1)
		return "secret result", nil
	})
	a := agent.Chain(agent.Step(pt.New(replies...), agent.WithTools(act)), agent.Loop(10))
	return agent.Func(func(ctx context.Context, s *agent.Session) error { return a.Run(guard.With(ctx, mode), s) }), &calls
}

var act = pt.Call("act", `{"on":"secret argument"}`)

func TestDecisionsSettleTheirOwnPauseAndTheHistoryHoldsNoContent(t *testing.T) {
	w := newWorld(t)
	a, calls := acting(guard.ConfirmAll, act, act, pt.Say("secret answer"), pt.Say("more"))
	w.serve(a)
	id := w.start("acme", "secret request")

	first := w.awaitPause(id)
	w.is.Equal(string(first.Call.Args), `{"on":"secret argument"}`)
	w.is.True(w.runs.Approve(w.ctx, id, "unknown") != nil)
	meddled, err := w.sessions.Load(w.ctx, id)
	w.is.NoErr(err)
	meddled.Say("something else")
	w.is.True(errors.Is(w.runs.Start(w.ctx, "acme", meddled), agent.ErrBusy))
	w.is.NoErr(w.runs.Approve(w.ctx, id, first.ID))
	for _, stray := range []any{map[string]any{"pause": first.ID, "approved": true}, "not a decision"} {
		w.is.NoErr(w.connection.SignalWorkflow(w.ctx, "architect-"+id, "", "decide", stray))
	}

	second := w.awaitPause(id)
	w.is.True(second.ID != first.ID)
	w.is.NoErr(w.runs.Deny(w.ctx, id, second.ID, "once is enough"))
	s, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(s.Answer(), "secret answer")
	w.is.Equal(calls.Load(), int32(1))
	w.is.Equal(requests(s), 1)
	w.is.True(strings.Contains(results(s.Messages())[1].Text(), "once is enough"))
	w.is.True(strings.Contains(w.history(id), "acme")) // payloads are legible here
	w.is.True(!strings.Contains(w.history(id), "secret"))

	s.Say("go on")
	w.is.NoErr(w.runs.Start(w.ctx, "acme", s))
	s, err = w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(s.Answer(), "more")
}

func TestTheCallsOfOneTurnWaitOneAfterAnother(t *testing.T) {
	w := newWorld(t)
	a, calls := acting(guard.ConfirmAll, pt.Together(act, act), pt.Say("done"))
	w.serve(a)
	id := w.start("acme", "go")
	for decided := 0; decided < 2; {
		pause := w.awaitPause(id)
		for _, call := range pause.Waiting {
			w.is.NoErr(w.runs.Approve(w.ctx, id, call.ID))
			decided++
		}
	}
	_, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(calls.Load(), int32(2))
}

func TestWhatIsRetried(t *testing.T) {
	own := sdk.NewNonRetryableApplicationError("no such tenant", "tenant", nil)
	for cause, retried := range map[error]bool{
		provider.ErrUnavailable: true, provider.ErrRateLimit: true, agent.ErrBusy: true, agent.ErrStale: true,
		provider.ErrAuth: false, provider.ErrQuota: false, agent.ErrBudget: false, agent.ErrWorkspace: false, own: false,
	} {
		t.Run(cause.Error(), func(t *testing.T) {
			w := newWorld(t)
			failure := fmt.Errorf("secret detail: %w", cause)
			if fault, ok := errors.AsType[provider.Fault](cause); ok {
				failure = &provider.Error{Fault: fault, Message: "secret detail"}
			}
			a, calls := acting(guard.Yolo, act, pt.Fail(failure), pt.Say("done"))
			w.serve(a)
			id := w.start("", "go")
			s, err := w.runs.Wait(w.ctx, id)
			w.is.Equal(err == nil, retried)
			w.is.Equal(s.Answered(), retried)
			w.is.Equal([]int{requests(s), int(calls.Load())}, []int{1, 1})
			w.is.True(!strings.Contains(w.history(id), "secret"))
			if !retried {
				w.is.Equal(err.Error(), failure.Error())
				w.is.True(errors.Is(err, cause) || errors.Is(cause, own))
			}
		})
	}
}

func TestAttemptsRunOut(t *testing.T) {
	w := newWorld(t)
	var attempts atomic.Int32
	w.serve(agent.Func(func(context.Context, *agent.Session) error {
		attempts.Add(1)
		return &provider.Error{Fault: provider.ErrTimeout}
	}))
	w.runs = temporal.NewClient(w.connection, w.name, w.sessions, temporal.WithAttempts(2))
	_, err := w.runs.Wait(w.ctx, w.start("", "go"))
	w.is.True(errors.Is(err, provider.ErrTimeout))
	w.is.Equal(attempts.Load(), int32(2))
}

// dropsAPause fails the first save of a pause.
type dropsAPause struct {
	store.Store
	dropped atomic.Bool
}

func (s *dropsAPause) Append(ctx context.Context, record *agent.Record) error {
	if record.Critical && s.dropped.CompareAndSwap(false, true) {
		return errors.New("the database went away")
	}
	return s.Store.Append(ctx, record)
}

func TestAPauseThatWasNotSavedIsRetriedAndNotWaitedOn(t *testing.T) {
	w := newWorld(t)
	w.sessions = &dropsAPause{Store: w.sessions}
	a, calls := acting(guard.ConfirmAll, act, act, pt.Say("done"))
	w.serve(a)
	id := w.start("", "go")
	w.is.NoErr(w.runs.Approve(w.ctx, id, w.awaitPause(id).ID))
	_, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(calls.Load(), int32(1))
}

// hang is a reply that never comes.
func hang(reached chan<- struct{}) pt.Reply {
	return func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
		close(reached)
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

func TestACancelledRunCanBeTakenUpAgain(t *testing.T) {
	w := newWorld(t)
	reached := make(chan struct{})
	a, calls := acting(guard.ConfirmAll, act, hang(reached), pt.Say("done"))
	w.serve(a)
	id := w.start("", "go")
	cancelAndRestart := func() {
		w.is.NoErr(w.runs.Cancel(w.ctx, id))
		s, err := w.runs.Wait(w.ctx, id)
		w.is.True(errors.Is(err, context.Canceled))
		w.is.NoErr(w.runs.Start(w.ctx, "", s))
	}
	w.is.Equal(w.awaitPause(id).Call.Name, "act")
	cancelAndRestart()
	w.is.NoErr(w.runs.Approve(w.ctx, id, w.awaitPause(id).ID))
	<-reached
	cancelAndRestart()
	s, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(s.Answer(), "done")
	w.is.Equal(calls.Load(), int32(1))
}

func TestAStoppingWorkerHandsItsRunOver(t *testing.T) {
	w := newWorld(t)
	reached := make(chan struct{})
	a, calls := acting(guard.Yolo, act, hang(reached), pt.Say("done"))
	first := w.serve(a)
	id := w.start("", "go")
	<-reached
	first.Stop()
	w.serve(a)
	s, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(s.Answer(), "done")
	w.is.Equal(calls.Load(), int32(1))
}
