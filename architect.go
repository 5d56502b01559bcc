package architect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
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
	s := &settings{retries: 2, resultTokens: 8000, tree: repomap.Prompt(), skills: skill.New(), loops: []agent.Middleware{compact.DetectLoops()}}
	s.retryOptions = []provider.RetryOption{provider.WithPatience(time.Minute)}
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
		s.hooks = append(s.hooks, s.skills)
	}
	if s.retries > 0 {
		p = provider.Retry(p, s.retries, s.retryOptions...)
	}
	profile := s.role()
	if s.unattended && s.approver == nil {
		s.approver = refuse
	}
	tools, err := s.toolsFor(profile)
	if err != nil {
		return nil, err
	}
	a := &assembled{
		needsWorkspace: s.usesWorkspace, dryRun: s.dryRun, deletes: s.autonomous, unattended: s.unattended, store: s.store, approver: s.approver, secrets: s.secrets,
		hooks: s.hooks, guardrails: s.guardrailsFor(profile),
	}
	a.waits = slices.ContainsFunc(a.guardrails, asksOften)
	if err := cmp.Or(tool.Validate(tools...), hook.Validate(a.hooks...), guard.Validate(a.guardrails...)); err != nil {
		return nil, err
	}
	if s.dryRun && !s.usesWorkspace {
		return nil, errors.New("WithDryRun needs WithWorkspace")
	}
	if s.autonomous && !s.usesWorkspace {
		return nil, errors.New("WithAutonomy needs WithWorkspace")
	}
	a.workspace = s.opened
	if s.dir != nil {
		if a.workspace, err = workspace.Open(*s.dir, s.workspaceOptions...); err != nil {
			return nil, err
		}
	}

	step := agent.Step(p, slices.Concat([]agent.StepOption{agent.WithPrompt(s.prompt(profile, tools)...), agent.WithTools(tools...)}, s.stepOptions)...)
	chain := agent.Chain(step, slices.Concat(
		s.budget,
		s.aroundRun,
		[]agent.Middleware{compact.Truncate(s.resultTokens), agent.Loop(profile.MaxSteps)},
		s.aroundStep,
		s.loops,
		[]agent.Middleware{compact.Summarize(p, s.compaction...)},
	)...)
	if s.profile != nil {
		s.name = cmp.Or(s.name, s.profile.Name)
	}
	a.chain = agent.Named(s.name, chain)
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
	if s.approver == nil || slices.ContainsFunc(s.guardrails, func(g Guardrail) bool { _, ok := unwrap.As[guard.Mode](g); return ok }) {
		profile.Mode = ""
	}
	if !s.usesWorkspace {
		profile.Prompt = ""
	}
	if s.profile != nil {
		profile = *s.profile
	}
	if s.autonomous {
		profile = profile.InMode(guard.Autonomous)
	}
	if profile.MaxSteps == 0 {
		profile.MaxSteps = usualSteps
	}
	if s.maxSteps != nil {
		profile.MaxSteps = *s.maxSteps
	}
	return profile
}

func (s *settings) guardrailsFor(profile agent.Profile) []Guardrail {
	guardrails := slices.Clone(s.guardrails)
	if profile.ReadOnly {
		guardrails = append(guardrails, guard.ReadOnly())
	}
	if profile.Mode != "" {
		guardrails = append(guardrails, profile.Mode)
	}
	return append(guardrails, hook.Guardrails(s.hooks...)...) // a command hook is one, to protect its script
}

// asksOften reports whether a guardrail is a mode in which ordinary work needs approval.
func asksOften(g Guardrail) bool {
	mode, _ := unwrap.As[guard.Mode](g)
	return mode == guard.ConfirmAll || mode == guard.ConfirmSensitive
}

func (s *settings) prompt(profile agent.Profile, tools []Tool) (sections []agent.Prompt) {
	if s.skills != nil {
		sections = append(sections, s.skills.Instructions)
	} else if s.usesWorkspace {
		sections = append(sections, skill.Instructions)
	}
	sections = append(append(sections, fixed(withoutAdviceOn(profile.Prompt, s.without))), s.sections...)
	if s.skills != nil && slices.ContainsFunc(tools, func(t Tool) bool { return t.Spec().Name == "load_skill" }) {
		sections = append(sections, s.skills.Prompt)
	}
	if briefers := briefersAmong(tools); s.usesWorkspace || len(briefers) > 0 {
		return append(sections, surroundings(briefers, profile.ReadOnly, s.tree))
	}
	if s.tree != nil {
		sections = append(sections, s.tree)
	}
	return sections
}

func fixed(text string) agent.Prompt {
	return func(context.Context) (string, error) { return text, nil }
}

// assembled is a chain, and what each of its runs finds in the context.
type assembled struct {
	chain          Agent
	workspace      *workspace.Workspace
	needsWorkspace bool
	dryRun         bool
	unattended     bool
	deletes        bool
	waits          bool // its mode asks, so a call may wait for a person
	guardrails     []Guardrail
	hooks          []Hook
	approver       guard.Approver
	store          agent.Store
	secrets        []*redact.Masker
}

// Unwrap lets package agent find the name.
func (a *assembled) Unwrap() Agent { return a.chain }

// Secrets lets package runs mask a message that it stores before a run.
func (a *assembled) Secrets() *redact.Masker {
	ctx := context.Background()
	for _, secrets := range a.secrets {
		ctx = redact.With(ctx, secrets)
	}
	return redact.From(ctx)
}

func (a *assembled) Run(ctx context.Context, session *Session) error {
	if a.needsWorkspace {
		if err := a.checkFolder(ctx, session); err != nil {
			return err
		}
		if a.workspace != nil {
			ctx = context.WithValue(ctx, ownFolderKey{}, a.workspace.Location())
		}
		ws := cmp.Or(workspace.From(ctx), a.workspace)
		if ws == nil {
			return errors.New("this agent has no workspace of its own: give the run one with workspace.With")
		}
		if a.dryRun {
			ws = ws.DryRun()
		}
		view, err := (*work.Space)(ws).With(ctx, work.Settings{AllowDelete: a.deletes})
		if err != nil {
			return err
		}
		ctx = work.With(ctx, view)
	}
	if a.unattended {
		ctx = runinfo.WithUnattended(ctx)
	}
	ctx = redact.With(ctx, nil) // where a provider adds its key
	for _, secrets := range a.secrets {
		ctx = redact.With(ctx, secrets)
	}
	if a.approver != nil {
		ctx = guard.WithApprover(ctx, a.approver)
	}
	if (a.waits || guard.ApproverFrom(ctx) != nil) && !runinfo.Unattended(ctx) {
		ctx = runinfo.WithMayWait(ctx)
	}
	if a.store != nil {
		ctx = agent.ContextWithStore(ctx, a.store)
	}
	return a.chain.Run(hook.With(guard.With(ctx, a.guardrails...), a.hooks...), session)
}

// ownFolderKey holds the folder that the nearest agent was made with, which workspace.With may have replaced for this run.
type ownFolderKey struct{}

// checkFolder refuses to run a sub-agent in its parent's folder when it was made for a different one.
func (a *assembled) checkFolder(ctx context.Context, session *Session) error {
	given, parent := workspace.From(ctx), agent.Current(ctx)
	if parent == session && session != nil {
		parent = session.Parent()
	}
	if a.workspace == nil || given == nil || parent == nil || parent.Workspace() != given.Location() {
		return nil
	}
	if own := a.workspace.Location(); own == given.Location() || own == ctx.Value(ownFolderKey{}) {
		return nil
	}
	err := fmt.Errorf("%w: this sub-agent was made for %s, but a sub-agent works in its parent's folder, %s. Make it with WithWorkspacePerRun",
		agent.ErrWorkspace, a.workspace.Location(), given.Location())
	hook.Warn(ctx, "%v", err)
	return err
}
