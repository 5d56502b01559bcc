package flow

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
)

// Until runs a in fresh rounds until its checks pass, at most that many. A round has none of the earlier rounds'
// steps in its history, so it does not inherit their wrong ideas. It finds the files as they left them, and is told
// how the last round failed.
//
// The checks are a's own, as from [eval.Gates]. A round that reaches a limit or gives up has failed too.
// Any other error ends the flow.
func Until(a agent.Agent, rounds int) agent.Agent {
	return newFlow([]agent.Agent{a}, func(ctx context.Context, r run) error {
		note := ""
		for i := 0; ; i++ {
			child, err := r.child(ctx, i, note)
			if err != nil {
				return err
			}
			switch err = advance(afterFailures(ctx, i), a, child); {
			case err == nil:
				return r.finish(ctx, child.Answer(), i)
			case !fellShort(err):
				return err
			case i+1 >= rounds:
				return fmt.Errorf("round %d of %d: %w", i+1, i+1, err)
			}
			note = "An earlier attempt at this task failed. Its changes are still in the workspace: keep what is right, and fix the rest.\n" + failureOf(child, err)
		}
	})
}

func failureOf(child *agent.Session, err error) string {
	lines := []string{"It ended with: " + err.Error()}
	for _, result := range eval.GateResults(Result(child)) {
		if !result.Passed {
			lines = append(lines, fmt.Sprintf("Check %q failed:\n%s", result.Name, result.Output))
		}
	}
	return strings.Join(lines, "\n")
}

// Sequence runs the agents one after another in the same workspace, as for planning and then building.
// Each gets the request and the answers of those before it. The last answer is the flow's, and the first error ends it.
func Sequence(agents ...agent.Agent) agent.Agent {
	return newFlow(agents, func(ctx context.Context, r run) error {
		var answers []string
		for i, a := range agents {
			note := ""
			if i > 0 {
				note = "Other agents have worked on this request before you. Go on from their answers:\n\n" + strings.Join(answers, "\n\n---\n\n")
			}
			child, err := r.child(ctx, i, note)
			if err == nil {
				err = advance(ctx, a, child)
			}
			if err != nil {
				return err
			}
			answers = append(answers, child.Answer())
		}
		return r.finish(ctx, answers[len(answers)-1], len(answers)-1)
	})
}
