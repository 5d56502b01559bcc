package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// CheckWith gives [ApplyAsBranch] the run's gates. If the branch may differ from the files that they ran on, they run
// again in a fork that has only the branch's files. The context's guardrails hold there.
func CheckWith(gates ...eval.Gate) ApplyOption {
	return func(a *applying) { a.gates = append(a.gates, gates...) }
}

// vouchFor fails unless a branch holds only the agent's work, and the proposal's required checks pass on it.
func vouchFor(ctx context.Context, ws *work.Space, draft work.Draft, proposal *agent.Session, given []eval.Gate) error {
	if len(draft.Mixed) > 0 {
		return fmt.Errorf("no branch was made, because the agent's changes to these files cannot be told from your uncommitted work in them: %s. "+
			"Apply the changes to the workspace, or use --force, which puts those files in the branch whole", listNames(draft.Mixed))
	}
	passed := requiredChecks(proposal)
	if len(draft.LeftOut)+len(draft.Unseen) == 0 || len(passed) == 0 {
		return nil
	}
	gates, err := gatesNamed(passed, given)
	if err == nil {
		err = ws.InScratchFork(ctx, func(ctx context.Context, fork *work.Space) error {
			if accountOf(proposal).Home().Remote && fork.Info().Local {
				return errors.New("cannot be run again here, as they ran on another machine")
			}
			if err := fork.CheckOut(ctx, draft.Tip); err != nil {
				return err
			}
			return runAgain(ctx, gates)
		})
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	if len(draft.LeftOut) == 0 {
		return fmt.Errorf("%w: the checks passed on files that may differ from the committed ones (%s), and %w", agent.ErrCheckFailed, listNames(draft.Unseen), err)
	}
	return fmt.Errorf("%w: the checks passed with your uncommitted work (%s), which the branch leaves out, and %w", agent.ErrCheckFailed, listNames(draft.LeftOut), err)
}

// requiredChecks names the gates that the proposal had to pass. A proof, and the rule that tests have run, only judge
// the other gates, so they count only if there are no others.
func requiredChecks(proposal *agent.Session) []string {
	var own, judging []string
	for _, result := range eval.GateResults(Result(proposal)) {
		switch {
		case !result.Required:
		case result.Name == eval.Prove().Name, result.Name == eval.RequireTests().Name:
			judging = append(judging, result.Name)
		default:
			own = append(own, result.Name)
		}
	}
	if len(own) == 0 {
		return judging
	}
	return own
}

func gatesNamed(names []string, given []eval.Gate) (gates []eval.Gate, err error) {
	for _, name := range names {
		i := slices.IndexFunc(given, func(gate eval.Gate) bool { return gate.Name == name && gate.Check != nil && !gate.Last })
		if i < 0 {
			return nil, fmt.Errorf("%s cannot be run again", name)
		}
		gates = append(gates, given[i])
	}
	return gates, nil
}

func runAgain(ctx context.Context, gates []eval.Gate) error {
	for _, gate := range gates {
		began := time.Now()
		fault := gate.Check(ctx)
		if errors.Is(fault, tool.ErrNotRun) {
			return fmt.Errorf("%s cannot be run again: %w", gate.Name, fault)
		}
		if fault != nil {
			return fmt.Errorf("%s fails on the branch:\n%s", gate.Name, text.Shorten(fault.Error(), 4000))
		}
		hook.Emit(ctx, &hook.Event{Kind: hook.Check, Text: "gate " + gate.Name + " passed on the branch", Duration: time.Since(began)})
	}
	return nil
}

func listNames(names []string) string { return text.Ends(strings.Join(names, ", "), 500) }
