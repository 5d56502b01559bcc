package runs_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func (w world) logFile() string {
	return filepath.Join(w.dir, ".events", w.id("t")+".jsonl")
}

func (w world) count(thread string, kind hook.Kind) (n int) {
	for event, err := range w.runs.Events(w.t.Context(), w.id(thread), 0) {
		w.NoErr(err)
		if event.Kind == kind {
			n++
		}
	}
	return n
}

// A crash can cut the log after any byte that follows the last save. Here that is the run's ending.
func TestALogThatWasCutAfterTheLastSaveIsCompleted(t *testing.T) {
	model := pt.PerSession(pt.Say("done"))
	first := serve(t, must(t, model))
	first.say("t", "go")
	first.NoErr(first.runs.Close(t.Context()))
	whole, err := os.ReadFile(first.logFile())
	first.NoErr(err)
	ending := strings.Index(string(whole), `{"event":"agent_complete"`)
	for _, size := range []int{ending, ending + 10, strings.LastIndex(string(whole), `{"head"`), len(whole) - 1} {
		first.NoErr(os.WriteFile(first.logFile(), whole[:size], 0o600))
		first.NoErr(os.WriteFile(filepath.Join(first.dir, ".events", "due", first.id("t")), nil, 0o600))
		w := first.reopen(must(t, model))
		w.Equal([]int{w.count("t", hook.AgentComplete), w.count("t", hook.SessionEnd), len(model.Requests())}, []int{1, 1, 1})
		w.NoErr(w.runs.Close(t.Context()))
	}
}

func TestALogOfANewerReleaseIsRefused(t *testing.T) {
	for _, head := range []string{`{"head":{"last":1},"version":2}`, `{"head":{"last":1,"state":{"version":2,"phase":7}},"version":1}`} {
		w := serve(t, nil)
		w.NoErr(os.WriteFile(w.logFile(), []byte("{}\n"+head+"\n"), 0o600))
		w.True(errors.Is(w.runs.Send(t.Context(), w.id("t"), "hi"), agent.ErrVersion))
	}
}

func TestAPanicInTheAgentFailsOnlyItsRun(t *testing.T) {
	w := serve(t, agent.Func(func(context.Context, *agent.Session) error { panic("oops") }))
	w.True(strings.Contains(w.say("t", "go"), `"status":"failed"`))
	w.Equal(w.status().Status, "failed")
}

func TestARunThatEndsEveryWorkerIsGivenUp(t *testing.T) {
	var tries atomic.Int32
	w := serve(t, nil)
	w.ok("POST /sessions/t/messages", `{"text":"go"}`)
	for tries.Load() < 5 {
		died := make(chan struct{})
		next := w.reopen(agent.Func(func(context.Context, *agent.Session) error {
			tries.Add(1)
			close(died)
			runtime.Goexit() // like a crash, it tells the log nothing
			return nil
		}))
		<-died
		w.NoErr(next.runs.Close(t.Context()))
	}
	_, err := w.reopen(must(t, pt.Say("never"))).runs.Wait(t.Context(), w.id("t"))
	w.True(strings.Contains(err.Error(), "given up"))
}

func TestACancelDuringTheChecksIsNoSuccess(t *testing.T) {
	checking := make(chan struct{})
	gate := eval.Gate{Name: "slow", Check: func(ctx context.Context) error { close(checking); <-ctx.Done(); return ctx.Err() }}
	w := serve(t, must(t, pt.Say("done"), architect.WithMiddleware(eval.Gates(gate))))
	w.ok("POST /sessions/t/messages", `{"text":"go"}`)
	<-checking
	w.ok("POST /sessions/t/cancel", "")
	w.Equal(w.count("t", hook.AgentComplete), 0)
	w.Equal(w.status().Status, "interrupted")
}

func TestAChattyToolCannotFillTheLog(t *testing.T) {
	chatty := tool.Func("chatty", "", func(ctx context.Context, _ struct{}) (tool.Result, error) {
		for range 5000 {
			tool.Report(ctx, strings.Repeat("x", 2000))
		}
		return tool.Text(strings.Repeat("y", 5<<20)), nil
	})
	w := serve(t, agent.Chain(agent.Step(pt.PerSession(pt.Call("chatty", "{}"), pt.Say("done")), agent.WithTools(chatty)), agent.Loop(5)))
	w.True(len(w.say("t", "go")) < 3<<20)
	w.Equal(w.status().Status, "succeeded")
}

func FuzzLogFile(f *testing.F) {
	f.Add(`{"event":"user_message","seq":1,"message":{"role":"user"}}` + "\n" + `{"event":"tool_result","seq":2}` + "\n" + `{"head":{"last":2,"state":{}},"version":1}` + "\n{")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(strings.ToLower(content), "phase") {
			return // a reader would wait for a worker
		}
		w := serve(t, nil)
		w.NoErr(os.WriteFile(w.logFile(), []byte(content), 0o600))
		w.do("GET /chat/t", "")
		for after := range int64(3) {
			next := after + 1
			for event, err := range w.runs.Events(t.Context(), w.id("t"), after) {
				w.True(err != nil || event.Seq == next)
				next++
			}
		}
	})
}

func TestTheServersHookLearnsWhyARunFailed(t *testing.T) {
	is, warnings := is.New(t), make(chan string, 1)
	ctx := hook.With(t.Context(), hook.On(hook.Warning, func(_ context.Context, event *hook.Event) error {
		warnings <- event.Text
		return nil
	}))
	r, err := runs.Open(ctx, t.TempDir(), agent.Func(func(context.Context, *agent.Session) error { panic("no machine") }))
	is.NoErr(err)
	defer r.Close(ctx)
	session := agent.NewSession()
	session.Say("go")
	is.NoErr(r.Start(ctx, session))
	is.Equal(<-warnings, "the run of session "+session.ID()+" failed: the agent panicked: no machine")
}
