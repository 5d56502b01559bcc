package architect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

type (
	// An Agent advances a session. See [agent.Agent].
	Agent = agent.Agent
	// A Provider speaks to a model. See [provider.Provider].
	Provider = provider.Provider
	// A Tool is something that a model may ask for. See [tool.Tool].
	Tool = tool.Tool
	// A Guardrail decides which calls may run. See [guard.Guardrail].
	Guardrail = guard.Guardrail
	// A Hook hears of a run's events, and can step in. See [hook.Hook].
	Hook = hook.Hook
	// A Session is a conversation and all its state. See [agent.Session].
	Session = agent.Session
	// An Event is one thing that happened in a run. See [hook.Event].
	Event = hook.Event
)

// New assembles an agent on the model p. With no options it has retries, context compression, loop detection and
// a limit of 50 steps, and no tools. It reads no config file, prints nothing and stores nothing unless an option says so.
func New(p Provider, options ...Option) (Agent, error) {
	if p == nil {
		return nil, errors.New("architect.New needs a provider")
	}
	s := &settings{retries: 2, resultTokens: 8000, tree: repomap.Prompt(), skills: skill.New()}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}
	if err := s.checkForNil(); err != nil {
		return nil, err
	}
	if !s.usesWorkspace {
		s.tree, s.skills = nil, nil
	}
	if s.skills != nil {
		s.tools, s.hooks = append(s.tools, s.skills.Tool()), append(s.hooks, s.skills)
	}
	if s.retries > 0 {
		p = provider.Retry(p, s.retries, s.retryOptions...)
	}
	profile := s.role()
	tools := s.toolsFor(profile)
	a := &assembled{
		needsWorkspace: s.usesWorkspace, dryRun: s.dryRun, store: s.store, approver: s.approver,
		hooks: s.hooks, guardrails: s.guardrailsFor(profile),
	}
	if err := validate(tools, a); err != nil {
		return nil, err
	}
	if s.dryRun && !s.usesWorkspace {
		return nil, errors.New("WithDryRun needs WithWorkspace")
	}
	if s.dir != nil {
		var err error
		if a.workspace, err = workspace.Open(*s.dir, s.workspaceOptions...); err != nil {
			return nil, err
		}
	}

	step := agent.Step(p, slices.Concat([]agent.StepOption{agent.WithPrompt(s.prompt(profile, tools)...), agent.WithTools(tools...)}, s.stepOptions)...)
	a.chain = agent.Chain(step, slices.Concat(
		s.budget,
		s.aroundRun,
		[]agent.Middleware{compact.Truncate(s.resultTokens), agent.Loop(profile.MaxSteps)},
		s.aroundStep,
		[]agent.Middleware{compact.DetectLoops(), compact.Summarize(p, s.compaction...)},
	)...)
	return a, nil
}

func (s *settings) checkForNil() error {
	if slices.Contains(s.tools, nil) || slices.Contains(s.guardrails, nil) || slices.Contains(s.hooks, nil) ||
		slices.ContainsFunc(slices.Concat(s.aroundRun, s.aroundStep), func(m agent.Middleware) bool { return m == nil }) ||
		slices.ContainsFunc(s.sections, func(p agent.Prompt) bool { return p == nil }) {
		return errors.New("a tool, guardrail, hook, middleware or prompt is nil")
	}
	return nil
}

// role returns the profile, or without one a build agent that asks only if there is someone to ask.
func (s *settings) role() agent.Profile {
	profile := agent.Build()
	usualSteps := profile.MaxSteps
	if s.approver == nil || slices.ContainsFunc(s.guardrails, func(g Guardrail) bool { _, ok := g.(guard.Mode); return ok }) {
		profile.Mode = ""
	}
	if !s.usesWorkspace {
		profile.Prompt = ""
	}
	profile = *cmp.Or(s.profile, &profile)
	profile.MaxSteps = *cmp.Or(s.maxSteps, new(cmp.Or(profile.MaxSteps, usualSteps)))
	return profile
}

func (s *settings) toolsFor(profile agent.Profile) []Tool {
	var tools []Tool
	if s.usesWorkspace {
		tools = slices.Concat(files.Tools(), search.Tools())
	}
	return profile.Select(append(tools, s.tools...))
}

func (s *settings) guardrailsFor(profile agent.Profile) []Guardrail {
	guardrails := slices.Clone(s.guardrails)
	if profile.ReadOnly {
		guardrails = append(guardrails, guard.ReadOnly())
	}
	if profile.Mode != "" {
		guardrails = append(guardrails, profile.Mode)
	}
	for _, h := range s.hooks {
		if g, ok := h.(Guardrail); ok { // as a command hook is, to protect its script
			guardrails = append(guardrails, g)
		}
	}
	return guardrails
}

func (s *settings) prompt(profile agent.Profile, tools []Tool) (sections []agent.Prompt) {
	if s.usesWorkspace {
		sections = append(sections, skill.Instructions)
	}
	sections = append(append(sections, fixed(profile.Prompt)), s.sections...)
	if s.skills != nil && slices.ContainsFunc(tools, func(t Tool) bool { return t.Spec().Name == "load_skill" }) {
		sections = append(sections, s.skills.Prompt)
	}
	if s.tree != nil {
		sections = append(sections, s.tree)
	}
	return sections
}

func fixed(text string) agent.Prompt {
	return func(context.Context) (string, error) { return text, nil }
}

// validate finds now what would otherwise fail the first run.
func validate(tools []Tool, a *assembled) error {
	faults := []error{tool.Validate(tools...)}
	for _, g := range a.guardrails {
		if v, ok := g.(validator); ok {
			faults = append(faults, v.Validate())
		}
	}
	for _, h := range a.hooks {
		_, checked := h.(Guardrail)
		if v, ok := h.(validator); ok && !checked {
			faults = append(faults, v.Validate())
		}
	}
	return errors.Join(faults...)
}

type validator interface{ Validate() error }

// assembled is a chain, and what each of its runs finds in the context.
type assembled struct {
	chain          Agent
	workspace      *workspace.Workspace
	needsWorkspace bool
	dryRun         bool
	guardrails     []Guardrail
	hooks          []Hook
	approver       guard.Approver
	store          agent.Store
}

func (a *assembled) Run(ctx context.Context, session *Session) error {
	if a.needsWorkspace {
		ws := cmp.Or(workspace.From(ctx), a.workspace)
		if ws == nil {
			return errors.New("this agent has no workspace of its own: give the run one with workspace.With")
		}
		if a.dryRun {
			ws = ws.DryRun()
		}
		ctx = workspace.With(ctx, ws)
	}
	if a.approver != nil {
		ctx = guard.WithApprover(ctx, a.approver)
	}
	if a.store != nil {
		ctx = agent.ContextWithStore(ctx, a.store)
	}
	return a.chain.Run(hook.With(guard.With(ctx, a.guardrails...), a.hooks...), session)
}
