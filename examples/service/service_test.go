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

	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

var edit = pt.Call("edit_file", `{"path":"a.txt","old_str":"one","new_str":"two"}`)

// A site makes the service anew for each request, as if it had restarted.
type site struct {
	is            *is.I
	model         provider.Provider
	project, data string
	token         string
}

func newSite(t *testing.T, replies ...pt.Reply) *site {
	s := &site{is.New(t), pt.New(replies...), t.TempDir(), t.TempDir(), "right"}
	s.is.NoErr(os.WriteFile(filepath.Join(s.project, "a.txt"), []byte("one\n"), 0o644))
	return s
}

func (s *site) send(method, path, body string) (reply *httptest.ResponseRecorder, last status) {
	handler, err := newService(s.model, s.project, s.data, "right", cost.WithPrices(cost.Prices{"scripted": {Input: 1, Output: 1}}))
	s.is.NoErr(err)
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+s.token)
	handler.ServeHTTP(reply, request)
	lines := strings.Split(strings.TrimSpace(reply.Body.String()), "\n")
	_ = json.Unmarshal([]byte(lines[len(lines)-1]), &last) // a patch or an error leaves it empty
	return reply, last
}

func TestATaskPausesAndEndsInAPatch(t *testing.T) {
	s := newSite(t, edit, pt.Say("Changed."))
	reply, task := s.send("POST", "/tasks", `{"task":"change one to two"}`)
	s.is.True(reply.Flushed && strings.Contains(reply.Body.String(), `"event":"pause"`))
	s.is.True(strings.Contains(task.Waiting.Diff, "-one\n+two\n"))
	_, shown := s.send("GET", "/tasks/"+task.ID, "")
	s.is.Equal(shown, task)

	reply, _ = s.send("POST", "/tasks/"+task.ID, `{"pause":"another","approved":true}`)
	s.is.Equal(reply.Code, http.StatusBadRequest)
	_, task = s.send("POST", "/tasks/"+task.ID, `{"pause":"`+task.Waiting.Pause+`","approved":true}`)
	s.is.Equal(task, status{ID: task.ID, Status: "done", Answer: "Changed."})

	reply, _ = s.send("GET", "/tasks/"+task.ID+"/patch", "")
	s.is.True(strings.Contains(reply.Body.String(), "+++ b/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n"))
	original, err := os.ReadFile(filepath.Join(s.project, "a.txt"))
	s.is.NoErr(err)
	s.is.Equal(string(original), "one\n")
}

func TestADeniedChangeIsNotMadeAndAFailedRunResumes(t *testing.T) {
	s := newSite(t, edit, pt.Fail(&provider.Error{Fault: provider.ErrAuth}), pt.Say("Left alone."))
	_, task := s.send("POST", "/tasks", `{"task":"change one to two"}`)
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
	_, task = s.send("POST", "/tasks", `{"task":"change one to two"}`)
	s.send("POST", "/tasks/"+task.ID, `{"pause":"`+task.Waiting.Pause+`","approved":true}`)
	s.is.Equal(second.Code, http.StatusConflict)
}

func TestBadRequests(t *testing.T) {
	s := newSite(t)
	reply, _ := s.send("POST", "/tasks", `{"task":" "}`)
	s.is.Equal(reply.Code, http.StatusBadRequest)
	reply, _ = s.send("GET", "/tasks/unknown", "")
	s.is.Equal(reply.Code, http.StatusNotFound)
	s.token = "wrong"
	reply, _ = s.send("POST", "/tasks", `{"task":"go"}`)
	s.is.Equal(reply.Code, http.StatusUnauthorized)
	_, err := newService(s.model, s.project, filepath.Join(s.project, "data"), "right")
	s.is.True(err != nil)
}
