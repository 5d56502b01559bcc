package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Server offers tools and prompts to any number of clients at once.
type Server struct {
	mcp *mcp.Server

	version    string
	write      bool
	workspace  *workspace.Workspace
	guardrails []guard.Guardrail
	hooks      []hook.Hook
	secrets    *redact.Masker
	prompts    []Prompt
	asker      *asker
	report     func(error)

	mu          sync.Mutex
	connections map[*mcp.ServerSession]*connection
}

// A Prompt is text that a client's user can call up by name, such as a skill.
type Prompt struct{ Name, Description, Text string }

// An Option configures [New].
type Option func(*Server)

// WithWorkspace sets the folder that the tools and the agent work in.
func WithWorkspace(ws *workspace.Workspace) Option { return func(s *Server) { s.workspace = ws } }

// WithWrite lets clients change things. Without it only read-only tools are offered, and the agent is read-only too.
func WithWrite() Option { return func(s *Server) { s.write = true } }

// WithGuardrails adds guardrails, which hold for the agent of [WithAgent] too.
func WithGuardrails(guardrails ...guard.Guardrail) Option {
	return func(s *Server) { s.guardrails = append(s.guardrails, guardrails...) }
}

// WithHooks adds hooks around the clients' tool calls. One that is also a guardrail is added as that too.
// The agent of [WithAgent] has only its own hooks.
func WithHooks(hooks ...hook.Hook) Option {
	return func(s *Server) {
		s.hooks = append(s.hooks, hooks...)
		s.guardrails = append(s.guardrails, hook.Guardrails(hooks...)...)
	}
}

// WithSecrets keeps what the masker knows out of all that clients get.
func WithSecrets(secrets *redact.Masker) Option { return func(s *Server) { s.secrets = secrets } }

// WithPrompts adds prompts.
func WithPrompts(prompts ...Prompt) Option {
	return func(s *Server) { s.prompts = append(s.prompts, prompts...) }
}

// WithVersion sets the version that the server reports of itself.
func WithVersion(version string) Option { return func(s *Server) { s.version = version } }

// WithErrorLog has report told why a run failed or a token was refused, of which a client learns only the kind.
func WithErrorLog(report func(error)) Option { return func(s *Server) { s.report = report } }

// New returns a server of those tools that are read-only, or with [WithWrite] of all, but never of run_command or ask_user.
func New(tools []tool.Tool, options ...Option) (*Server, error) {
	s := &Server{report: func(error) {}, connections: map[*mcp.ServerSession]*connection{}}
	for _, option := range options {
		option(s)
	}
	if err := s.validate(tools); err != nil {
		return nil, err
	}
	s.guardrails = append(s.guardrails, guard.Func(noCommands))
	if !s.write {
		s.guardrails = append(s.guardrails, guard.ReadOnly())
	}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "architect", Version: cmp.Or(s.version, "dev")}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}}, // the lists never change
	})

	ctx := s.rules(agent.NewSession().Context(context.Background()))
	for _, t := range tools {
		spec := t.Spec()
		if spec.Name == "run_command" || spec.Name == "ask_user" || !spec.ReadOnly && !s.write || spec.Offered != nil && !spec.Offered(ctx) {
			continue
		}
		if err := s.offer(spec, s.serve(t)); err != nil {
			return nil, err
		}
	}
	for _, p := range s.prompts {
		s.offerPrompt(p)
	}
	if s.asker != nil {
		return s, s.offer(s.asker.spec(s.write), s.ask)
	}
	return s, nil
}

func (s *Server) validate(tools []tool.Tool) error {
	faults := []error{tool.Validate(tools...)}
	if s.asker != nil && slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == askName }) {
		faults = append(faults, errors.New("two tools are named "+askName))
	}
	return errors.Join(append(faults, guard.Validate(s.guardrails...))...)
}

func (s *Server) offer(spec tool.Spec, handle mcp.ToolHandler) error {
	source, err := spec.Schema.MarshalJSON()
	var schema map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(source, &schema)
	}
	if err != nil || schema == nil {
		return fmt.Errorf("tool %s: its schema must be a JSON object", spec.Name)
	}
	schema["type"] = json.RawMessage(`"object"`) // arguments always are one, and the protocol wants that said
	s.mcp.AddTool(&mcp.Tool{
		Name: spec.Name, Description: spec.Description, InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: spec.ReadOnly},
	}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(callerOf(ctx, request).waiting, cancel)()
		return handle(s.rules(ctx), request)
	})
	return nil
}

func (s *Server) offerPrompt(p Prompt) {
	task := &mcp.PromptArgument{Name: "task", Description: "What to apply it to"}
	s.mcp.AddPrompt(&mcp.Prompt{Name: p.Name, Description: p.Description, Arguments: []*mcp.PromptArgument{task}},
		func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text := strings.TrimSpace(s.secrets.Mask(p.Text) + "\n\n" + request.Params.Arguments[task.Name])
			return &mcp.GetPromptResult{Description: p.Description, Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, nil
		})
}

// rules puts in ctx what holds for all that is done for a client.
func (s *Server) rules(ctx context.Context) context.Context {
	if s.workspace != nil {
		ctx = workspace.With(ctx, s.workspace)
	}
	return guard.WithApprover(guard.With(redact.With(ctx, s.secrets), s.guardrails...), func(_ context.Context, _ guard.Action, why guard.Verdict) error {
		return fmt.Errorf("it needs approval (%s), and a server has nobody to ask", why)
	})
}

// noCommands holds whatever the tool is named, and for the agent too.
func noCommands(_ context.Context, action guard.Action) guard.Verdict {
	if action.Effect.Command != nil {
		return guard.Verdict{Rule: "mcp", Reason: "this server runs no commands"}
	}
	return guard.Verdict{Decision: guard.Allow}
}
