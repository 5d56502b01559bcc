package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/eval"
)

// DefaultMaxRuns is how many runs a gateway serves at once, unless [WithMaxRuns] says otherwise.
const DefaultMaxRuns = 256

// An Option configures [New].
type Option func(*gateway)

// WithModel sets the model name that the gateway lists and answers under. The default is "architect".
// Whichever model a request names, the same agent answers.
func WithModel(name string) Option { return func(g *gateway) { g.model = cmp.Or(name, g.model) } }

// WithMaxRuns sets how many runs are served at once. A request past that gets status 429.
func WithMaxRuns(runs int) Option {
	return func(g *gateway) { g.slots = make(chan struct{}, max(1, runs)) }
}

// WithBodyTimeout sets how long a client may take to send its request's body. The default is 30 seconds, and 0 is no bound.
func WithBodyTimeout(limit time.Duration) Option { return func(g *gateway) { g.bodyTimeout = limit } }

// WithKeepAlive sets how often a stream gets a comment while the agent works. The default is 10 seconds.
func WithKeepAlive(every time.Duration) Option {
	return func(g *gateway) { g.keepAlive = max(time.Millisecond, every) }
}

// WithErrorLog has report told of each error on the server's side, of which a client learns only the kind.
func WithErrorLog(report func(error)) Option { return func(g *gateway) { g.report = report } }

// New returns a handler for POST /v1/chat/completions, GET /v1/models and GET /health. All but the last must pass auth,
// and with a nil auth none does. To mount it below a path, use [http.StripPrefix].
func New(a agent.Agent, auth Auth, options ...Option) http.Handler {
	g := &gateway{
		agent: a, auth: auth, model: "architect", started: time.Now(), slots: make(chan struct{}, DefaultMaxRuns),
		bodyTimeout: serving.Patience, keepAlive: 10 * time.Second, report: func(error) {},
	}
	for _, option := range options {
		option(g)
	}
	return g
}

type gateway struct {
	agent       agent.Agent
	auth        Auth
	model       string
	started     time.Time
	slots       chan struct{}
	bodyTimeout time.Duration
	keepAlive   time.Duration
	report      func(error)
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serving.LimitRead(w, r, g.bodyTimeout)
	if failure := g.route(w, r); failure != nil {
		serving.Refuse(w, r, failure.Status, errorOf(failure))
	}
}

func (g *gateway) route(w http.ResponseWriter, r *http.Request) *serving.Failure {
	path := r.URL.Path
	if isPreflight(r) {
		return g.preflight(w, r)
	}
	var refusal *serving.Failure
	if path != "/health" {
		refusal = g.admit(w, r)
	}
	if shareWithPage(w, r, refusal); refusal != nil {
		return refusal
	}
	listed := model{ID: g.model, Object: "model", Created: g.started.Unix(), OwnedBy: "architect"}
	switch {
	case path == "/v1/chat/completions" && r.Method == http.MethodPost:
		return g.complete(w, r)
	case path == "/v1/chat/completions":
		return wrongMethod(w, http.MethodPost)
	case path == "/health":
		return show(w, r, health{Status: "ok"})
	case path == "/v1/models":
		return show(w, r, modelList{Object: "list", Data: []model{listed}})
	case path == "/v1/models/"+g.model:
		return show(w, r, listed)
	case strings.HasPrefix(path, "/v1/models/"):
		return serving.Fail(http.StatusNotFound, "model_not_found", "The only model here is %s.", g.model)
	}
	return serving.Fail(http.StatusNotFound, "unknown_url", "This server has /v1/chat/completions, /v1/models and /health.")
}

func show(w http.ResponseWriter, r *http.Request, value any) *serving.Failure {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return wrongMethod(w, http.MethodGet)
	}
	serving.WriteJSON(w, http.StatusOK, value)
	return nil
}

func wrongMethod(w http.ResponseWriter, allowed string) *serving.Failure {
	w.Header().Set("Allow", allowed)
	return serving.Fail(http.StatusMethodNotAllowed, "method_not_allowed", "Use %s for this path.", allowed)
}

func (g *gateway) complete(w http.ResponseWriter, r *http.Request) *serving.Failure {
	select { // before the body is read, so that the limit bounds memory too
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	default:
		w.Header().Set("Retry-After", "1")
		return serving.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "The server is at its limit of %d runs at once. Try again shortly.", cap(g.slots))
	}
	body, failure := serving.ReadBody(w, r)
	if failure != nil {
		return failure
	}
	job, err := parse(body)
	if err != nil {
		return serving.Fail(http.StatusBadRequest, "invalid_request", "%v", err)
	}

	// OpenAI's clients repeat a request that failed, which would repeat what the run has done and spent.
	w.Header().Set("X-Should-Retry", "false")
	reply := completion{ID: "chatcmpl-" + job.session.ID(), Created: time.Now().Unix(), Model: g.model}
	if job.stream {
		return g.stream(r.Context(), w, job, reply)
	}
	end, failure := g.run(r.Context(), job)
	if failure != nil {
		return failure
	}
	reply.Object, reply.Usage = "chat.completion", usageOf(job.session)
	reply.Choices = []choice{{Message: &message{Role: "assistant", Content: end.text}, FinishReason: &end.finish, StopReason: end.stop}}
	serving.WriteJSON(w, http.StatusOK, reply)
	return nil
}

// An ending is a run's result in the protocol's terms.
type ending struct {
	text, finish string
	stop         agent.Stop
}

func (g *gateway) run(ctx context.Context, j *job) (ending, *serving.Failure) {
	err := serving.Run(eval.InConversation(ctx), g.agent, j.session, j.checks...)
	if err == nil {
		return ending{text: j.answer(), finish: "stop"}, nil
	}
	if ctx.Err() == nil {
		g.report(err)
	}
	failure := serving.Explain(err)
	stop, stopped := errors.AsType[agent.Stop](err)
	if !stopped {
		return ending{}, failure
	}
	// Few clients show the finish reason, so the text says it too, unless the model's own last words are an answer.
	end := ending{text: failure.Message, finish: "length", stop: stop}
	switch history := j.session.Messages(); {
	case stop == agent.ErrBlocked, stop == agent.ErrCheckFailed, stop == agent.ErrPaused:
		end.finish = "content_filter"
	case stop == agent.ErrUnfinished:
		end.finish, end.text = "stop", end.text+"\n"+j.session.Answer()
	case history[len(history)-1].Partial:
		end.text = cmp.Or(j.session.Answer(), end.text)
	}
	return end, nil
}
