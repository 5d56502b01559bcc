package main

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
)

type settings struct {
	model    architect.Provider
	project  string
	check    func(context.Context) error
	attempts int
	sessions store.Store
	budget   *cost.Pool // for all tasks together
}

// newAgent makes the one agent that serves every task. Each attempt works in a fork, so the project never changes.
func newAgent(s settings, more ...architect.Option) (architect.Agent, error) {
	bestOf := func(next agent.Agent) agent.Agent { return flow.BestOf(slices.Repeat([]agent.Agent{next}, s.attempts)) }
	return architect.New(s.model, append(more,
		architect.WithWorkspace(s.project),
		architect.WithStore(s.sessions),
		architect.WithHooks(s.budget),
		architect.WithTools(tool.Func("ask_reporter", "End the task with a question, if the issue is too unclear to work on.", askReporter)),
		architect.WithGuardrails(guard.Func(askBeforeBuildFiles)),
		architect.WithMiddleware(flow.Isolated, bestOf, eval.Gates(eval.Gate{Name: "check", Check: s.check})),
	)...)
}

type question struct {
	Question string `json:"question"`
}

func askReporter(ctx context.Context, in question) (string, error) {
	return "The question was sent.", agent.Finish(ctx, "Question for the reporter: "+in.Question)
}

// askBeforeBuildFiles wants a person to see each change to the dependencies or to CI. With no approver, that pauses the run.
func askBeforeBuildFiles(_ context.Context, action guard.Action) guard.Verdict {
	for _, name := range action.Effect.Writes() {
		if strings.HasPrefix(name, ".github/") || slices.Contains([]string{"go.mod", "package.json", "pyproject.toml"}, path.Base(name)) {
			return guard.Verdict{Decision: guard.Ask, Reason: name + " decides how the project is built"}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}
