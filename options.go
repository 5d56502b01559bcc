package architect

import (
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/workspace"
)

// An Option configures [New]. Options that take a list add to what earlier ones gave.
type Option func(*settings)

type settings struct {
	usesWorkspace          bool
	dir                    *string
	opened                 *workspace.Workspace
	workspaceOptions       []workspace.Option
	dryRun                 bool
	autonomous, unattended bool
	tree                   agent.Prompt
	skills                 *skill.Library

	name        string
	profile     *agent.Profile
	maxSteps    *int
	sections    []agent.Prompt
	tools       []Tool
	without     []string
	stepOptions []agent.StepOption

	guardrails []Guardrail
	hooks      []Hook
	approver   guard.Approver
	store      agent.Store
	secrets    []*redact.Masker

	retries, resultTokens                int
	retryOptions                         []provider.RetryOption
	compaction                           []compact.Option
	budget, aroundRun, aroundStep, loops []agent.Middleware
}

// WithWorkspace lets the agent work in a folder. It gets the file and search tools, the project tree,
// and the project's instructions and skills. [workspace.With] gives a single run another folder.
//
// The folder stays open until the agent is collected. To close it, or to undo, use [WithOpenWorkspace].
func WithWorkspace(dir string, options ...workspace.Option) Option {
	return func(s *settings) { s.usesWorkspace, s.dir, s.workspaceOptions, s.opened = true, &dir, options, nil }
}

// WithOpenWorkspace is [WithWorkspace] for a workspace that you have opened, and will close.
func WithOpenWorkspace(ws *workspace.Workspace) Option {
	return func(s *settings) { s.usesWorkspace, s.dir, s.opened = true, nil, ws }
}

// WithWorkspacePerRun is [WithWorkspace] with no folder of the agent's own: a run fails unless [workspace.With]
// gave it one. A service that serves many checkouts so cannot fall back on the wrong one.
func WithWorkspacePerRun() Option {
	return func(s *settings) { s.usesWorkspace, s.dir, s.opened = true, nil, nil }
}

// WithDryRun has the agent work on an overlay. Nothing is written, no command runs, nothing asks,
// and [agent.Session.Diff] gives the result as a patch.
func WithDryRun() Option { return func(s *settings) { s.dryRun = true } }

// WithAutonomy lets the agent work alone in its workspace. It sets the mode [guard.Autonomous] whatever the profile
// says, allows deletion, and adds shell as a tool. A run fails at once if that shell has no sandbox.
//
//	sh, err := shell.New(shell.Config{})
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithAutonomy(sh))
//
// A call that still needs approval, such as git push, pauses the run unless there is an approver or [WithUnattended].
func WithAutonomy(shell Tool) Option {
	return func(s *settings) { s.autonomous, s.tools = true, append(s.tools, shell) }
}

// WithUnattended says that no person is there, and tells the model so. Unless there is an approver, a call that needs
// approval is then refused, and the run goes on.
func WithUnattended() Option { return func(s *settings) { s.unattended = true } }

// WithProjectTree replaces the project tree, as with one from repomap.Prompt that has options. Nil leaves it out.
func WithProjectTree(tree agent.Prompt) Option { return func(s *settings) { s.tree = tree } }

// WithSkills replaces the workspace's skill library, as with one that has a home folder. Nil leaves out skills and
// nested instructions.
func WithSkills(library *skill.Library) Option { return func(s *settings) { s.skills = library } }

// WithMemory gives the agent notes that last from one session to the next, and the tools to keep them. Nil is none.
func WithMemory(m *memory.Memory) Option {
	return func(s *settings) {
		if m != nil {
			s.tools, s.hooks, s.sections = append(s.tools, m.Tools()...), append(s.hooks, m), append(s.sections, m.Prompt)
		}
	}
}

// WithName names the agent, for its events and for an [agent.Team]. The default is the name of its profile, if it is given one.
func WithName(name string) Option { return func(s *settings) { s.name = name } }

// WithProfile gives the agent a role, such as [agent.Review]. The default is [agent.Build], except that it
// asks only if there is an approver.
func WithProfile(profile agent.Profile) Option { return func(s *settings) { s.profile = &profile } }

// WithSystem adds text to the system prompt, after the profile's.
func WithSystem(text string) Option { return WithPrompt(fixed(text)) }

// WithPrompt adds sections to the system prompt that are made anew for each run.
func WithPrompt(sections ...agent.Prompt) Option {
	return func(s *settings) { s.sections = append(s.sections, sections...) }
}

// WithTools adds tools. One with the name of a built-in tool, such as read_file or give_up, takes its place.
func WithTools(tools ...Tool) Option {
	return func(s *settings) { s.tools = append(s.tools, tools...) }
}

// WithoutTools leaves out the tools with these names, such as give_up or delete_file.
func WithoutTools(names ...string) Option {
	return func(s *settings) { s.without = append(s.without, names...) }
}

// WithGuardrails adds guardrails. A confirm mode, such as [guard.ConfirmSensitive], is one.
func WithGuardrails(guardrails ...Guardrail) Option {
	return func(s *settings) { s.guardrails = append(s.guardrails, guardrails...) }
}

// WithHooks adds hooks. One that is also a [Guardrail] is added as that too.
func WithHooks(hooks ...Hook) Option {
	return func(s *settings) { s.hooks = append(s.hooks, hooks...) }
}

// WithApprover sets who is asked when a call needs approval. Without one, the run returns an [*agent.Pause].
// Unless a profile or a guardrail gives a mode, it also sets [guard.ConfirmSensitive], so that every change asks.
func WithApprover(approver guard.Approver) Option {
	return func(s *settings) { s.approver = approver }
}

// WithSecrets keeps what the masker knows out of model requests, tool results, events and saved sessions.
// The keys of the built-in providers are masked without this, from the first model call on.
func WithSecrets(secrets *redact.Masker) Option {
	return func(s *settings) { s.secrets = append(s.secrets, secrets) }
}

// WithStore saves each session as it goes, so that it can continue after a pause or a crash.
func WithStore(store agent.Store) Option { return func(s *settings) { s.store = store } }

// WithBudget keeps each session within usd dollars. See [cost.Budget].
func WithBudget(usd float64, options ...cost.Option) Option {
	return func(s *settings) { s.budget = []agent.Middleware{cost.Budget(usd, options...)} }
}

// WithMaxSteps limits the steps for one request, whatever the profile says. 0 is no limit.
func WithMaxSteps(steps int) Option { return func(s *settings) { s.maxSteps = &steps } }

// WithRetries sets how many times a model call that failed is tried again. The default is 2, and an overload or
// a rate limit is waited out for a minute: to keep that with a number of your own, pass [provider.WithPatience].
// It does not multiply the retries of a [provider.Retry] that the provider has already.
func WithRetries(retries int, options ...provider.RetryOption) Option {
	return func(s *settings) { s.retries, s.retryOptions = retries, options }
}

// WithCompaction tunes how the history is kept within the model's window. See [compact.Summarize].
func WithCompaction(options ...compact.Option) Option {
	return func(s *settings) { s.compaction = append(s.compaction, options...) }
}

// WithLoopDetection replaces [compact.DetectLoops] with step middleware of your own. Nil leaves it out.
func WithLoopDetection(detect agent.Middleware) Option {
	return func(s *settings) {
		s.loops = nil
		if detect != nil {
			s.loops = []agent.Middleware{detect}
		}
	}
}

// WithResultLimit sets the most tokens of a tool result that the model gets. The default is 8,000, and 0 is no limit.
func WithResultLimit(tokens int) Option { return func(s *settings) { s.resultTokens = tokens } }

// WithStepOptions passes options to [agent.Step], such as [agent.WithTemperature]. The profile does not filter tools given here.
func WithStepOptions(options ...agent.StepOption) Option {
	return func(s *settings) { s.stepOptions = append(s.stepOptions, options...) }
}

// WithMiddleware wraps the loop, inside the budget, the first listed outermost. The checks of package eval go here.
func WithMiddleware(middleware ...agent.Middleware) Option {
	return func(s *settings) { s.aroundRun = append(s.aroundRun, middleware...) }
}

// WithStepMiddleware wraps each step, inside the loop, the first listed outermost.
func WithStepMiddleware(middleware ...agent.Middleware) Option {
	return func(s *settings) { s.aroundStep = append(s.aroundStep, middleware...) }
}
