package setup

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Rig is what the configuration comes to: every front end gets its agent from one.
type Rig struct {
	*Models
	*Toolkit
	Model      provider.Provider
	Log        hook.Hook // nil if nothing is logged
	approver   guard.Approver
	unapproved agent.Middleware
	// Switched says that the user picked the model in a chat.
	Switched bool

	unattended bool
}

// A FrontEnd is how an agent reaches its user. Any field may be nil.
type FrontEnd struct {
	Log        hook.Hook
	HTTPClient *http.Client // for model calls
	AskUser    func(context.Context, interact.Question) (string, error)
	ShowTodos  func(context.Context, []interact.Todo)
}

// Rig connects to what the configuration names.
func (e *Env) Rig(ctx context.Context, front FrontEnd) (*Rig, error) {
	if err := e.Config.CheckRunnable(); err != nil {
		return nil, usageError{err}
	}
	r := &Rig{Log: front.Log, unattended: front.AskUser == nil}
	var err error
	if r.Models, err = e.Models(); err != nil {
		return nil, err
	}
	r.client = front.HTTPClient
	if r.Toolkit, err = e.Toolkit(); err != nil {
		return nil, err
	}
	if r.Model, err = r.Main(); err != nil {
		return nil, err
	}
	return r, r.Connect(ctx, front)
}

// Profile returns the chosen agent, with the flags' changes.
func (e *Env) Profile() agent.Profile {
	profile, _ := e.Config.Profile("run.agent", e.Config.Run.Agent) // checked when the configuration was loaded
	profile.Mode = cmp.Or(e.Config.Run.Mode, profile.Mode)
	profile.MaxSteps = *cmp.Or(e.Config.Run.MaxSteps, &profile.MaxSteps)
	return profile
}

// Agent assembles the top agent, with all the checks and limits that its sub-agents then work under too.
func (r *Rig) Agent(profile agent.Profile, extra ...architect.Option) (architect.Agent, error) {
	cfg := r.Config
	checks, err := r.checks(profile)
	if err != nil {
		return nil, err
	}
	if r.approver != nil {
		checks, extra = slices.Insert(checks, 0, r.unapproved), append(extra, architect.WithApprover(r.approver))
	}
	options := []architect.Option{
		architect.WithSecrets(r.Secrets), architect.WithGuardrails(r.Guardrails...), architect.WithHooks(r.Hooks...), architect.WithMiddleware(checks...),
		architect.WithBudget(cfg.Costs.BudgetUSD, cost.WithPrices(r.Prices), cost.WithWarning(cfg.Costs.WarnAtUSD)),
	}
	if r.Log != nil {
		options = append(options, architect.WithHooks(r.Log))
	}
	top, err := r.assemble(profile, append(options, extra...))
	if err != nil {
		return nil, err
	}
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		ctx, cancel := r.WithMaxTime(ctx)
		defer cancel()
		return top.Run(workspace.With(ctx, r.WS), s)
	}), r.CheckPriced()
}

// WithMaxTime limits ctx to --max-time.
func (e *Env) WithMaxTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := e.Config.Run.MaxTime.Duration(); limit > 0 {
		return context.WithTimeoutCause(ctx, limit, ErrMaxTime)
	}
	return ctx, func() {}
}

// modelFor returns the agent's own model if the file gives it one. One that is named for this run beats the file's.
func (r *Rig) modelFor(name string) (provider.Provider, error) {
	cfg := r.Config
	own := cfg.Agents[name].Endpoint
	if own.Model == "" || name == cfg.Run.Agent && (r.Switched || cfg.Rank("llm.model") > config.FromFile) {
		return r.Model, nil
	}
	return r.other("agents."+name+".model", own, true)
}

// assemble makes one agent, and its sub-agents.
func (r *Rig) assemble(profile agent.Profile, extra []architect.Option) (architect.Agent, error) {
	cfg := r.Config
	model, err := r.modelFor(profile.Name)
	if err != nil {
		return nil, err
	}
	options := []architect.Option{
		architect.WithWorkspacePerRun(), architect.WithProfile(profile), architect.WithMaxSteps(profile.MaxSteps), architect.WithTools(r.tools...),
		architect.WithTools(r.remoteSet()...),
		architect.WithSkills(r.Skills), architect.WithProjectTree(r.projectTree()),
		architect.WithRetries(0), // each model has its own
		architect.WithResultLimit(cfg.Context.MaxToolResultTokens), architect.WithCompaction(r.compaction()...),
		architect.WithStepOptions(r.stepOptions()...),
	}
	for _, name := range cfg.Agents[profile.Name].Subagents {
		role, _ := cfg.Profile("subagents", name) // checked when the configuration was loaded
		if cfg.Agents[name].ConfirmMode == "" || cfg.Run.Mode != "" {
			role.Mode = "" // its parent's mode holds anyway
		}
		sub, err := r.assemble(role, nil)
		if err != nil {
			return nil, err
		}
		options = append(options, architect.WithTools(agent.AsTool(name, "Hand a task to the "+name+" agent. "+role.Description, sub)))
	}
	if r.unattended {
		options = append(options, architect.WithUnattended())
	}
	if r.Memory != nil {
		options = append(options, architect.WithMemory(r.Memory))
	}
	assembled, err := architect.New(model, append(options, extra...)...)
	if err != nil {
		return nil, usageError{err}
	}
	return assembled, nil
}

func (r *Rig) projectTree() agent.Prompt {
	cfg := r.Config
	if !cfg.Indexer.Enabled {
		return nil
	}
	options := []repomap.Option{
		repomap.WithMaxFileSize(int64(cfg.Indexer.MaxFileSize)),
		repomap.WithExcludeDirs(cfg.Indexer.ExcludeDirs...), repomap.WithExcludePatterns(cfg.Indexer.ExcludePatterns...),
	}
	if cfg.Indexer.UseCache {
		options = append(options, repomap.WithCache(filepath.Join(cfg.Home, "index")))
	}
	return repomap.Prompt(options...)
}

func (r *Rig) compaction() []compact.Option {
	c := r.Config.Context
	options := []compact.Option{compact.WithKeep(c.KeepRecentSteps)}
	if !c.AutoCompact {
		return append(options, compact.WithLimit(0))
	}
	if c.MaxContextTokens != nil {
		options = append(options, compact.WithLimit(*c.MaxContextTokens))
	}
	return append(options, compact.WithEvery(c.SummarizeAfterSteps))
}

func (r *Rig) stepOptions() []agent.StepOption {
	cfg := r.Config
	options := []agent.StepOption{agent.WithMaxTokens(cfg.LLM.MaxTokens)}
	if cfg.LLM.Temperature != nil {
		options = append(options, agent.WithTemperature(*cfg.LLM.Temperature))
	}
	if !cfg.Context.ParallelTools {
		options = append(options, agent.WithParallel(1))
	}
	return options
}

// ApproveWith sets who approves the calls of agents made from now on, and the middleware that fails a run which missed an approval.
func (r *Rig) ApproveWith(approver guard.Approver, unapproved agent.Middleware) {
	r.approver, r.unapproved = approver, unapproved
}

// UseModel goes on with another model, unless rebuild, which makes the agent again, fails with it.
func (r *Rig) UseModel(name string, rebuild func() error) error {
	previous, used, switched := r.Model, slices.Clone(r.Used), r.Switched
	model, err := r.other("/model", config.Endpoint{Model: name}, true)
	if err != nil {
		return err
	}
	r.Model, r.Switched = model, true
	if err = rebuild(); err != nil {
		r.Model, r.Used, r.Switched = previous, used, switched
	}
	return err
}

// Compact summarises all but the last step of a session now.
func (r *Rig) Compact(ctx context.Context, session *agent.Session) error {
	summarise := agent.Func(func(ctx context.Context, s *agent.Session) error {
		return compact.Now(ctx, r.Model, s, append(r.compaction(), compact.WithKeep(1))...)
	})
	ctx = hook.With(redact.With(workspace.With(ctx, r.WS), r.Secrets), r.Hooks...)
	if r.Config.Sessions.Save {
		ctx = agent.ContextWithStore(ctx, r.Sessions())
	}
	return agent.Chain(summarise, cost.Budget(r.Config.Costs.BudgetUSD, cost.WithPrices(r.Prices))).Run(ctx, session)
}
