// Package serving is what the servers share in dealing with a client that they cannot trust.
package serving

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
)

const (
	// MaxBody is the size of the largest request, in bytes.
	MaxBody = 8 << 20
	// Patience is how long a client may take to send a body, or to accept a reply.
	Patience = 30 * time.Second

	linger = 2 * time.Second
)

// A Failure is an error that a client may see.
type Failure struct {
	Status        int
	Code, Message string
}

func (f *Failure) Error() string { return f.Message }

// Fail makes a [Failure].
func Fail(status int, code, format string, args ...any) *Failure {
	return &Failure{status, code, fmt.Sprintf(format, args...)}
}

// TooLarge is the failure of a request of more than [MaxBody] bytes.
func TooLarge() *Failure {
	return Fail(http.StatusRequestEntityTooLarge, "request_too_large", "The request is larger than the limit of %d MB.", MaxBody>>20)
}

// ErrNoAnswer is the error of an agent that returns nil too soon.
var ErrNoAnswer = errors.New("the agent returned without an answer: wrap its step in agent.Loop")

// Run runs an agent for a client. A panic, or an end without an answer, is an error.
func Run(ctx context.Context, a agent.Agent, session *agent.Session, middleware ...agent.Middleware) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the agent panicked: %v", p)
		}
	}()
	if err = agent.Chain(a, middleware...).Run(ctx, session); err == nil && !session.Answered() {
		err = ErrNoAnswer
	}
	return err
}

// Explain says what kind of error ended a run. It quotes nothing of it, as it may name a key, a host or a path.
func Explain(err error) *Failure {
	if stop, ok := errors.AsType[agent.Stop](err); ok {
		return Fail(http.StatusUnprocessableEntity, string(stop), "The agent stopped before it finished (%s).", string(stop))
	}
	fault, fromModel := errors.AsType[provider.Fault](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), fault == provider.ErrTimeout:
		return Fail(http.StatusGatewayTimeout, "timeout", "The run took too long, and was stopped.")
	case errors.Is(err, context.Canceled):
		return Fail(http.StatusServiceUnavailable, "cancelled", "The run was cancelled before it finished.")
	case fault == provider.ErrOverflow:
		return Fail(http.StatusBadRequest, "context_length_exceeded", "The conversation is larger than the model's window.")
	case fromModel: // never 401 or 429, which would blame the client
		return Fail(http.StatusBadGateway, "upstream_error", "The server's call to its model failed: %s.", string(fault))
	}
	return Fail(http.StatusInternalServerError, "internal_error", "The run failed. The server's log has the cause.")
}

// LimitRead gives the client this long to send its body. Call it first: even a refusal waits for an unread body.
func LimitRead(w http.ResponseWriter, r *http.Request, patience time.Duration) {
	if r.ContentLength != 0 && patience > 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience)) // without support, the server's own timeout holds
	}
}

// ReadBody reads the body, and lifts the deadline of [LimitRead].
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, *Failure) {
	if r.ContentLength > MaxBody {
		return nil, TooLarge()
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	switch {
	case len(body) > MaxBody:
		return nil, TooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, Fail(http.StatusRequestTimeout, "request_timeout", "The request's body did not arrive in time.")
	case err != nil:
		return nil, Fail(http.StatusBadRequest, "invalid_request", "The request's body was cut short.")
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // as in LimitRead
	return body, nil
}

// LimitWrite keeps a client that does not read from holding up the next write for ever.
func LimitWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(Patience)) // as in LimitRead
}

// WriteJSON sends a whole reply.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	body, _ := json.Marshal(value) // only strings and numbers
	LimitWrite(w)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	if status >= http.StatusBadRequest {
		w.Header().Set("Connection", "close") // or net/http would read the rest of the body first
	}
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // the client has gone
}

// Refuse sends an error, and then throws away what more of the body arrives in a moment. Many clients read no reply
// until they have sent it all, and would see only a broken connection.
func Refuse(w http.ResponseWriter, r *http.Request, status int, value any) {
	WriteJSON(w, status, value)
	control := http.NewResponseController(w)
	if r.ContentLength != 0 && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(linger)) == nil {
		_, _ = io.CopyN(io.Discard, r.Body, 16*MaxBody) // however it ends
	}
}

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	if words := strings.Fields(r.Header.Get("Authorization")); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		return words[1]
	}
	return ""
}

// IsLoopback reports whether a host, given without a port, can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
