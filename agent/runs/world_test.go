package runs_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/tool"
)

// A world is a service in a folder, and one of its callers.
type world struct {
	*is.I
	t       testing.TB
	dir     string
	runs    *runs.Runs
	handler http.Handler
	caller  string
}

func serve(t testing.TB, a agent.Agent) world {
	w := world{I: is.New(t), t: t, dir: t.TempDir(), caller: "ada"}
	return w.reopen(a)
}

// reopen starts another process on the same folder.
func (w world) reopen(a agent.Agent) world {
	r, err := runs.Open(w.t.Context(), w.dir, a)
	w.NoErr(err)
	w.t.Cleanup(func() { _ = r.Close(w.t.Context()) })
	w.runs = r
	w.handler, err = r.Handler(func(r *http.Request) (string, error) {
		if r.Header.Get("User") == "mallory" {
			return "mallory", errors.New("banned")
		}
		return r.Header.Get("User"), nil
	})
	w.NoErr(err)
	return w
}

func (w world) as(caller string) world {
	w.caller = caller
	return w
}

func (w world) do(route, body string) (status int, reply string) {
	method, path, _ := strings.Cut(route, " ")
	request, recorder := httptest.NewRequestWithContext(w.t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("User", w.caller)
	request.Header.Set("Content-Type", "application/json")
	w.handler.ServeHTTP(recorder, request)
	data, _ := io.ReadAll(recorder.Body)
	return recorder.Code, string(data)
}

func (w world) ok(route, body string) string {
	w.t.Helper()
	status, reply := w.do(route, body)
	if status >= 300 {
		w.t.Fatalf("%s gave %d: %s", route, status, reply)
	}
	return reply
}

// say sends a message, and returns the session's events once its run has ended.
func (w world) say(thread, text string) string {
	w.t.Helper()
	w.ok("POST /sessions/"+thread+"/messages", `{"text":"`+text+`"}`)
	return w.ok("GET /sessions/"+thread+"/events", "")
}

func (w world) id(thread string) string {
	s, err := runs.NewSession(w.caller, thread)
	w.NoErr(err)
	return s.ID()
}

type status struct {
	Status, Answer string
	Files          []string
	Waiting        []struct {
		ID   string `json:"pause_id"`
		Diff string
	}
}

func (w world) status() (s status) {
	w.NoErr(json.Unmarshal([]byte(w.ok("GET /sessions/t", "")), &s))
	return s
}

func must(t testing.TB, p architect.Provider, options ...architect.Option) architect.Agent {
	a, err := architect.New(p, options...)
	is.New(t).NoErr(err)
	return a
}

func saysBack(name, text string, options ...tool.Option) tool.Tool {
	return tool.Func(name, "", func(context.Context, struct{}) (string, error) { return text, nil }, options...)
}
