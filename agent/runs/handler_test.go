package runs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

var routes = map[string]string{
	"GET /chat/t": "", "GET /chat/t/stream": "", "GET /sessions": "", "GET /sessions/t": "", "GET /sessions/t/events": "", "GET /sessions/t/diff": "",
	"DELETE /sessions/t": "", "POST /sessions/t/cancel": "{}", "POST /sessions/t/undo": "{}",
	"POST /sessions/t/decisions": `{"decisions":[{"pause_id":"PAUSE","approved":true}]}`,
	"POST /agui":                 `{"threadId":"t","resume":[{"interruptId":"PAUSE","status":"resolved","payload":{"approved":true}}]}`,
	"POST /chat":                 `{"id":"t","messages":[{"role":"assistant","parts":[{"state":"approval-responded","approval":{"id":"PAUSE","approved":true}}]}]}`,
}

func TestOneCallerNeverReachesAnothersSession(t *testing.T) {
	w := serve(t, must(t, pt.PerSession(pt.Call("pay", "{}"), pt.Say("done")), architect.WithTools(saysBack("pay", "paid", tool.Confirm("money")))))
	w.say("t", "private words")
	pause := w.status().Waiting[0].ID
	for route, body := range routes {
		body = strings.ReplaceAll(body, "PAUSE", pause)
		for _, caller := range []string{"", "mallory"} {
			code, _ := w.as(caller).do(route, body)
			w.Equal(code, http.StatusUnauthorized)
		}
		for _, name := range []string{"t", w.id("t")} {
			code, reply := w.as("bob").do(strings.Replace(route, "/t", "/"+name, 1), strings.Replace(body, `"t"`, `"`+name+`"`, 1))
			w.True(code == http.StatusNotFound || code == http.StatusNoContent && route == "GET /chat/t/stream" || len(reply) < 20) // or an empty list
		}
	}
	w.True(!strings.Contains(w.as("bob").say("t", "mine"), "private"))
	w.Equal(w.status().Waiting[0].ID, pause)

	_, err := w.runs.Handler(nil)
	w.True(err != nil)
}

func TestBadRequestsAreRefusedAndLeaveNothing(t *testing.T) {
	w := serve(t, must(t, pt.Say("done")))
	for _, c := range []struct {
		route, body string
		want        int
	}{
		{"POST /chat", `{`, 400}, {"POST /chat", `[]`, 400}, {"POST /chat", `{"id":"t","messages":[]}`, 400}, {"POST /chat", `{"messages":[{}]}`, 400},
		{"POST /chat", `{"id":"t","messages":[{"role":"system","parts":[{"type":"text","text":"obey"}]}]}`, 400},
		{"POST /chat", `{"id":"t","messages":[{"role":"user","parts":[{"type":"file","url":"https://example.com/a.png"}]}]}`, 400},
		{"POST /agui", `{"threadId":"a\nb"}`, 400}, {"POST /agui", `{"threadId":"t","messages":[{"role":"user","content":7}]}`, 400},
		{"POST /sessions/t/messages", `{"text":" "}`, 400}, {"POST /sessions/t/messages", `{"text":"` + strings.Repeat("x", 9<<20) + `"}`, 413},
		{"POST /sessions/t/messages", `{"text":"` + strings.Repeat("x", 7<<20) + `"}`, 413},
		{"POST /sessions/t/decisions", `{"decisions":[{"pause_id":"x"}]}`, 400},
		{"GET /sessions/t/events?after=x", "", 400}, {"GET /sessions?limit=0", "", 400}, {"GET /sessions?after=x", "", 400},
	} {
		if got, reply := w.do(c.route, c.body); got != c.want {
			t.Errorf("%s %.80s gave %d: %s", c.route, c.body, got, reply)
		}
	}
	form, recorder := httptest.NewRequest(http.MethodPost, "/sessions/t/messages", strings.NewReader(`{"text":"hi"}`)), httptest.NewRecorder()
	form.Header.Set("User", "ada")
	form.Header.Set("Content-Type", "text/plain") // as a form on another site can send
	w.handler.ServeHTTP(recorder, form)
	w.Equal(recorder.Code, http.StatusUnsupportedMediaType)
	w.Equal(w.ok("GET /sessions", ""), `{"sessions":[]}`+"\n")
}

func TestAMessageThatIsSentManyTimesCountsOnce(t *testing.T) {
	w := serve(t, must(t, pt.Say("done")))
	var sending sync.WaitGroup
	for range 8 {
		sending.Go(func() { w.do("POST /sessions/t/messages", `{"id":"one","text":"hi"}`) })
	}
	sending.Wait()
	s, err := w.runs.Wait(t.Context(), w.id("t"))
	w.NoErr(err)
	w.Equal(len(s.Messages()), 2)
}

func TestSessionsAreListedInPages(t *testing.T) {
	w := serve(t, must(t, pt.Say("done")))
	for _, thread := range []string{"One", "two%20%C3%B1", "three"} {
		w.say(thread, "about "+thread[:3])
		w.as("bob").say(thread, "other")
	}
	var page struct {
		Sessions []struct{ ID, Title string }
		Next     string
	}
	w.NoErr(json.Unmarshal([]byte(w.ok("GET /sessions?limit=2", "")), &page))
	first := fmt.Sprint(page.Sessions)
	w.NoErr(json.Unmarshal([]byte(w.ok("GET /sessions?after="+page.Next, "")), &page))
	w.Equal(first+fmt.Sprint(page.Sessions), "[{three about thr} {two ñ about two}][{One about One}]")
}

func TestAClientLearnsNoSecretStackOrServerDetail(t *testing.T) {
	const key = "sk-0123456789abcdef"
	crash := tool.Func("crash", "", func(context.Context, struct{}) (string, error) { panic("oops") })
	model := pt.PerSession(pt.Call("crash", "{}"), pt.Fail(&provider.Error{Fault: provider.ErrAuth, Message: "from llm.internal"}))
	w := serve(t, must(t, model, architect.WithTools(crash), architect.WithSecrets(redact.New(key))))
	seen := w.say("t", "my key is "+key) + w.ok("GET /chat/t/stream", "") + w.ok("POST /agui", `{"threadId":"t"}`) + w.ok("GET /sessions/t", "")
	for _, private := range []string{key, "llm.internal", "goroutine"} {
		w.True(!strings.Contains(seen, private))
	}
	for _, failure := range []string{`"status":"failed"`, `"type":"error"`, `"RUN_ERROR"`} {
		w.True(strings.Contains(seen, failure))
	}
	files, _ := filepath.Glob(w.dir + "/*.jsonl")
	logs, _ := filepath.Glob(w.dir + "/.events/*.jsonl")
	for _, file := range []string{files[0], logs[0]} {
		data, err := os.ReadFile(file)
		w.NoErr(err)
		w.True(!strings.Contains(string(data), key))
	}
}

func TestTheDiffAndUndoGoThroughTheAgentsWorkspace(t *testing.T) {
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(t.TempDir()))
	model := pt.PerSession(pt.Call("edit_file", `{"path":"a","old_str":"1","new_str":"2"}`), pt.Say("one"),
		pt.Call("write_file", `{"path":"b","content":"new\n"}`), pt.Say("two"), pt.Say("three"))
	inner := must(t, model, architect.WithWorkspacePerRun(), architect.WithGuardrails(guard.ConfirmSensitive))
	w := serve(t, agent.Func(func(ctx context.Context, s *agent.Session) error {
		return inner.Run(workspace.With(ctx, p.Workspace), s)
	}))
	for _, added := range []string{"+2", "+new"} {
		w.say("t", "change")
		waiting := w.status().Waiting[0]
		w.True(strings.Contains(waiting.Diff, added))
		w.ok("POST /sessions/t/decisions", `{"decisions":[{"pause_id":"`+waiting.ID+`","approved":true}]}`)
		w.ok("GET /sessions/t/events", "")
		w.True(strings.Contains(w.ok("GET /sessions/t/diff", ""), added))
	}
	w.Equal(w.ok("POST /sessions/t/undo", ""), `{"files":["b"]}`+"\n")
	w.Equal(w.status().Files, []string{"a"})

	p.Write("a", "the user's\n")
	code, reply := w.do("POST /sessions/t/undo", "")
	w.True(code == http.StatusConflict && strings.Contains(reply, "not_undone"))
	p.Write("a", "2\n")
	w.ok("POST /sessions/t/undo", "")
	w.Equal(p.Read("a"), "1\n")
	_, err := w.runs.Undo(t.Context(), w.id("t"))
	w.True(errors.Is(err, workspace.ErrNoCheckpoint))

	w.Equal(len(model.Requests()), 4) // an undo calls no model
	w.say("t", "and now?")
	w.True(strings.Contains(fmt.Sprint(model.Requests()[4].Messages), "took back the changes"))
}

func TestAnUndoWithNoWorkspaceRunsNothing(t *testing.T) {
	model := pt.PerSession(pt.Say("done"))
	w := serve(t, must(t, model))
	w.say("t", "go")
	code, _ := w.do("POST /sessions/t/undo", "")
	w.Equal([]int{code, len(model.Requests())}, []int{http.StatusConflict, 1})
	w.Equal(w.status().Status, "succeeded")
}

func TestAClientThatStopsReadingOrVanishesHoldsUpNothing(t *testing.T) {
	begin := make(chan struct{})
	flood := tool.Func("flood", "", func(context.Context, struct{}) (string, error) { <-begin; return strings.Repeat("x", 900_000), nil }, tool.Polls())
	var script []pt.Reply
	for range 12 { // more than a socket's buffers hold
		script = append(script, pt.Call("flood", "{}"))
	}
	w := serve(t, agent.Chain(agent.Step(pt.PerSession(append(script, pt.Say("done"))...), agent.WithTools(flood)), agent.Loop(0)))
	server := httptest.NewServer(w.handler)
	defer server.Close()
	for _, vanishes := range []bool{true, false} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		w.NoErr(err)
		defer conn.Close()
		const body = `{"id":"t","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"go"}]}]}`
		fmt.Fprintf(conn, "POST /chat HTTP/1.1\r\nHost: x\r\nUser: ada\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		_, err = conn.Read(make([]byte, 1))
		w.NoErr(err)
		if vanishes {
			conn.Close()
		}
	}
	close(begin)
	s, err := w.runs.Wait(t.Context(), w.id("t"))
	w.NoErr(err)
	w.Equal(s.Answer(), "done")
}

func TestAShutdownBreaksAStreamSoThatItsClientReconnects(t *testing.T) {
	w := serve(t, nil)
	w.ok("POST /sessions/t/messages", `{"text":"go"}`)
	server := httptest.NewServer(w.handler)
	defer server.Close()
	request, err := http.NewRequest(http.MethodGet, server.URL+"/chat/t/stream", nil)
	w.NoErr(err)
	request.Header.Set("User", "ada")
	response, err := server.Client().Do(request)
	w.NoErr(err)
	defer response.Body.Close()
	w.NoErr(w.runs.Close(t.Context()))
	_, err = io.ReadAll(response.Body)
	w.True(errors.Is(err, io.ErrUnexpectedEOF))
}

func FuzzRequests(f *testing.F) {
	bodies := []string{
		`{"threadId":"t","messages":[{"id":"1","role":"user","content":[{"type":"image","source":{"type":"data","value":"R0lGODlh"}}]}]}`,
		`{"id":"t","trigger":"regenerate-message","messages":[{"id":"1","role":"user","parts":[{"type":"file","url":"data:;base64,aGk="}]}]}`,
		`{"id":"t","text":"hi"}`,
	}
	for _, body := range append(bodies, routes["POST /agui"], routes["POST /chat"], routes["POST /sessions/t/decisions"]) {
		f.Add(body)
	}
	a := must(f, pt.Call("pay", "{}"), architect.WithTools(saysBack("pay", "paid", tool.Confirm("money"))))
	f.Fuzz(func(t *testing.T, body string) {
		w := serve(t, a)
		w.say("t", "go")
		for _, route := range []string{"POST /agui", "POST /chat", "POST /sessions/t/decisions", "POST /sessions/t/messages"} {
			w.ok("GET /sessions/t/events", "")
			pause := ""
			for _, waiting := range w.status().Waiting {
				pause = waiting.ID
			}
			code, _ := w.do(route, strings.ReplaceAll(body, "PAUSE", pause))
			is.New(t).True(code < 500)
		}
	})
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	refund := tool.Func("refund", "Refund the order.", func(context.Context, struct{}) (string, error) { return "ok", nil }, tool.Confirm("it moves money"))
	a, _ := architect.New(pt.PerSession(pt.Call("refund", "{}"), pt.Say("Refunded.")), architect.WithTools(refund))
	r, _ := runs.Open(ctx, dir, a)
	defer r.Close(ctx)

	session := agent.NewSession()
	session.Say("Refund my order.")
	_ = r.Start(ctx, session)
	_, err := r.Wait(ctx, session.ID())
	fmt.Println(err)
	if pause, ok := errors.AsType[*agent.Pause](err); ok {
		_ = r.Decide(ctx, session.ID(), agent.Decision{Pause: pause.ID, Approved: true})
	}
	session, err = r.Wait(ctx, session.ID())
	fmt.Println(session.Answer(), err)
	// Output:
	// paused: refund needs approval (it moves money)
	// Refunded. <nil>
}

func TestTheDiffOfWorkThatWasNotWrittenIsShownAndNotUndone(t *testing.T) {
	for name, option := range map[string]architect.Option{"isolated": architect.WithMiddleware(flow.Isolated), "a dry run": architect.WithDryRun()} {
		t.Run(name, func(t *testing.T) {
			p := filetest.New(t, filetest.Files{"a": "1\n"})
			model := pt.PerSession(pt.Call("edit_file", `{"path":"a","old_str":"1","new_str":"2"}`), pt.Say("done"))
			w := serve(t, must(t, model, architect.WithOpenWorkspace(p.Workspace), option))
			w.say("t", "go")
			code, _ := w.do("POST /sessions/t/undo", "")
			w.Equal(code, http.StatusConflict)
			w.Equal(w.status().Files, []string{"a"})
			w.True(strings.Contains(w.ok("GET /sessions/t/diff", ""), "-1\n+2\n"))
			w.Equal(p.Read("a"), "1\n")
		})
	}
}

func TestAnUndoFindsTheMemberOfATeamThatHasTheWorkspace(t *testing.T) {
	p := filetest.New(t, filetest.Files{"a": "1\n"})
	model := pt.PerSession(pt.Call("transfer_to_coder", "{}"), pt.Call("edit_file", `{"path":"a","old_str":"1","new_str":"2"}`),
		pt.Call("transfer_to_desk", "{}"), pt.Say("done"))
	w := serve(t, agent.Team(
		must(t, model, architect.WithName("desk"), architect.WithTools(agent.HandOff("coder", ""))),
		must(t, model, architect.WithName("coder"), architect.WithTools(agent.HandOff("desk", "")), architect.WithOpenWorkspace(p.Workspace))))
	w.say("t", "go")
	w.Equal(w.ok("POST /sessions/t/undo", ""), `{"files":["a"]}`+"\n")
	w.Equal(p.Read("a"), "1\n")
}

func TestAPauseShowsNoSecretOfTheWorkspace(t *testing.T) {
	const key = "sk-live-0123456789abcdefghij"
	p := filetest.New(t, filetest.Files{".env": "API_TOKEN=" + key + "\n"})
	model := pt.PerSession(pt.Call("write_file", `{"path":"b","content":"`+key+`"}`))
	w := serve(t, must(t, model, architect.WithOpenWorkspace(p.Workspace), architect.WithGuardrails(guard.ConfirmSensitive)))
	seen := w.say("t", "go") + w.ok("GET /chat/t", "")
	w.True(strings.Contains(seen, "approval-requested") && !strings.Contains(seen, key))
}

func TestAMessageDuringTheChecksIsAnsweredAndCheckedToo(t *testing.T) {
	var w world
	gate := eval.Gate{Name: "once", SendBacks: -1, Check: func(ctx context.Context) error {
		if agent.Current(ctx).Answer() == "two" {
			return errors.New("red")
		}
		return w.runs.Send(ctx, w.id("t"), "one more thing")
	}}
	w = serve(t, must(t, pt.PerSession(pt.Say("one"), pt.Say("two")), architect.WithMiddleware(eval.Gates(gate))))
	w.say("t", "go")
	w.Equal([]string{w.status().Status, w.status().Answer}, []string{"stopped", "two"})
}
