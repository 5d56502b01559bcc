package main

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/tool/workspace"
)

type service struct {
	agent    architect.Agent
	sessions store.Store
}

// userKey holds the name of the user who sent a request.
type userKey struct{}

// newService serves an agent from newAgent. Tokens gives each user's bearer token, by name.
func newService(a architect.Agent, sessions store.Store, tokens map[string]string) http.Handler {
	s, mux := &service{a, sessions}, http.NewServeMux()
	mux.HandleFunc("POST /tasks", s.create)
	mux.HandleFunc("GET /tasks/{id}", s.loaded(show))
	mux.HandleFunc("POST /tasks/{id}", s.loaded(s.resume))
	mux.HandleFunc("GET /tasks/{id}/patch", s.loaded(patch))
	mux.HandleFunc("GET /tasks/{id}/report", s.loaded(describe))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, token := range tokens {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 1 {
				http.MaxBytesHandler(mux, 1<<20).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, name)))
				return
			}
		}
		http.Error(w, "send your token as a bearer token", http.StatusUnauthorized)
	})
}

func (s *service) create(w http.ResponseWriter, r *http.Request) {
	var in struct{ Issue string }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || strings.TrimSpace(in.Issue) == "" {
		http.Error(w, `send {"issue": "..."}, in at most 1 MB`, http.StatusBadRequest)
		return
	}
	session := agent.NewSession()
	session.Say("Resolve this issue.\n\n" + in.Issue)
	s.run(w, r, session)
}

func (s *service) resume(w http.ResponseWriter, r *http.Request, session *agent.Session) {
	var in struct {
		Pause, Reason string
		Approved      bool
	}
	err := json.NewDecoder(r.Body).Decode(&in)
	if err == nil && (in.Approved || in.Pause != "") {
		user, _ := r.Context().Value(userKey{}).(string)
		err = session.Decide(agent.Decision{Pause: in.Pause, Approved: in.Approved, Reason: in.Reason, By: user})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.run(w, r, session)
}

// run streams a run until it ends or pauses. A client that hangs up stops it, and can resume it later.
func (s *service) run(w http.ResponseWriter, r *http.Request, session *agent.Session) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	lines := json.NewEncoder(w)
	var failure error
	for event, err := range architect.Stream(r.Context(), s.agent, session) {
		if errors.Is(err, agent.ErrBusy) || errors.Is(err, agent.ErrStale) { // another request got there first
			fail(w, err)
			return
		}
		if failure = err; err == nil && errors.Join(lines.Encode(event), http.NewResponseController(w).Flush()) != nil {
			return
		}
	}
	last := statusOf(session)
	if failure != nil && !errors.Is(failure, agent.ErrPaused) { // such as a failed save, which no store can tell of
		last = status{ID: session.ID(), Status: "failed", Error: failure.Error()}
	}
	_ = lines.Encode(last) // nobody is left to tell
}

type status struct {
	ID      string   `json:"id"`
	Status  string   `json:"status"` // done, paused, failed or unfinished
	Answer  string   `json:"answer,omitempty"`
	Error   string   `json:"error,omitempty"`
	Waiting *waiting `json:"waiting,omitempty"`
}

type waiting struct {
	Pause  string `json:"pause"`
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
	Diff   string `json:"diff"`
}

// statusOf reads the stored outcome, as an answer alone does not show that the checks after it passed.
func statusOf(session *agent.Session) status {
	switch pause, outcome := session.Paused(), session.Outcome(); {
	case pause != nil:
		call := &waiting{pause.ID, pause.Call.Name, pause.Reason, workspace.FormatChanges(pause.Effect.Changes)}
		return status{ID: session.ID(), Status: "paused", Waiting: call}
	case outcome.Status == agent.Succeeded:
		return status{ID: session.ID(), Status: "done", Answer: session.Answer()}
	case outcome.Status == agent.Failed, outcome.Status == agent.Stopped:
		return status{ID: session.ID(), Status: "failed", Error: outcome.Error}
	}
	return status{ID: session.ID(), Status: "unfinished"}
}

func show(w http.ResponseWriter, _ *http.Request, session *agent.Session) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(statusOf(session))
}

func patch(w http.ResponseWriter, _ *http.Request, session *agent.Session) {
	if session.Outcome().Status != agent.Succeeded {
		http.Error(w, "the task has no patch that passed the check", http.StatusConflict)
		return
	}
	diff, err := flow.Proposal(session).Diff()
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/x-diff")
	_, _ = io.WriteString(w, diff)
}

func describe(w http.ResponseWriter, _ *http.Request, session *agent.Session) {
	r, err := report.Of(session)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	_, _ = io.WriteString(w, r.Markdown())
}

func (s *service) loaded(handle func(http.ResponseWriter, *http.Request, *agent.Session)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if session, err := s.sessions.Load(r.Context(), r.PathValue("id")); err != nil {
			fail(w, err)
		} else {
			handle(w, r, session)
		}
	}
}

func fail(w http.ResponseWriter, err error) {
	code := http.StatusInternalServerError
	switch {
	case errors.Is(err, store.ErrNotFound):
		code = http.StatusNotFound
	case errors.Is(err, agent.ErrBusy), errors.Is(err, agent.ErrStale):
		code = http.StatusConflict
	}
	http.Error(w, err.Error(), code)
}
