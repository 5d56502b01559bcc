package temporal_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"go.temporal.io/sdk/worker"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/replicatest"
	"github.com/architect-sdk/architect/agent/temporal"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	steps  = 4
	doomed = 21 // the runs that are under way on the worker that is killed
)

// TestMain makes this binary a worker when a test starts it with a role.
func TestMain(m *testing.M) {
	if replicatest.Serve(os.Stdout, openReplica) {
		return
	}
	if role := os.Getenv("WORKER_ROLE"); role != "" {
		if err := work(role, &world{name: os.Getenv("WORKER_WORLD")}, os.Getenv("WORKER_CHECKOUTS")); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

func work(role string, w *world, checkouts string) error {
	if err := w.connect(context.Background()); err != nil {
		return err
	}
	model, options, limits := provider.Provider(provider.Func(count)), []architect.Option{architect.WithWorkspacePerRun()}, worker.Options{}
	switch role {
	case "cloning", "cloning until step 4":
		return workInClone(w, checkouts, role != "cloning")
	case "doomed":
		options, limits.MaxConcurrentActivityExecutionSize = append(options, architect.WithMiddleware(stall())), doomed
	case "delegating":
		helper := agent.Chain(agent.Step(byTurn(write("a"), write("b"), write("c"), pt.Say("written")), agent.WithTools(files.Tools()...)), agent.Loop(10))
		model = byTurn(pt.Call("helper", `{"task":"write"}`), pt.Say("done"))
		options = append(options, architect.WithTools(agent.AsTool("helper", "Helps.", helper)), architect.WithGuardrails(guard.ConfirmAll, guard.MaxFiles(2)))
	}
	a, err := architect.New(model, options...)
	if err != nil {
		return err
	}
	return serve(w, limits, func(ctx context.Context, tenant string, s *agent.Session) error {
		ws, err := workspace.Open(filepath.Join(checkouts, tenant))
		if err != nil {
			return err
		}
		defer ws.Close()
		defer fmt.Println("ran")
		return a.Run(workspace.With(ctx, ws), s)
	})
}

func serve(w *world, limits worker.Options, run temporal.Runner) error {
	local := worker.New(w.connection, w.name, limits)
	temporal.Register(local, w.sessions, run)
	if err := local.Start(); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, os.Stdin) // until the test's process ends
	return err
}

// count is a model that appends one line a turn, and looks at the file when a call was interrupted.
func count(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	written := 0
	for _, result := range results(request.Messages) {
		if result.Name == "read_file" {
			written = strings.Count(result.Text(), "step-")
		} else if !result.Failed {
			written++
		}
	}
	reply := pt.Call("write_file", fmt.Sprintf(`{"path":"log","mode":"append","content":"step-%d\n"}`, written+1))
	if last := request.Messages[len(request.Messages)-1].Parts[0].Result; last != nil && last.Failed {
		reply = pt.Call("read_file", `{"path":"log"}`)
	} else if written == steps {
		reply = pt.Say("done")
	}
	return reply(ctx, request)
}

// stall stops each run for good in its second step, by turns in the model call, just before the write, and just after it.
func stall() agent.Middleware {
	var runs atomic.Int32
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			at := []hook.Kind{hook.PreLLMCall, hook.ToolStart, hook.PostToolUse}[runs.Add(1)%3]
			return next.Run(hook.With(ctx, hook.On(at, func(_ context.Context, event *hook.Event) error {
				if event.Step == 2 {
					fmt.Println("stalled")
					select {}
				}
				return nil
			})), s)
		})
	}
}

func write(path string) pt.Reply {
	return pt.Call("write_file", `{"path":"`+path+`","content":"text\n"}`)
}

// byTurn picks its reply by the history, and so plays one script across processes.
func byTurn(replies ...pt.Reply) provider.Func {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		return pt.Together(replies[len(results(request.Messages))], pt.Spend(provider.Usage{Input: 10, Output: 1}))(ctx, request)
	}
}

type process struct {
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

func (w *world) spawn(role, checkouts string) *process {
	self, err := os.Executable()
	w.is.NoErr(err)
	cmd := exec.CommandContext(w.ctx, self)
	cmd.Env = append(os.Environ(), "WORKER_ROLE="+role, "WORKER_WORLD="+w.name, "WORKER_CHECKOUTS="+checkouts, "GORACE=halt_on_error=1")
	cmd.Stderr = os.Stderr
	_, err = cmd.StdinPipe()
	w.is.NoErr(err)
	output, err := cmd.StdoutPipe()
	w.is.NoErr(err)
	w.is.NoErr(cmd.Start())
	p := &process{cmd, bufio.NewScanner(output)}
	w.Cleanup(p.kill)
	return p
}

func (p *process) says(line string) bool { return p.lines.Scan() && p.lines.Text() == line }

// kill sends SIGKILL.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have been killed already
	_ = p.cmd.Wait()
}

func TestFiftyRunsOutliveAKilledWorker(t *testing.T) {
	w, checkouts := newWorld(t), t.TempDir()
	victim := w.spawn("doomed", checkouts)
	ids := make([]string, 50)
	for i := range ids {
		w.is.NoErr(os.Mkdir(filepath.Join(checkouts, strconv.Itoa(i)), 0o755))
		ids[i] = w.start(strconv.Itoa(i), "count")
	}
	for range doomed {
		w.is.True(victim.says("stalled"))
	}
	w.is.True(w.spawn("survivor", checkouts).says("ran")) // both are at work
	victim.kill()

	interrupted := 0
	for i, id := range ids {
		s, err := w.runs.Wait(w.ctx, id)
		w.is.NoErr(err)
		w.is.Equal(s.Answer(), "done")
		w.is.Equal(requests(s), 1)
		written, err := os.ReadFile(filepath.Join(checkouts, strconv.Itoa(i), "log"))
		w.is.NoErr(err)
		w.is.Equal(string(written), "step-1\nstep-2\nstep-3\nstep-4\n")
		for _, result := range results(s.Messages()) {
			if result.Failed {
				w.is.True(strings.Contains(result.Text(), "interrupted"))
				interrupted++
			}
		}
	}
	w.is.Equal(interrupted, doomed*2/3) // the model heard of every write that was in doubt
}

func TestARunPausesInOneProcessAndFinishesInAnother(t *testing.T) {
	w, checkout := newWorld(t), t.TempDir()
	id := w.start("", "delegate")
	// The sub-agent's third write would pause too, had its count of files been lost.
	for _, want := range []string{`"task"`, `"a"`, `"b"`} {
		p := w.spawn("delegating", checkout)
		w.is.True(p.says("ran"))
		pause := w.awaitPause(id)
		w.is.True(strings.Contains(string(pause.Call.Args), want))
		p.kill()
		w.is.NoErr(w.runs.Approve(w.ctx, id, pause.ID)) // with no worker up
	}
	w.spawn("delegating", checkout)
	s, err := w.runs.Wait(w.ctx, id)
	w.is.NoErr(err)
	w.is.Equal(s.Answer(), "done")
	w.is.Equal(s.FilesChanged(), []string{"a", "b"})
	spend := s.Spend()
	for i := range spend {
		spend[i].Day = ""
	}
	w.is.Equal(spend, []agent.Spend{
		{Source: provider.SourceAgent, Usage: provider.Usage{Input: 20, Output: 2}},
		{Source: provider.SourceSubagent, Usage: provider.Usage{Input: 40, Output: 4}},
	})
}
