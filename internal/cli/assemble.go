package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A rig is what the configuration comes to: every front end gets its agent from one.
type rig struct {
	*models
	*toolkit
	model provider.Provider
	log   hook.Hook  // nil if nothing is logged
	asker *approvals // nil in a server
	// switched says that the user picked the model in a chat.
	switched bool
}

// rig connects to what the configuration names. Person is who answers questions, or nil.
func (a *app) rig(ctx context.Context, person console) (*rig, error) {
	if err := a.cfg.CheckRunnable(); err != nil {
		return nil, usageError{err}
	}
	r := &rig{}
	var err error
	if r.models, err = a.models(); err != nil {
		return nil, err
	}
	if r.log, r.client, err = a.logging(); err != nil {
		return nil, err
	}
	if r.toolkit, err = a.toolkit(); err != nil {
		return nil, err
	}
	if r.model, err = r.main(); err != nil {
		return nil, err
	}
	return r, r.connect(ctx, person)
}

// workspace opens the configured folder for the rest of the command.
func (a *app) workspace() (*workspace.Workspace, error) {
	cfg := a.cfg
	options := []workspace.Option{workspace.WithPrivatePaths(a.privatePaths()...), workspace.WithReadOnlyPaths(a.readOnlyPaths()...)}
	if cfg.Workspace.AllowDelete {
		options = append(options, workspace.WithDelete())
	}
	if cfg.Checkpoints.Enabled {
		options = append(options, workspace.WithCheckpoints(a.checkpointsDir()))
	}
	ws, err := workspace.Open(cfg.Workspace.Root, options...)
	if err != nil {
		return nil, usageError{cfg.Fault("workspace.root", "%v", err)}
	}
	a.atExit(func() { _ = ws.Close() })
	if cfg.Run.DryRun {
		return ws.DryRun(), nil
	}
	return ws, nil
}

// privatePaths are what architect stores, which no tool or command may read.
func (a *app) privatePaths() []string {
	cfg := a.cfg
	return []string{cfg.Home, cfg.Sessions.Dir, cfg.Cache.Dir, cfg.Run.KeysFile, cfg.Run.ScheduleFile}
}

// readOnlyPaths are the files that configure or record a run, which that run may not change.
func (a *app) readOnlyPaths() []string {
	cfg := a.cfg
	paths := append([]string{cfg.File, cfg.Costs.PricesFile, cfg.Logging.File}, cfg.Plugins.Paths...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (a *app) checkpointsDir() string { return filepath.Join(a.cfg.Home, "checkpoints") }

func (a *app) sessions() store.Store { return store.Files(a.cfg.Sessions.Dir) }

// profile returns the chosen agent, with the flags' changes.
func (a *app) profile() agent.Profile {
	profile, _ := a.cfg.Profile("run.agent", a.cfg.Run.Agent) // checked when the configuration was loaded
	profile.Mode = cmp.Or(a.cfg.Run.Mode, profile.Mode)
	profile.MaxSteps = *cmp.Or(a.cfg.Run.MaxSteps, &profile.MaxSteps)
	return profile
}

// agent assembles the top agent, with all the checks and limits that its sub-agents then work under too.
func (r *rig) agent(profile agent.Profile, extra ...architect.Option) (architect.Agent, error) {
	cfg := r.cfg
	checks, err := r.checks(profile)
	if err != nil {
		return nil, err
	}
	if r.asker != nil {
		checks, extra = slices.Insert(checks, 0, r.asker.failIfMissed), append(extra, architect.WithApprover(r.asker.approve))
	}
	options := []architect.Option{
		architect.WithGuardrails(r.guardrails...), architect.WithHooks(r.hooks...), architect.WithMiddleware(checks...),
		architect.WithBudget(cfg.Costs.BudgetUSD, cost.WithPrices(r.prices), cost.WithWarning(cfg.Costs.WarnAtUSD)),
	}
	if r.log != nil {
		options = append(options, architect.WithHooks(r.log))
	}
	top, err := r.assemble(profile, append(options, extra...))
	if err != nil {
		return nil, err
	}
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		ctx, cancel := r.withMaxTime(ctx)
		defer cancel()
		return top.Run(workspace.With(ctx, r.ws), s)
	}), r.checkPriced()
}

func (a *app) withMaxTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := a.cfg.Run.MaxTime.Duration(); limit > 0 {
		return context.WithTimeoutCause(ctx, limit, errMaxTime)
	}
	return ctx, func() {}
}

// checkFolders finds, before a call is paid for, what would fail the first save or have every change refused.
func (r *rig) checkFolders(ctx context.Context) error {
	cfg := r.cfg
	if r.ws.Hidden(ctx, ".") {
		return usagef("the workspace %s is where architect keeps its own files, which no tool may touch: work in another folder", r.ws.Dir())
	}
	if cfg.Sessions.Save {
		if err := writable(cfg.Sessions.Dir); err != nil {
			return usagef("no session can be saved: %w. Set ARCHITECT_HOME to a folder that you can write, or pass --no-save", err)
		}
	}
	if cfg.Checkpoints.Enabled && !cfg.Run.DryRun && !r.profile().ReadOnly {
		if err := writable(r.checkpointsDir()); err != nil {
			return usagef("no checkpoint can be made: %w. Set ARCHITECT_HOME to a folder that you can write, or ARCHITECT_CHECKPOINTS to 0", err)
		}
	}
	return nil
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// modelFor returns the agent's own model if the file gives it one. One that is named for this run beats the file's.
func (r *rig) modelFor(name string) (provider.Provider, error) {
	cfg := r.cfg
	own := cfg.Agents[name].Endpoint
	if own.Model == "" || name == cfg.Run.Agent && (r.switched || cfg.Rank("llm.model") > config.FromFile) {
		return r.model, nil
	}
	return r.other("agents."+name+".model", own, true)
}

// assemble makes one agent, and its sub-agents.
func (r *rig) assemble(profile agent.Profile, extra []architect.Option) (architect.Agent, error) {
	cfg := r.cfg
	model, err := r.modelFor(profile.Name)
	if err != nil {
		return nil, err
	}
	options := []architect.Option{
		architect.WithWorkspacePerRun(), architect.WithProfile(profile), architect.WithMaxSteps(profile.MaxSteps), architect.WithTools(r.tools...),
		architect.WithSkills(r.skills), architect.WithProjectTree(r.projectTree()),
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
	if r.memory != nil {
		options = append(options, architect.WithMemory(r.memory))
	}
	assembled, err := architect.New(model, append(options, extra...)...)
	if err != nil {
		return nil, usageError{err}
	}
	return assembled, nil
}

func (r *rig) projectTree() agent.Prompt {
	cfg := r.cfg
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

func (r *rig) compaction() []compact.Option {
	c := r.cfg.Context
	options := []compact.Option{compact.WithKeep(c.KeepRecentSteps)}
	if !c.AutoCompact {
		return append(options, compact.WithLimit(0))
	}
	if c.MaxContextTokens != nil {
		options = append(options, compact.WithLimit(*c.MaxContextTokens))
	}
	return append(options, compact.WithEvery(c.SummarizeAfterSteps))
}

func (r *rig) stepOptions() []agent.StepOption {
	cfg := r.cfg
	options := []agent.StepOption{agent.WithMaxTokens(cfg.LLM.MaxTokens)}
	if cfg.LLM.Temperature != nil {
		options = append(options, agent.WithTemperature(*cfg.LLM.Temperature))
	}
	if !cfg.Context.ParallelTools {
		options = append(options, agent.WithParallel(1))
	}
	return options
}

// checks returns the judge and the gates. The gates are inside, so that no judge is paid to look at work that fails them.
func (r *rig) checks(profile agent.Profile) (checks []agent.Middleware, err error) {
	if e := r.cfg.Evaluation; e.Mode != "off" {
		judge, err := r.modelFor(profile.Name)
		if e.Model != "" {
			judge, err = r.other("evaluation.model", e.Endpoint, true)
		}
		if err != nil {
			return nil, err
		}
		options := []eval.JudgeOption{eval.WithThreshold(e.ConfidenceThreshold)}
		if e.Mode == "full" {
			options = append(options, eval.WithSendBacks(e.MaxRetries))
		}
		checks = append(checks, eval.Judge(judge, options...))
	}
	return append(checks, r.gates...), nil
}
