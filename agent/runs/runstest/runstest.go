// Package runstest checks that a store, a [runs.Log] and a [runs.Scheduler] work together as package runs needs.
// Call [Conform] from a test:
//
//	runstest.Conform(t, func(t *testing.T) runstest.Engine {
//		dir := t.TempDir()
//		return func(ctx context.Context, a agent.Agent) (*runs.Runs, error) { return runs.Open(ctx, dir, a) }
//	})
package runstest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// An Engine opens one more replica on the same storage. With a nil agent, the replica takes no work.
type Engine func(ctx context.Context, a agent.Agent) (*runs.Runs, error)

// Conform runs the checks as parallel subtests. For each, fresh returns an engine on empty storage.
func Conform(t *testing.T, fresh func(t *testing.T) Engine) {
	for name, check := range map[string]func(*world){
		"any replica reads the events from any number":  readsAnywhere,
		"a message steers a run, or begins the next":    steers,
		"no message is lost as a run ends":              losesNoMessage,
		"a pause is decided elsewhere, once":            decides,
		"a message drops a pause":                       dropsPause,
		"a cancel stops a run, which can go on":         cancels,
		"a cancel drops a pause and its decisions":      cancelsPause,
		"a run outlasts a shutdown":                     drains,
		"a shutdown that cannot wait repeats no call":   cutsShort,
		"a reader that stalls holds up nothing":         stalls,
		"a failure is the run's end":                    fails,
		"limits and unknown sessions are refused":       refuses,
		"a deleted session leaves nothing for the next": deletes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			w := &world{I: is.New(t), t: t, ctx: ctx, engine: fresh(t), entered: make(chan struct{}, 100), release: make(chan struct{})}
			w.client = w.replica(nil)
			check(w)
		})
	}
}

// A world has one replica that only takes requests, so everything in a check crosses from one to another.
type world struct {
	*is.I
	t      *testing.T
	ctx    context.Context
	engine Engine
	client *runs.Runs

	entered, release chan struct{} // of the tool "slow"
	slow, paid       atomic.Int32
}

func (w *world) replica(a agent.Agent) *runs.Runs {
	r, err := w.engine(w.ctx, a)
	w.NoErr(err)
	w.t.Cleanup(func() { _ = r.Close(w.ctx) }) // which has ended, so it cuts short what a check has left
	return r
}

// worker opens a replica whose model plays the script for each session.
func (w *world) worker(script ...pt.Reply) *runs.Runs {
	slow := tool.Func("slow", "", func(ctx context.Context, _ struct{}) (string, error) {
		w.slow.Add(1)
		w.entered <- struct{}{}
		select {
		case <-w.release:
			return "ok", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	pay := tool.Func("pay", "", func(_ context.Context, in struct{ Amount int32 }) (string, error) {
		w.paid.Add(in.Amount)
		return "paid", nil
	}, tool.Confirm("money"))
	return w.replica(agent.Named("clerk", agent.Chain(agent.Step(pt.PerSession(script...), agent.WithTools(slow, pay)), agent.Loop(100))))
}

func (w *world) start(request string) (id string) {
	s := agent.NewSession()
	s.Say(request)
	w.NoErr(w.client.Start(w.ctx, s))
	return s.ID()
}

func (w *world) inSlowCall() {
	select {
	case <-w.entered:
	case <-w.ctx.Done():
		w.t.Fatal("the call never began")
	}
}

func (w *world) finished(id string) *agent.Session {
	s, err := w.client.Wait(w.ctx, id)
	w.NoErr(err)
	w.Equal(s.Outcome().Status, agent.Succeeded)
	return s
}

func (w *world) paused(id string) *agent.Pause {
	_, err := w.client.Wait(w.ctx, id)
	pause, ok := errors.AsType[*agent.Pause](err)
	w.True(ok)
	return pause
}

func (w *world) events(r *runs.Runs, id string, after int64) (all []hook.Event) {
	for event, err := range r.Events(w.ctx, id, after) {
		w.NoErr(err)
		w.Equal(event.Seq, after+int64(len(all))+1)
		all = append(all, event)
	}
	return all
}

// story tells a session's log in a line.
func (w *world) story(id string) string {
	var told []string
	for _, e := range w.events(w.client, id, 0) {
		switch e.Kind {
		case hook.UserMessage, hook.AgentComplete:
			told = append(told, e.Text)
		case hook.ToolResult:
			told = append(told, fmt.Sprint(e.Call.Name, map[bool]string{true: " failed"}[e.Result.Failed]))
		case hook.SessionEnd:
			told = append(told, strings.TrimSpace(e.Status+" "+e.Stop))
		}
	}
	return strings.Join(told, ", ")
}

func said(s *agent.Session) (texts []string) {
	for _, message := range s.Messages() {
		if message.Role == provider.User && message.Origin == "" {
			texts = append(texts, message.Text())
		}
	}
	return texts
}

func pay(amount int) pt.Reply { return pt.Call("pay", fmt.Sprintf(`{"Amount":%d}`, amount)) }

func readsAnywhere(w *world) {
	const answer = "It is done, with a NUL \x00 and ñ."
	close(w.release)
	worker := w.worker(pt.Call("slow", "{}"), pt.Together(pt.Say(answer), pt.Spend(provider.Usage{Input: 2_000_000})))
	id := w.start("go")
	live := w.events(w.client, id, 0)
	text, last := "", live[len(live)-1]
	for _, event := range live {
		if event.Kind == hook.Text {
			text += event.Text
		}
	}
	w.Equal(text, answer)
	w.Equal([]string{string(last.Kind), last.Status, last.Agent}, []string{"session_end", "succeeded", "clerk"})
	w.True(*last.Cost >= 2 && *last.Cost < 2.01)
	for after := range live {
		want, _ := json.Marshal(live[after:])
		got, err := json.Marshal(w.events(worker, id, int64(after)))
		w.NoErr(err)
		w.Equal(string(got), string(want))
	}
	w.Equal(len(w.events(worker, id, last.Seq)), 0)
}

func steers(w *world) {
	w.worker(pt.Call("slow", "{}"), pt.Say("one"), pt.Say("two"))
	id := w.start("go")
	w.inSlowCall()
	w.NoErr(w.client.Send(w.ctx, id, "and also"))
	close(w.release)
	w.True(w.finished(id).Messages()[3].Steering)
	w.NoErr(w.client.Send(w.ctx, id, "next"))
	w.True(w.finished(id).Messages()[5].IsRequest())
	w.Equal(w.story(id), "go, and also, slow, one, succeeded, next, two, succeeded")
}

func losesNoMessage(w *world) {
	w.replica(agent.Chain(agent.Step(pt.Say("ok")), agent.Loop(0)))
	id, want := w.start("0"), []string{"0"}
	for i := 1; i <= 30; i++ {
		want = append(want, fmt.Sprint(i))
		w.NoErr(w.client.Send(w.ctx, id, want[i]))
		time.Sleep(time.Duration(i*i) * 50 * time.Microsecond) // so that messages meet a run at every point
	}
	w.Equal(said(w.finished(id)), want)
}

func decides(w *world) {
	worker := w.worker(pt.Together(pay(1), pay(10), pay(100)), pt.Say("done"))
	id := w.start("go")
	var waiting []hook.Waiting
	for event, err := range w.client.Events(w.ctx, id, 0) {
		w.NoErr(err)
		if event.Kind == hook.Pause { // at once
			waiting = event.Waiting
			w.NoErr(w.client.Decide(w.ctx, id, agent.Decision{Pause: waiting[0].ID, Reason: "no"}))
		}
	}
	w.Equal(len(waiting), 3)
	w.True(w.client.Decide(w.ctx, id, agent.Decision{Pause: waiting[1].ID, Approved: true, Args: []byte("[]")}) != nil)
	w.NoErr(worker.Decide(w.ctx, id, agent.Decision{Pause: waiting[1].ID, Approved: true, Args: []byte(`{"Amount":20}`), By: "ada"}))

	var deciding sync.WaitGroup
	var won, lost atomic.Int32
	for _, r := range []*runs.Runs{worker, w.client, worker, w.client} {
		deciding.Go(func() {
			if err := r.Decide(w.ctx, id, agent.Decision{Pause: waiting[2].ID, Approved: true}); err == nil {
				won.Add(1)
			} else if errors.Is(err, agent.ErrNotPaused) {
				lost.Add(1)
			}
		})
	}
	deciding.Wait()
	w.Equal(w.finished(id).Decisions()[1].By, "ada")
	w.Equal([]int32{won.Load(), lost.Load(), w.paid.Load()}, []int32{1, 3, 120})
	w.Equal(w.story(id), "go, stopped paused, pay failed, pay, pay, done, succeeded")
}

func dropsPause(w *world) {
	w.worker(pay(1), pt.Say("dropped"))
	id := w.start("go")
	pause := w.paused(id)
	w.NoErr(w.client.Send(w.ctx, id, "never mind"))
	w.True(errors.Is(w.client.Decide(w.ctx, id, agent.Decision{Pause: pause.ID, Approved: true}), agent.ErrNotPaused))
	w.Equal(w.story(id), "go, stopped paused, never mind, pay failed, dropped, succeeded")
	w.Equal(w.paid.Load(), int32(0))
}

func cancels(w *world) {
	w.worker(pt.Call("slow", "{}"), pt.Say("done"))
	id := w.start("go")
	w.inSlowCall()
	w.NoErr(w.client.Cancel(w.ctx, id))
	s, err := w.client.Wait(w.ctx, id)
	w.True(errors.Is(err, context.Canceled))
	w.Equal(s.Outcome().Status, agent.Interrupted)
	w.NoErr(w.client.Cancel(w.ctx, id))
	w.NoErr(w.client.Start(w.ctx, s))
	w.Equal(w.story(id), "go, slow failed, interrupted, done, succeeded")
	w.Equal(w.slow.Load(), int32(1))
}

func cancelsPause(w *world) {
	w.worker(pt.Together(pay(1), pay(10)), pt.Say("done"))
	id := w.start("go")
	w.NoErr(w.client.Decide(w.ctx, id, agent.Decision{Pause: w.paused(id).ID, Approved: true}))
	w.NoErr(w.client.Cancel(w.ctx, id))
	_, err := w.client.Wait(w.ctx, id)
	w.True(errors.Is(err, context.Canceled))
	w.NoErr(w.client.Send(w.ctx, id, "other"))
	w.Equal(w.story(id), "go, stopped paused, interrupted, other, pay failed, pay failed, done, succeeded")
	w.Equal(w.paid.Load(), int32(0))
}

func drains(w *world) {
	script := []pt.Reply{pt.Call("slow", "{}"), pt.Say("done")}
	first := w.worker(script...)
	id := w.start("go")
	w.inSlowCall()
	closed := make(chan error)
	go func() { closed <- first.Close(w.ctx) }()
	var last error
	for _, err := range first.Events(w.ctx, id, 0) {
		last = err
	}
	w.True(errors.Is(last, runs.ErrClosed))
	close(w.release)
	w.NoErr(<-closed)

	w.worker(script...)
	w.Equal(w.story(id), "go, slow, done, succeeded")
	w.Equal(w.slow.Load(), int32(1))
}

func cutsShort(w *world) {
	script := []pt.Reply{pt.Call("slow", "{}"), pt.Say("done")}
	first := w.worker(script...)
	id := w.start("go")
	w.inSlowCall()
	brief, cancel := context.WithTimeout(w.ctx, 10*time.Millisecond)
	defer cancel()
	w.True(errors.Is(first.Close(brief), context.DeadlineExceeded))
	w.worker(script...)
	w.Equal(w.story(id), "go, slow failed, done, succeeded")
	w.Equal(w.slow.Load(), int32(1))
}

func stalls(w *world) {
	worker := w.worker(pt.Call("slow", "{}"), pt.Say(strings.Repeat("word ", 50_000)))
	id := w.start("go")
	w.inSlowCall()
	for _, err := range worker.Events(w.ctx, id, 0) {
		w.NoErr(err)
		close(w.release)
		w.finished(id) // while this reader is still at its first event
		break
	}
}

func fails(w *world) {
	w.worker(pt.Fail(&provider.Error{Fault: provider.ErrAuth}), func(context.Context, *provider.Request) (*provider.Response, error) { return nil, nil })
	id := w.start("go")
	s, err := w.client.Wait(w.ctx, id)
	w.True(errors.Is(err, provider.ErrAuth))
	w.Equal(s.Outcome().Status, agent.Failed)
	w.Equal(w.story(id), "go, failed")
}

func refuses(w *world) {
	for _, unknown := range []string{"unknown", "", "../x", "a\x00b"} {
		_, waitErr := w.client.Wait(w.ctx, unknown)
		for _, err := range []error{waitErr, w.client.Send(w.ctx, unknown, "hi"), w.client.Cancel(w.ctx, unknown), w.client.Delete(w.ctx, unknown)} {
			w.True(errors.Is(err, store.ErrNotFound))
		}
	}
	id := w.start("go") // which no worker takes
	s, err := w.client.Sessions().Load(w.ctx, id)
	w.NoErr(err)
	w.True(errors.Is(w.client.Start(w.ctx, s), agent.ErrBusy))
	w.True(errors.Is(w.client.Delete(w.ctx, id), agent.ErrBusy))
	w.True(w.client.Send(w.ctx, id, " ") != nil)
	w.True(errors.Is(w.client.Send(w.ctx, id, strings.Repeat("x", 7<<20)), runs.ErrLimit))
	for range 100 {
		err = w.client.Send(w.ctx, id, "more")
	}
	w.True(errors.Is(err, runs.ErrLimit))
	w.NoErr(w.client.Cancel(w.ctx, id)) // a full inbox still takes that
	for _, err := range w.client.Events(w.ctx, id, 1000) {
		w.True(err != nil)
	}
}

func deletes(w *world) {
	w.worker(pt.Say("done"))
	for range 2 {
		s, err := agent.NewSessionWith("ticket-42", nil)
		w.NoErr(err)
		s.Say("go")
		w.NoErr(w.client.Start(w.ctx, s))
		w.Equal(w.story(s.ID()), "go, done, succeeded")
		w.NoErr(w.client.Delete(w.ctx, s.ID()))
	}
}
