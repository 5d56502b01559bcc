package main

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool/workspace"
)

type service struct {
	agent           architect.Agent
	sessions        store.Store
	project, copies string
}

func newService(model architect.Provider, project, data, token string, pricing ...cost.Option) (http.Handler, error) {
	project, projectErr := filepath.Abs(project)
	data, dataErr := filepath.Abs(data)
	if err := errors.Join(projectErr, dataErr); err != nil {
		return nil, err
	}
	if within, err := filepath.Rel(project, data); err == nil && filepath.IsLocal(within) {
		return nil, errors.New("the data folder must be outside the project, or each copy would hold all the others")
	}

	// For several replicas, use postgres.Open(ctx, pool) from agent/postgres here, and put data on a shared volume.
	sessions := store.Files(filepath.Join(data, "sessions"))
	a, err := architect.New(model,
		architect.WithWorkspacePerRun(),
		architect.WithStore(sessions),
		architect.WithGuardrails(guard.ConfirmSensitive), // with no approver, a change pauses the run
		architect.WithBudget(1, pricing...),
	)
	if err != nil {
		return nil, err
	}
	s := &service{a, sessions, project, filepath.Join(data, "copies")}

	mux := http.NewServeMux()
	mux.HandleFunc("POST /tasks", s.create)
	mux.HandleFunc("GET /tasks/{id}", s.loaded(show))
	mux.HandleFunc("POST /tasks/{id}", s.loaded(s.resume))
	mux.HandleFunc("GET /tasks/{id}/patch", s.loaded(patch))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "send the service's token as a bearer token", http.StatusUnauthorized)
			return
		}
		http.MaxBytesHandler(mux, 1<<20).ServeHTTP(w, r)
	}), nil
}

func (s *service) create(w http.ResponseWriter, r *http.Request) {
	var in struct{ Task string }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || strings.TrimSpace(in.Task) == "" {
		http.Error(w, `send {"task": "..."}, in at most 1 MB`, http.StatusBadRequest)
		return
	}
	session := agent.NewSession()
	session.Say(in.Task)
	if err := os.CopyFS(filepath.Join(s.copies, session.ID()), os.DirFS(s.project)); err != nil {
		fail(w, err)
		return
	}
	s.run(w, r, session)
}

func (s *service) resume(w http.ResponseWriter, r *http.Request, session *agent.Session) {
	var in struct {
		Pause, Reason string
		Approved      bool
	}
	err := json.NewDecoder(r.Body).Decode(&in)
	switch {
	case err != nil:
	case in.Approved:
		err = session.Approve(in.Pause)
	case in.Pause != "":
		err = session.Deny(in.Pause, in.Reason)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.run(w, r, session)
}

// run streams a run until it ends or pauses. A client that hangs up stops it, and can resume it later.
func (s *service) run(w http.ResponseWriter, r *http.Request, session *agent.Session) {
	ws, err := workspace.Open(filepath.Join(s.copies, session.ID()))
	if err != nil {
		fail(w, err)
		return
	}
	defer ws.Close()

	w.Header().Set("Content-Type", "application/x-ndjson")
	lines := json.NewEncoder(w)
	var failure error
	for event, err := range architect.Stream(workspace.With(r.Context(), ws), s.agent, session) {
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
	diff, err := session.Diff()
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/x-diff")
	_, _ = io.WriteString(w, diff)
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
