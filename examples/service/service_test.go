package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

const issue = `{"issue":"go.mod should say two"}`

var edit = pt.Call("edit_file", `{"path":"go.mod","old_str":"one","new_str":"two"}`)

// A site makes the service anew for each request, as if it had restarted.
type site struct {
	is *is.I
	settings
	token string
}

func newSite(t *testing.T, replies ...pt.Reply) *site {
	s := &site{is.New(t), settings{
		model: pt.New(replies...), project: t.TempDir(), attempts: 1, sessions: store.Files(t.TempDir()),
		budget: cost.NewPool(1, cost.WithPrices(cost.Prices{"scripted": {Input: 1, Output: 1}})),
		check:  func(context.Context) error { return nil },
	}, "right"}
	s.is.NoErr(os.WriteFile(filepath.Join(s.project, "go.mod"), []byte("one\n"), 0o644))
	return s
}

func (s *site) send(method, path, body string) (reply *httptest.ResponseRecorder, last status) {
	a, err := newAgent(s.settings)
	s.is.NoErr(err)
	handler := newService(a, s.sessions, map[string]string{"ada": "right"})
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+s.token)
	handler.ServeHTTP(reply, request)
	lines := strings.Split(strings.TrimSpace(reply.Body.String()), "\n")
	_ = json.Unmarshal([]byte(lines[len(lines)-1]), &last) // a patch or an error leaves it empty
	return reply, last
}

func TestATaskPausesAndEndsInAPatch(t *testing.T) {
	s := newSite(t, edit, pt.Say("Changed."))
	reply, task := s.send("POST", "/tasks", issue)
	s.is.True(reply.Flushed && strings.Contains(reply.Body.String(), `"pause_id":"`+task.Waiting.Pause))
	s.is.True(strings.Contains(task.Waiting.Diff, "-one\n+two\n"))
	_, shown := s.send("GET", "/tasks/"+task.ID, "")
	s.is.Equal(shown, task)

	reply, _ = s.send("POST", "/tasks/"+task.ID, `{"pause":"another","approved":true}`)
	s.is.Equal(reply.Code, http.StatusBadRequest)
	reply, _ = s.send("GET", "/tasks/"+task.ID+"/patch", "")
	s.is.Equal(reply.Code, http.StatusConflict)
	reply, task = s.send("POST", "/tasks/"+task.ID, `{"pause":"`+task.Waiting.Pause+`","approved":true}`)
	s.is.True(strings.Contains(reply.Body.String(), `"by":"ada"`))
	s.is.Equal(task, status{ID: task.ID, Status: "done", Answer: "Changed."})

	reply, _ = s.send("GET", "/tasks/"+task.ID+"/patch", "")
	s.is.True(strings.Contains(reply.Body.String(), "+++ b/go.mod\n@@ -1,1 +1,1 @@\n-one\n+two\n"))
	reply, _ = s.send("GET", "/tasks/"+task.ID+"/report", "")
	s.is.True(strings.Contains(reply.Body.String(), "- `go.mod`: modify, +1 -1"))
	original, err := os.ReadFile(filepath.Join(s.project, "go.mod"))
	s.is.NoErr(err)
	s.is.Equal(string(original), "one\n")
}

func TestADeniedChangeIsNotMadeAndAFailedRunResumes(t *testing.T) {
	s := newSite(t, edit, pt.Fail(&provider.Error{Fault: provider.ErrAuth}), pt.Say("Left alone."))
	_, task := s.send("POST", "/tasks", issue)
	_, task = s.send("POST", "/tasks/"+task.ID, `{"pause":"`+task.Waiting.Pause+`","reason":"no"}`)
	s.is.Equal(task.Status, "failed")
	_, stored := s.send("GET", "/tasks/"+task.ID, "")
	s.is.Equal(stored, task)
	_, task = s.send("POST", "/tasks/"+task.ID, `{}`)
	s.is.Equal(task.Status, "done")
	reply, _ := s.send("GET", "/tasks/"+task.ID+"/patch", "")
	s.is.Equal(reply.Body.String(), "")
}

func TestARunningTaskTakesNoSecondRun(t *testing.T) {
	var s *site
	var task status
	var second *httptest.ResponseRecorder
	s = newSite(t, edit, func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		second, _ = s.send("POST", "/tasks/"+task.ID, `{}`)
		return pt.Say("Changed.")(ctx, request)
	})
	_, task = s.send("POST", "/tasks", issue)
	s.send("POST", "/tasks/"+task.ID, `{"pause":"`+task.Waiting.Pause+`","approved":true}`)
	s.is.Equal(second.Code, http.StatusConflict)
}

func TestBadRequests(t *testing.T) {
	s := newSite(t)
	reply, _ := s.send("POST", "/tasks", `{"issue":" "}`)
	s.is.Equal(reply.Code, http.StatusBadRequest)
	reply, _ = s.send("GET", "/tasks/unknown", "")
	s.is.Equal(reply.Code, http.StatusNotFound)
	s.token = "wrong"
	reply, _ = s.send("POST", "/tasks", `{"issue":"go"}`)
	s.is.Equal(reply.Code, http.StatusUnauthorized)
}

func TestAnUnclearIssueEndsInAQuestion(t *testing.T) {
	ask := pt.Call("ask_reporter", `{"question":"Which version?"}`)
	s := newSite(t, ask, ask)
	s.attempts = 2
	_, task := s.send("POST", "/tasks", issue)
	s.is.Equal(task, status{ID: task.ID, Status: "done", Answer: "Question for the reporter: Which version?"})
	s.is.True(s.budget.Spent() > 0)
}
