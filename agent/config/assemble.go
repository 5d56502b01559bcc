package config

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/claudefile"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A builder assembles an agent and its sub-agents.
type builder struct {
	*models
	kit   *toolkit
	front FrontEnd
	model provider.Provider
	// switched says that the user has picked the model since the configuration was loaded.
	switched bool
}

// top assembles the chosen agent, with all the checks and limits that its sub-agents then work under too.
func (b *builder) top() (architect.Agent, error) {
	profile := b.Profile()
	guardrails, hooks, err := b.Rules()
	if err != nil {
		return nil, err
	}
	checks, err := b.checks(profile)
	if err != nil {
		return nil, err
	}
	if sendBack := claudefile.SendBack(b.claudeHooks()); sendBack != nil {
		checks = append(checks, sendBack)
	}
	b.warnOfLoose(profile.Name)
	var options []architect.Option
	if b.front.Approvals != nil {
		approver, outermost := b.front.Approvals(profile.Mode)
		options = append(options, architect.WithApprover(b.Approver(profile.Mode, approver)))
		if outermost != nil {
			checks = slices.Insert(checks, 0, outermost)
		}
	}
	options = append(options,
		architect.WithSecrets(b.sources.Secrets), architect.WithGuardrails(guardrails...), architect.WithHooks(hooks...), architect.WithMiddleware(checks...),
		architect.WithBudget(b.Costs.BudgetUSD, cost.WithPrices(b.prices), cost.WithWarning(b.Costs.WarnAtUSD)),
	)
	if b.Sessions.Save {
		options = append(options, architect.WithStore(b.Store()))
	}
	assembled, err := b.assemble(profile, append(options, b.front.Options...))
	if err != nil {
		return nil, err
	}
	return assembled, b.checkPriced()
}

// modelFor returns the agent's own model if the file gives it one. One that is named for this run beats the file's.
func (b *builder) modelFor(name string) (provider.Provider, error) {
	if !b.hasOwnModel(name) {
		return b.model, nil
	}
	return b.other("agents."+name+".model", b.Agents[name].Endpoint, true)
}

func (b *builder) hasOwnModel(name string) bool {
	overridden := name == b.Run.Agent && (b.switched || b.Rank("llm.model") > FromFile)
	return b.Agents[name].Model != "" && !overridden
}

// assemble makes one agent, and its sub-agents.
func (b *builder) assemble(profile agent.Profile, extra []architect.Option) (architect.Agent, error) {
	c := b.Config
	model, err := b.modelFor(profile.Name)
	if err == nil && profile.Name == c.Run.Agent {
		model, err = b.escalating(model)
	}
	if err != nil {
		return nil, err
	}
	options := []architect.Option{
		architect.WithWorkspacePerRun(), architect.WithProfile(profile), architect.WithMaxSteps(profile.MaxSteps), architect.WithTools(b.kit.tools...),
		architect.WithTools(b.kit.remote...),
		architect.WithSkills(b.kit.skills), architect.WithProjectTree(c.projectTree()),
		architect.WithRetries(0), // each model has its own
		architect.WithResultLimit(c.Context.MaxToolResultTokens), architect.WithCompaction(c.compaction(b.prices)...),
		architect.WithStepOptions(c.stepOptions()...),
	}
	for _, name := range c.Subagents(profile.Name) {
		if slices.Contains(toolNames(b.kit.tools), name) && c.Agents[profile.Name].Subagents == nil { // a plugin has the name
			continue
		}
		role, _ := c.profileNamed("subagents", name) // checked when the configuration was loaded
		if c.Agents[name].ConfirmMode == "" || c.Run.Mode != "" {
			role.Mode = "" // its parent's mode holds anyway
		}
		sub, err := b.assemble(role, nil)
		if err != nil {
			return nil, err
		}
		description, marks := "Hand a task to the "+name+" agent. "+role.Description, []tool.Option(nil)
		if role.ReadOnly {
			description, marks = strings.TrimSuffix(description, ".")+". Several calls run at once.", append(marks, tool.ReadOnly())
		}
		options = append(options, architect.WithTools(agent.AsTool(name, description, sub, marks...)))
	}
	if b.front.Unattended {
		options = append(options, architect.WithUnattended())
	}
	if b.kit.memory != nil {
		options = append(options, architect.WithMemory(b.kit.memory))
	}
	assembled, err := architect.New(model, append(options, extra...)...)
	if err != nil {
		return nil, invalid{err}
	}
	return assembled, nil
}

func (c *Config) projectTree() agent.Prompt {
	if !c.Indexer.Enabled {
		return nil
	}
	options := []repomap.Option{
		repomap.WithMaxFileSize(int64(c.Indexer.MaxFileSize)),
		repomap.WithExcludeDirs(c.Indexer.ExcludeDirs...), repomap.WithExcludePatterns(c.Indexer.ExcludePatterns...),
	}
	if c.Indexer.UseCache {
		options = append(options, repomap.WithCache(filepath.Join(c.Home, "index")))
	}
	return repomap.Prompt(options...)
}

// usualKeep is the default of context.keep_recent_steps, which package compact has too.
const usualKeep = 10

func (c *Config) compaction(prices cost.Prices) []compact.Option {
	settings := c.Context
	options := []compact.Option{compact.WithPrices(prices), compact.WithEarly(settings.CompactEarly)}
	if settings.KeepRecentSteps != usualKeep {
		options = append(options, compact.WithKeep(settings.KeepRecentSteps))
	}
	if !settings.AutoCompact {
		return append(options, compact.WithLimit(0))
	}
	if settings.MaxContextTokens != nil {
		options = append(options, compact.WithLimit(*settings.MaxContextTokens))
	}
	return append(options, compact.WithEvery(settings.SummarizeAfterSteps))
}

func (c *Config) stepOptions() []agent.StepOption {
	options := []agent.StepOption{agent.WithMaxTokens(c.LLM.MaxTokens)}
	if c.LLM.Temperature != nil {
		options = append(options, agent.WithTemperature(*c.LLM.Temperature))
	}
	if lifetime, err := time.ParseDuration(c.LLM.CacheLifetime); err == nil { // it is not auto
		options = append(options, agent.WithCacheLifetime(lifetime))
	}
	if !c.Context.ParallelTools {
		options = append(options, agent.WithParallel(1))
	}
	return options
}
