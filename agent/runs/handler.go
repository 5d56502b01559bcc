package runs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool/workspace"
)

// The labels of the sessions that [Runs.Handler] serves. An agent finds its tenant in session.Labels()[CallerLabel].
const (
	CallerLabel = "caller"
	ThreadLabel = "thread"
)

const longestName = 200 // bytes, of a caller, a thread or a message's id

// NewSession returns an empty session that [Runs.Handler] shows to this caller under this thread's name. Its id follows
// from the two, so no name that one caller can send leads to another's session.
func NewSession(caller, thread string) (*agent.Session, error) {
	for _, name := range []string{caller, thread} {
		if name == "" || len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, invalid("an id must be 1 to %d bytes of text, on one line", longestName)
		}
	}
	sum := sha256.Sum256([]byte(caller + "\n" + thread))
	return agent.NewSessionWith(hex.EncodeToString(sum[:16]), agent.Labels{CallerLabel: caller, ThreadLabel: thread})
}

// Handler serves the runs over HTTP. Identify is asked on every request who is calling. An error or an empty name
// refuses the request, and each caller reaches only their own sessions. Mount the handler with [http.StripPrefix].
//
//	POST   /agui                       AG-UI
//	POST   /chat                       the AI SDK's message stream
//	GET    /chat/{id}                  the conversation, as the AI SDK's messages
//	GET    /chat/{id}/stream           the newest reply again, and what follows
//	GET    /sessions                   the caller's sessions; takes ?limit= and ?after=
//	GET    /sessions/{id}              the status, and the calls that wait
//	DELETE /sessions/{id}
//	GET    /sessions/{id}/events       server-sent events; takes ?after= or Last-Event-ID
//	GET    /sessions/{id}/diff         a patch for git apply
//	POST   /sessions/{id}/messages     {"text": "..."} begins or steers a run
//	POST   /sessions/{id}/decisions    {"decisions": [{"pause_id": "...", "approved": true}]}
//	POST   /sessions/{id}/cancel
//	POST   /sessions/{id}/undo
//
// Clients learn only the kind of a run's error, as its text may name a host or a path.
func (r *Runs) Handler(identify func(*http.Request) (caller string, err error)) (http.Handler, error) {
	if identify == nil {
		return nil, errors.New("a handler needs a function that says who is calling")
	}
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(*exchange) error{
		"POST /agui":                    (*exchange).runAGUI,
		"POST /chat":                    (*exchange).chat,
		"GET /chat/{id}":                (*exchange).chatHistory,
		"GET /chat/{id}/stream":         (*exchange).resumeChat,
		"GET /sessions":                 (*exchange).list,
		"GET /sessions/{id}":            (*exchange).status,
		"DELETE /sessions/{id}":         (*exchange).delete,
		"GET /sessions/{id}/events":     (*exchange).events,
		"GET /sessions/{id}/diff":       (*exchange).diff,
		"POST /sessions/{id}/messages":  (*exchange).message,
		"POST /sessions/{id}/decisions": (*exchange).decide,
		"POST /sessions/{id}/cancel":    (*exchange).cancel,
		"POST /sessions/{id}/undo":      (*exchange).undo,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			serving.LimitRead(w, request, serving.Patience)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			x := &exchange{runs: r, w: w, request: request, ctx: request.Context()}
			err := x.admit(identify)
			if err == nil {
				err = serve(x)
			}
			if err != nil {
				x.refuse(err)
			}
		})
	}
	return mux, nil
}

// An exchange is one HTTP request of a known caller.
type exchange struct {
	runs    *Runs
	w       http.ResponseWriter
	request *http.Request
	ctx     context.Context
	caller  string

	// blank is an empty session with the id and labels of the one that the request names, and id is its id.
	blank *agent.Session
	id    string

	streaming bool
}

func (x *exchange) admit(identify func(*http.Request) (string, error)) error {
	caller, err := identify(x.request)
	if err != nil || caller == "" {
		return serving.Fail(http.StatusUnauthorized, "unauthorized", "The request does not say who is calling, or that was not accepted.")
	}
	x.caller = caller
	// A page of another site can post with the user's cookies, but not with this type unless the server allows it.
	kind, _, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	if x.request.Method == http.MethodPost && kind != "application/json" {
		return serving.Fail(http.StatusUnsupportedMediaType, "invalid_request", "Send the header Content-Type: application/json.")
	}
	if thread := x.request.PathValue("id"); thread != "" {
		return x.name(thread)
	}
	return nil
}

// name says which of the caller's sessions the request is about.
func (x *exchange) name(thread string) error {
	blank, err := NewSession(x.caller, thread)
	if err != nil {
		return err
	}
	x.blank, x.id = blank, blank.ID()
	return nil
}

// create stores the session, unless it exists.
func (x *exchange) create() error {
	s, err := x.runs.state(x.ctx, x.id)
	if err != nil || s.last > 0 {
		return err
	}
	err = whenFree(x.ctx, func() error {
		err := agent.Save(x.ctx, x.runs.sessions, x.blank)
		if s, _ := x.runs.state(x.ctx, x.id); errors.Is(err, agent.ErrBusy) && s.last > 0 { // another request was first, and its run has begun
			return nil
		}
		return err
	})
	if errors.Is(err, agent.ErrStale) {
		return nil
	}
	return err
}

func (x *exchange) decode(body any) error {
	data, failure := serving.ReadBody(x.w, x.request)
	if failure != nil {
		return failure
	}
	err := json.Unmarshal(data, body)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("the body has a JSON %s where another type belongs, at %q", wrong.Value, wrong.Field)
	}
	if err != nil {
		return invalid("the body is not JSON: %v", err)
	}
	return nil
}

func (x *exchange) reply(status int, body any) error {
	serving.WriteJSON(x.w, status, body)
	return nil
}

type errorBody struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (x *exchange) refuse(err error) {
	failure := explain(err)
	if failure.Status == http.StatusInternalServerError && x.ctx.Err() == nil {
		hook.Warn(x.runs.base, "%s: %v", x.request.Pattern, err)
	}
	if x.streaming {
		panic(http.ErrAbortHandler) // a stream that just ended would pass for a whole one, and the client would not reconnect
	}
	serving.Refuse(x.w, x.request, failure.Status, struct {
		Error errorBody `json:"error"`
	}{errorBody{failure.Code, failure.Message}})
}

func explain(err error) *serving.Failure {
	if failure, ok := errors.AsType[*serving.Failure](err); ok {
		return failure
	}
	_, isInvalid := errors.AsType[invalidError](err)
	_, isTooLarge := errors.AsType[tooLargeError](err)
	switch {
	case isTooLarge:
		return serving.Fail(http.StatusRequestEntityTooLarge, "request_too_large", "%v", err)
	case isInvalid:
		return serving.Fail(http.StatusBadRequest, "invalid_request", "%v", err)
	case errors.Is(err, store.ErrNotFound):
		return serving.Fail(http.StatusNotFound, "not_found", "There is no such session.")
	case errors.Is(err, agent.ErrNotPaused):
		return serving.Fail(http.StatusConflict, "not_paused", "No call waits under that id. It may have been decided already.")
	case errors.Is(err, agent.ErrBusy):
		return serving.Fail(http.StatusConflict, "busy", "The session is at work. Wait for it, or cancel it.")
	case errors.Is(err, workspace.ErrNoCheckpoint):
		return serving.Fail(http.StatusConflict, "nothing_to_undo", "There is nothing to undo.")
	case errors.Is(err, errNotUndone):
		return serving.Fail(http.StatusConflict, "not_undone", "%v", err)
	case errors.Is(err, ErrLimit):
		return serving.Fail(http.StatusTooManyRequests, "limit", "%v", err)
	case errors.Is(err, ErrClosed):
		return serving.Fail(http.StatusServiceUnavailable, "closing", "This server is shutting down. Try again.")
	}
	return serving.Fail(http.StatusInternalServerError, "internal_error", "The request failed. The server's log has the cause.")
}

// forClient returns an event without what only the server's owner should read: errors' texts, stacks and warnings.
func forClient(event hook.Event) hook.Event {
	switch {
	case event.Kind == hook.Warning:
		event.Text = "The server noted a warning."
	case event.Err == nil, event.Kind == hook.Approval:
	case event.Kind == Undone:
		event.Err = errors.New(explain(event.Err).Message)
	case event.Kind == hook.ToolResult, event.Kind == hook.Check:
		event.Err = errors.New("It failed.") //nolint:staticcheck,revive // a sentence for people, like the others
	default:
		event.Err = errors.New(serving.Explain(event.Err).Message)
	}
	event.Model.Setup = ""
	if event.Response != nil {
		response := *event.Response
		response.Model.Setup, event.Response = "", &response
	}
	return event
}

// A stream is a reply of server-sent events. After a write has failed it does nothing, and flush returns the error.
type stream struct {
	w     http.ResponseWriter
	dirty bool
	err   error
}

func (x *exchange) beginStream() *stream {
	x.streaming = true
	x.w.Header().Set("Content-Type", "text/event-stream")
	x.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	return &stream{w: x.w}
}

func (s *stream) send(value any) { s.sendAs("", value) }

// sendAs sends an event with an id, which a browser gives back when it reconnects.
func (s *stream) sendAs(id string, value any) {
	data, err := json.Marshal(value) // which leaves no line break in it
	if s.err == nil {
		s.err = err
	}
	if id != "" {
		id = "id: " + id + "\n"
	}
	s.write(id + "data: " + string(data) + "\n\n")
}

func (s *stream) write(text string) {
	if s.err == nil {
		serving.LimitWrite(s.w)
		_, s.err = fmt.Fprint(s.w, text)
		s.dirty = true
	}
}

// flush sends what is buffered, or else a comment, so that no proxy takes the connection for dead.
func (s *stream) flush() error {
	if !s.dirty {
		s.write(": waiting\n\n")
	}
	s.dirty = false
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
	return s.err
}
