package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

const (
	askName = "ask_agent"
	maxAsks = 64
)

// WithAgent adds the tool ask_agent, which hands a task to a, for up to 64 callers at once. Each conversation is saved
// in sessions, and only the user who began it can continue it. With nil sessions, none can be continued.
func WithAgent(a agent.Agent, sessions store.Store) Option {
	return func(s *Server) {
		s.asker = &asker{agent: a, sessions: sessions, schema: tool.SchemaFor[question](), slots: make(chan struct{}, maxAsks)}
	}
}

type asker struct {
	agent    agent.Agent
	sessions store.Store
	schema   *tool.Schema
	slots    chan struct{}
}

type question struct {
	Prompt  string `json:"prompt" jsonschema:"The whole task or question."`
	Session string `json:"session_id,omitempty" jsonschema:"The session_id of an earlier answer, to continue that conversation."`
}

type answer struct {
	Answer  string `json:"answer"`
	Session string `json:"session_id,omitempty"`
}

var ownerKey = tool.Key[string]{Name: "mcpserver.owner"}

func (a *asker) spec(write bool) tool.Spec {
	return tool.Spec{
		Name: askName, Schema: a.schema, ReadOnly: !write,
		Description: "Hand a task or a question to a coding agent that works in this project, and get its answer.",
	}
}

// ask is no [tool.Tool], as the agent's own calls are what guardrails and dry runs must judge, not the asking.
func (s *Server) ask(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	session, err := s.begin(ctx, request)
	if err != nil {
		return resultOf(tool.Result{Parts: []tool.Part{{Text: err.Error()}}, Failed: true}), nil
	}
	defer func() { <-s.asker.slots }()

	err = s.asker.run(hook.With(ctx, progress(request)), session)
	out := answer{Answer: session.Answer()}
	if err != nil {
		s.report(err)
		out.Answer = explain(err, session)
	}
	result := tool.Result{Parts: []tool.Part{{Text: out.Answer}}, Failed: err != nil}
	if s.asker.sessions != nil {
		out.Session = session.ID()
		result.Parts = append(result.Parts, tool.Part{Text: "session_id: " + out.Session})
	}
	reply := resultOf(result)
	reply.StructuredContent = out
	return reply, nil
}

// begin takes a slot and returns the session to run, or an error that is fit for the client.
func (s *Server) begin(ctx context.Context, request *mcp.CallToolRequest) (*agent.Session, error) {
	var q question
	args := request.Params.Arguments
	if json.Unmarshal(args, &q) != nil || strings.TrimSpace(q.Prompt) == "" || s.asker.schema.Validate(args) != nil {
		return nil, errors.New("give a prompt, and to continue a conversation its session_id, both as text")
	}
	session, err := s.asker.open(ctx, q.Session, callerOf(ctx, request).user)
	if err != nil {
		s.report(err)
		// One answer for every cause, so that it does not tell whose sessions exist.
		return nil, errors.New("you have no session with that id: leave session_id out to begin one")
	}
	select {
	case s.asker.slots <- struct{}{}:
	default:
		return nil, fmt.Errorf("the agent is at its limit of %d tasks at once: try again shortly", maxAsks)
	}
	session.Say(q.Prompt)
	return session, nil
}

func (a *asker) open(ctx context.Context, id, user string) (*agent.Session, error) {
	if id == "" {
		session := agent.NewSession()
		return session, tool.Update(session.Context(ctx), ownerKey, func(owner *string) { *owner = user })
	}
	if a.sessions == nil {
		return nil, errors.New("no session can be continued, as none is saved")
	}
	session, err := a.sessions.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if owner, err := tool.Get(session.Context(ctx), ownerKey); err != nil || owner != user {
		return nil, fmt.Errorf("%q may not continue session %s", user, id)
	}
	return session, nil
}

func (a *asker) run(ctx context.Context, session *agent.Session) error {
	if a.sessions != nil {
		ctx = agent.ContextWithStore(ctx, a.sessions)
	}
	return serving.Run(ctx, a.agent, session)
}

func explain(err error, session *agent.Session) string {
	switch {
	case errors.Is(err, agent.ErrBusy), errors.Is(err, agent.ErrStale):
		return "The session is busy with an earlier prompt. Send this one again when that has its answer."
	case errors.Is(err, agent.ErrWorkspace):
		return "The session began in another workspace. Leave session_id out to begin a new one."
	case errors.Is(err, agent.ErrMaxSteps), errors.Is(err, agent.ErrMaxTokens), errors.Is(err, agent.ErrUnfinished):
		return strings.TrimSpace(serving.Explain(err).Message + "\n" + session.Answer())
	}
	return serving.Explain(err).Message
}

// progress tells a client that asked for it of each call, which also keeps it from timing out.
func progress(request *mcp.CallToolRequest) hook.Hook {
	token := request.Params.GetProgressToken()
	var calls atomic.Int64
	return hook.On(hook.ToolResult, func(ctx context.Context, e *hook.Event) error {
		if token != nil {
			update := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(calls.Add(1)), Message: e.Call.Name}
			_ = request.Session.NotifyProgress(ctx, update) // a client that has gone cancels the run
		}
		return nil
	})
}
