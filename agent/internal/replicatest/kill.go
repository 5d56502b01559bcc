// Package replicatest has the tests and the benchmark that the modules for files, Postgres and Temporal share.
package replicatest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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
	"github.com/architect-sdk/architect/tool"
)

const (
	count           = 200 // runs, which all begin before any gets far
	placeVariable   = "REPLICATEST_PLACE"
	effectsVariable = "REPLICATEST_EFFECTS"
	begun, signal   = "begun", ".go-on"
	answer          = "All three things are done, and this says so in many small pieces."
)

// Serve makes this process a replica if [Kill] has started it, and reports whether it was one.
// Call it from TestMain, with the standard output.
func Serve(out io.Writer, open func(ctx context.Context, place string, a agent.Agent, options ...runs.Option) (*runs.Runs, error)) bool {
	place := os.Getenv(placeVariable)
	if place == "" {
		return false
	}
	effects, err := os.OpenFile(os.Getenv(effectsVariable), os.O_WRONLY|os.O_APPEND, 0)
	check(err)
	r, err := open(context.Background(), place, clerk(effects), runs.WithMaxRuns(count))
	check(err)
	handler, err := r.Handler(func(*http.Request) (string, error) { return "ada", nil })
	check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(http.Serve(listener, handler)) }()
	fmt.Fprintln(out, listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin) // until the test ends, however it does
	return true
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func dawdle(most time.Duration) { time.Sleep(rand.N(most)) }

// clerk makes three calls with effects. One needs approval, and one is a sub-agent's.
func clerk(effects *os.File) agent.Agent {
	act := func(ctx context.Context, in struct{ What string }) (string, error) {
		top := agent.Current(ctx)
		if top.Parent() != nil {
			top = top.Parent()
		}
		dawdle(100 * time.Millisecond)
		_, err := fmt.Fprintln(effects, top.ID(), in.What)
		dawdle(100 * time.Millisecond)
		return "ok", err
	}
	slowly := func(reply pt.Reply) pt.Reply {
		return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			slow := *request
			slow.OnProgress = func(p provider.Progress) { dawdle(30 * time.Millisecond); request.Report(p) }
			return reply(ctx, &slow)
		}
	}
	scripted := func(tools []tool.Tool, script ...pt.Reply) agent.Agent {
		return agent.Chain(agent.Step(pt.PerSession(script...), agent.WithTools(tools...)), agent.Loop(20))
	}
	do := tool.Func("do", "", act)
	// No run gets far until all have begun, so that each replica has its share when one is killed.
	atTheSignal := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		_, err := fmt.Fprintln(effects, begun)
		for _, wait := os.Stat(effects.Name() + signal); wait != nil; _, wait = os.Stat(effects.Name() + signal) {
			dawdle(time.Second)
		}
		check(err)
		return pt.Say("")(ctx, request)
	}
	helper := agent.AsTool("helper", "", scripted([]tool.Tool{do}, pt.Call("do", `{"What":"third"}`), slowly(pt.Say("I did it."))))
	return scripted([]tool.Tool{do, helper, tool.Func("pay", "", act, tool.Confirm("money"))},
		slowly(pt.Together(atTheSignal, pt.Say("I begin with the first."), pt.Call("do", `{"What":"first"}`))),
		pt.Call("pay", `{"What":"second"}`), pt.Call("helper", `{"task":"the third"}`), slowly(pt.Say(answer)))
}

func startReplica(t *testing.T, place, effects string) (*exec.Cmd, string) {
	is, cmd := is.New(t), exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), placeVariable+"="+place, effectsVariable+"="+effects), os.Stderr
	alive, err := cmd.StdinPipe()
	is.NoErr(err)
	out, err := cmd.StdoutPipe()
	is.NoErr(err)
	is.NoErr(cmd.Start())
	t.Cleanup(func() { alive.Close(); _ = cmd.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	is.NoErr(err)
	return cmd, "http://" + strings.TrimSpace(address)
}

// Kill has two replica processes work on 200 runs, and kills one of them halfway. Place is passed to [Serve]'s function.
func Kill(t *testing.T, place string) {
	is, effects := is.New(t), filepath.Join(t.TempDir(), "effects")
	is.NoErr(os.WriteFile(effects, nil, 0o600))
	victim, first := startReplica(t, place, effects)
	_, second := startReplica(t, place, effects)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	clients := make([]client, count)
	var following sync.WaitGroup
	var reconnects atomic.Int32
	for i := range clients {
		clients[i] = client{ctx: ctx, replicas: []string{first, second}, next: i, thread: fmt.Sprint("thread-", i), failures: &reconnects}
		following.Go(func() {
			dawdle(time.Second)
			clients[i].follow()
		})
	}
	awaitLines := func(n int) {
		for len(linesOf(t, effects)) < n && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}
	awaitLines(count)
	is.NoErr(os.WriteFile(effects+signal, nil, 0o600))
	awaitLines(count + count/2)
	is.NoErr(victim.Process.Kill())
	following.Wait()
	is.NoErr(ctx.Err()) // every run has finished

	done := slices.DeleteFunc(linesOf(t, effects), func(line string) bool { return line == begun })
	slices.Sort(done)
	is.Equal(len(slices.Compact(slices.Clone(done))), len(done)) // no call ran twice
	takenOver, interrupted := 0, 0
	for _, c := range clients {
		c.replicas = []string{second}
		is.Equal(c.seen, c.read(0)) // what it got in pieces is the log, event for event
		starts, failed := checkLog(is, c.seen, done)
		takenOver, interrupted = takenOver+min(1, starts-2), interrupted+failed
	}
	t.Logf("%d runs were taken over, %d calls were reported as interrupted, and clients changed replica %d times", takenOver, interrupted, reconnects.Load())
	is.True(takenOver > 0 && reconnects.Load() > 0) // or the kill has tested nothing
}

// checkLog returns how often a worker took the run up, and how many of its calls were interrupted.
func checkLog(is *is.I, log, effects []string) (starts, interrupted int) {
	var last hook.Event
	results, kinds, text := map[string]int{}, map[hook.Kind]int{}, ""
	for i, line := range log {
		is.NoErr(json.Unmarshal([]byte(line), &last))
		is.Equal(last.Seq, int64(i+1))
		if last.Kind == hook.ToolResult {
			var args struct{ What string }
			is.NoErr(json.Unmarshal(last.Call.Args, &args))
			results[args.What]++
			if last.Result.Failed {
				interrupted++
			} else if args.What != "" {
				session, _, _ := strings.Cut(strings.SplitN(log[0], `"session_id":"`, 2)[1], `"`)
				is.True(slices.Contains(effects, session+" "+args.What)) // a call that is reported as done is done
			}
		}
		if last.Parent != "" {
			continue
		}
		kinds[last.Kind]++
		switch last.Kind {
		case hook.Text:
			text += last.Text
		case hook.Retry, hook.ToolStart:
			text = ""
		}
	}
	is.Equal(results, map[string]int{"first": 1, "second": 1, "third": 1, "": 1})
	is.Equal([]int{kinds[hook.UserMessage], kinds[hook.Pause], kinds[hook.Approval], kinds[hook.AgentComplete]}, []int{1, 1, 1, 1})
	is.Equal([]string{last.Status, text}, []string{"succeeded", answer})
	return kinds[hook.SessionStart], interrupted
}

func linesOf(t *testing.T, file string) []string {
	data, err := os.ReadFile(file)
	is.New(t).NoErr(err)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

// A client is a front end behind a load balancer: each of its requests goes to the next replica.
type client struct {
	ctx      context.Context
	replicas []string
	next     int
	thread   string
	seen     []string
	failures *atomic.Int32
}

func (c *client) follow() {
	c.post("messages", `{"id":"first","text":"go"}`)
	for pause := ""; c.ctx.Err() == nil; {
		for _, line := range c.read(len(c.seen)) {
			c.seen = append(c.seen, line)
			var event hook.Event
			check(json.Unmarshal([]byte(line), &event))
			switch {
			case event.Kind == hook.Pause:
				pause = event.PauseID
			case event.Kind == hook.SessionEnd && event.Parent == "" && event.Stop != "paused":
				return
			}
		}
		if pause != "" {
			c.post("decisions", `{"decisions":[{"pause_id":"`+pause+`","approved":true}]}`)
			pause = ""
		}
	}
}

func (c *client) do(method, path, body string) *http.Response {
	for c.ctx.Err() == nil {
		c.next++
		request, err := http.NewRequestWithContext(c.ctx, method, c.replicas[c.next%len(c.replicas)]+"/sessions/"+c.thread+"/"+path, strings.NewReader(body))
		check(err)
		request.Header.Set("Content-Type", "application/json")
		if response, err := http.DefaultClient.Do(request); err == nil {
			return response
		}
		c.failures.Add(1)
	}
	return &http.Response{Body: http.NoBody}
}

// post sends again until the request is stored. A decision may be so from a try whose answer was lost.
func (c *client) post(path, body string) {
	for c.ctx.Err() == nil {
		response := c.do(http.MethodPost, path, body)
		response.Body.Close()
		if response.StatusCode == http.StatusAccepted || response.StatusCode == http.StatusConflict && path == "decisions" {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// read returns the whole events that came before the stream ended or broke.
func (c *client) read(after int) (events []string) {
	response := c.do(http.MethodGet, fmt.Sprint("events?after=", after), "")
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return events
		}
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, data)
		}
	}
}
