package config

import (
	"context"
	"net/http"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// An Agent is the one that a configuration describes. It never changes, and serves many sessions at once.
type Agent struct {
	// Config is what it was made from.
	Config *Config
	// Workspace is where it works, unless a run's context has another. The project's files are read from this one only.
	Workspace *workspace.Workspace
	// Model is its main model, with the retries and fallbacks. Prices are those of costs.prices_file.
	Model  provider.Provider
	Prices cost.Prices

	front     FrontEnd
	switched  string // the model of the latest Switch that named one
	assembled architect.Agent
}

// A FrontEnd is how an agent reaches its user. With the zero value, a call that needs approval pauses the run.
type FrontEnd struct {
	// Approvals returns who approves calls in a mode. It may add middleware to go around all the checks.
	Approvals func(guard.Mode) (guard.Approver, agent.Middleware)
	// Unattended is as in architect.WithUnattended.
	Unattended bool
	// AskUser and ShowTodos are as in package interact.
	AskUser   func(context.Context, interact.Question) (string, error)
	ShowTodos func(context.Context, []interact.Todo)
	// ShowPort, if set, makes the ports of jobs appear on this machine's 127.0.0.1, and is told of each. Set it only
	// where one person runs the agent on their own machine.
	ShowPort func(shell.Port)
	// HTTPClient makes the model calls.
	HTTPClient *http.Client
	// Options are added to those of the configuration, for the top agent.
	Options []architect.Option
}

type askUser = func(context.Context, interact.Question) (string, error)

// Open loads a configuration and makes its agent. Close the agent when you are done.
func Open(ctx context.Context, sources Sources, options ...architect.Option) (*Agent, error) {
	c, err := Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	c.WarnOfLeftOut()
	a, err := c.Open(ctx, FrontEnd{Options: options})
	if err != nil {
		c.Close()
	}
	return a, err
}

// Open makes the configured agent. It starts the MCP servers, and calls no model.
func (c *Config) Open(ctx context.Context, front FrontEnd) (*Agent, error) {
	return c.open(ctx, front, "")
}

func (c *Config) open(ctx context.Context, front FrontEnd, switched string) (*Agent, error) {
	if err := c.checkRunnable(); err != nil {
		return nil, err
	}
	m, err := c.models()
	if err != nil {
		return nil, err
	}
	m.client = front.HTTPClient
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	b := &builder{models: m, front: front, switched: switched != ""}
	if b.switched {
		b.model, err = m.other("/model", Endpoint{Model: switched}, true)
	} else {
		b.model, err = m.main()
	}
	if err != nil {
		return nil, err
	}
	if b.kit, err = c.toolkit(ctx, front); err != nil {
		return nil, err
	}
	if err := c.checkFolders(ctx, ws); err != nil {
		return nil, err
	}
	assembled, err := b.top()
	if err != nil {
		return nil, err
	}
	return &Agent{Config: c, Workspace: ws, Model: b.model, Prices: m.prices, front: front, switched: switched, assembled: assembled}, nil
}

// Run implements [agent.Agent].
func (a *Agent) Run(ctx context.Context, session *agent.Session) error {
	ctx, cancel := a.Config.WithMaxTime(ctx)
	defer cancel()
	ctx, err := a.inWorkspace(ctx)
	if err != nil {
		return err
	}
	return a.assembled.Run(ctx, session)
}

func (a *Agent) inWorkspace(ctx context.Context) (context.Context, error) {
	given := workspace.From(ctx)
	if given == nil || given == a.Workspace {
		return workspace.With(ctx, a.Workspace), nil
	}
	view, err := a.Config.view(ctx, given)
	return workspace.With(ctx, view), err
}

// Unwrap returns the agent without the workspace and the time limit. Through it, others find its name and its secrets.
func (a *Agent) Unwrap() agent.Agent { return a.assembled }

// Close is [Config.Close], and so also ends the agents that [Agent.Switch] made from this one.
func (a *Agent) Close() { a.Config.Close() }

// WithMaxTime limits ctx to run.max_time, with [ErrMaxTime] as the cause. Each run of an [Agent] does this for itself.
func (c *Config) WithMaxTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := c.Run.MaxTime.Duration(); limit > 0 {
		return context.WithTimeoutCause(ctx, limit, ErrMaxTime)
	}
	return ctx, func() {}
}

// A Choice is what a user may change in the middle of a conversation.
type Choice struct {
	// Agent names one of [Config.Profiles]. An empty Mode is that agent's own.
	Agent string
	Mode  guard.Mode
	// Model takes the place of the configured one, unless it is empty.
	Model string
}

// Choice returns what the agent was made with.
func (a *Agent) Choice() Choice {
	return Choice{Agent: a.Config.Run.Agent, Mode: a.Config.Run.Mode, Model: a.switched}
}

// Switch returns a new agent for a choice, and leaves this one as it is. The two share the workspace, the MCP servers
// and the jobs.
func (a *Agent) Switch(ctx context.Context, choice Choice) (*Agent, error) {
	c := *a.Config
	if _, err := c.profileNamed("/agent", choice.Agent); err != nil {
		return nil, err
	}
	if err := choice.Mode.Validate(); choice.Mode != "" && err != nil {
		return nil, invalid{err}
	}
	c.Run.Agent, c.Run.Mode = choice.Agent, choice.Mode
	return c.open(ctx, a.front, choice.Model)
}

// Compact summarises all but the last step of a session now.
func (a *Agent) Compact(ctx context.Context, session *agent.Session) error {
	c := a.Config
	summarise := agent.Func(func(ctx context.Context, s *agent.Session) error {
		return compact.Now(ctx, a.Model, s, append(c.compaction(a.Prices), compact.WithKeep(1))...)
	})
	ctx, err := a.inWorkspace(ctx)
	if err != nil {
		return err
	}
	_, hooks, _ := c.Rules() // checked when the agent was made
	ctx = hook.With(redact.With(ctx, c.sources.Secrets), hooks...)
	if c.Sessions.Save {
		ctx = agent.ContextWithStore(ctx, c.Store())
	}
	return agent.Chain(summarise, cost.Budget(c.Costs.BudgetUSD, cost.WithPrices(a.Prices))).Run(ctx, session)
}
