package runs

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// This file has the routes under /sessions, which serve any client that speaks neither protocol.

func (x *exchange) list() error {
	const usual, most = 50, 200
	query := x.request.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(usual)))
	if err != nil || limit < 1 || limit > most {
		return invalid("limit must be a number from 1 to %d", most)
	}
	infos, next, err := store.Page(x.ctx, x.runs.sessions, store.Query{Labels: agent.Labels{CallerLabel: x.caller}, After: query.Get("after"), Limit: limit})
	if errors.Is(err, store.ErrCursor) {
		return invalidError{err}
	}
	if err != nil {
		return err
	}
	type row struct {
		ID      string    `json:"id"`
		Title   string    `json:"title"`
		Updated time.Time `json:"updated"`
	}
	rows := []row{}
	for _, info := range infos {
		rows = append(rows, row{info.Labels[ThreadLabel], info.Title, info.Updated})
	}
	return x.reply(http.StatusOK, struct {
		Sessions []row  `json:"sessions"`
		Next     string `json:"next,omitempty"`
	}{rows, next})
}

// A question is a call that waits, as a person needs to see it.
type question struct {
	ID      string          `json:"pause_id"`
	Agent   string          `json:"agent,omitempty"`
	Call    tool.Call       `json:"call"`
	Reason  string          `json:"reason"`
	Diff    string          `json:"diff,omitempty"`
	Request json.RawMessage `json:"request,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
}

func questionOf(w hook.Waiting) *question {
	return &question{w.ID, w.Agent, w.Call, w.Reason, workspace.FormatChanges(w.Effect.Changes), w.Request, w.Schema}
}

func (x *exchange) status() error {
	s, err := x.runs.state(x.ctx, x.id)
	if err != nil {
		return err
	}
	session, err := x.runs.sessions.Load(x.ctx, x.id)
	if err != nil {
		return err
	}
	status := struct {
		// Status is running, paused or idle, or else how the last run ended.
		Status  string      `json:"status"`
		Stop    agent.Stop  `json:"stop,omitempty"`
		Answer  string      `json:"answer,omitempty"`
		Waiting []*question `json:"waiting,omitempty"`
		Files   []string    `json:"files,omitempty"`
		Last    int64       `json:"last_event"`
	}{Status: string(s.Phase), Files: workOf(session).FilesChanged(), Last: s.last}
	switch pause, outcome := session.Paused(), session.Outcome(); {
	case s.isDue():
		status.Status = string(running)
	case s.Phase == paused && pause != nil:
		for _, waiting := range pause.Waiting {
			if slices.Contains(s.Waiting, waiting.ID) {
				status.Waiting = append(status.Waiting, questionOf(waiting))
			}
		}
	default:
		status.Status, status.Stop, status.Answer = cmp.Or(string(outcome.Status), "idle"), outcome.Stop, session.Answer()
	}
	return x.reply(http.StatusOK, status)
}

func (x *exchange) events() error {
	// A browser that reconnects sends the first address again, so the header comes first.
	after, err := strconv.ParseInt(cmp.Or(x.request.Header.Get("Last-Event-ID"), x.request.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		return invalid("after must be the number of an event")
	}
	s, err := x.runs.existing(x.ctx, x.id)
	switch {
	case err != nil:
		return err
	case after > s.last:
		return invalid("the session has no event %d", after)
	case after == s.last && !s.isDue():
		x.w.WriteHeader(http.StatusNoContent) // which tells a browser to stop reconnecting
		return nil
	}
	out := x.beginStream()
	for event, err := range x.runs.follow(x.ctx, x.id, after, out.flush) {
		if err := cmp.Or(err, out.err); err != nil {
			return err
		}
		out.sendAs(strconv.FormatInt(event.Seq, 10), forClient(event))
	}
	return nil
}

// workOf returns the session that has the changes. After an isolated run, that is its proposal.
func workOf(session *agent.Session) *agent.Session { return cmp.Or(flow.Pending(session), session) }

func (x *exchange) diff() error {
	session, err := x.runs.sessions.Load(x.ctx, x.id)
	if err != nil {
		return err
	}
	patch, err := workOf(session).Diff()
	if incomplete, ok := errors.AsType[*workspace.IncompleteDiffError](err); ok {
		patch = "# " + strconv.Quote(incomplete.Error()) + "\n" + patch // git apply skips what comes before the first file
	} else if err != nil {
		return err
	}
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	serving.LimitWrite(x.w)
	_, _ = io.WriteString(x.w, patch) // the client has gone
	return nil
}

// accepted tells a client from where to read the events that follow from its request.
func (x *exchange) accepted(after int64) error {
	return x.reply(http.StatusAccepted, struct {
		After int64 `json:"after"`
	}{after})
}

// newMessage checks a client's message, and makes its session if this is the first.
func (x *exchange) newMessage(id string, parts []tool.Part) (*message, error) {
	m, err := x.runs.newMessage(id, parts)
	if err != nil {
		return nil, err
	}
	return m, x.create()
}

func (x *exchange) message() error {
	var body struct{ ID, Text string }
	if err := x.decode(&body); err != nil {
		return err
	}
	m, err := x.newMessage(body.ID, []tool.Part{{Text: body.Text}})
	if err != nil {
		return err
	}
	s, err := x.runs.submit(x.ctx, x.id, m.add)
	if err != nil {
		return err
	}
	return x.accepted(max(0, cmp.Or(m.seq, s.Turn)-1))
}

func (x *exchange) decide() error {
	var body struct {
		Decisions []struct {
			Pause       string `json:"pause_id"`
			Approved    *bool
			Reason      string
			Args, Value json.RawMessage
		}
	}
	if err := x.decode(&body); err != nil {
		return err
	}
	var decisions []agent.Decision
	for _, d := range body.Decisions {
		if d.Approved == nil && d.Value == nil || d.Approved != nil && !*d.Approved && d.Value != nil {
			return invalid("a decision needs either approved or a value")
		}
		approved := d.Approved == nil || *d.Approved
		decisions = append(decisions, agent.Decision{Pause: d.Pause, Approved: approved, Reason: d.Reason, Args: d.Args, Value: d.Value, By: x.caller})
	}
	edit, err := x.runs.deciding(x.ctx, x.id, decisions)
	if err != nil {
		return err
	}
	s, err := x.runs.submit(x.ctx, x.id, edit)
	if err != nil {
		return err
	}
	return x.accepted(s.last - int64(len(decisions)))
}

func (x *exchange) cancel() error {
	if err := x.runs.Cancel(x.ctx, x.id); err != nil {
		return err
	}
	return x.reply(http.StatusAccepted, struct{}{})
}

func (x *exchange) undo() error {
	files, err := x.runs.Undo(x.ctx, x.id)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, struct {
		Files []string `json:"files"`
	}{append([]string{}, files...)})
}

func (x *exchange) delete() error {
	if err := x.runs.Delete(x.ctx, x.id); err != nil {
		return err
	}
	x.w.WriteHeader(http.StatusNoContent)
	return nil
}
