package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

const (
	gateSendBacks = 3
	gateOutput    = 12_000 // bytes
)

// A Gate is a check that the work must pass when the model says that it is done.
type Gate struct {
	Name string
	// Check returns what is wrong, for the model to read. For a command, use the Check method of a shell.Shell.
	// An error that wraps [tool.ErrNotRun] says that the check itself could not run. It ends the run, unless the gate is optional.
	Check func(ctx context.Context) error
	// Optional makes the gate informational: its result is reported, and never fails the run.
	Optional bool

	// SendBacks is how often the agent may be sent back for this gate in one request. It is 3 if zero, and none if negative.
	SendBacks int
	// Last makes the gate run after the others, because it judges what they did. Passing it does not count as a test.
	Last bool
}

// RequireTests returns a gate that fails while a file has changed since a test command or a required gate last passed.
func RequireTests() Gate {
	return Gate{Name: "require_test_after_edit", Last: true, Check: func(ctx context.Context) error {
		done, err := guard.Done(ctx)
		if err == nil && done.Untested {
			return errors.New("files changed since tests last passed. Run the project's tests as a plain command, such as go test ./..., " +
				"pytest, npm test or make test. A run that is filtered by name, followed by another command, or piped without set -o pipefail, does not count")
		}
		return err
	}}
}

// A GateResult is how a gate ended when it last ran.
type GateResult struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Passed   bool   `json:"passed"`
	// Output says why it failed.
	Output string `json:"output,omitempty"`
}

type gateState struct {
	SentBack int          `json:"sent_back,omitempty"`
	Results  []GateResult `json:"results,omitempty"`
}

var gateKey = tool.Key[gateState]{Name: state.Unforked("eval.gates"), Scope: tool.PerRequest}

// GateResults returns the latest result of each gate that ran for the session's current request.
func GateResults(session *agent.Session) []GateResult {
	state, _ := tool.Get(session.Context(context.Background()), gateKey) // what cannot be read is no result
	return slices.Clone(state.Results)
}

// Gates runs the gates in order each time the agent below it answers. While a required one fails, the agent is sent
// back with the output, three times at most unless the gate says otherwise; then the error is [agent.ErrCheckFailed].
//
// No gate runs in a dry run, or for an agent whose tools only read. Otherwise gates run even if nothing changed,
// since a model may call a task done that it never began. See [InConversation] for chats.
func Gates(gates ...Gate) agent.Middleware {
	var first, last []Gate
	for _, gate := range gates {
		if gate.Last {
			last = append(last, gate)
		} else {
			first = append(first, gate)
		}
	}
	ordered := slices.Concat(first, last)
	checked := checkedKey(gates)
	return func(next agent.Agent) agent.Agent {
		return agent.Chain(agent.Func(func(ctx context.Context, session *agent.Session) error {
			if i := slices.IndexFunc(gates, func(g Gate) bool { return g.Check == nil }); i >= 0 {
				return fmt.Errorf("the gate %q has no Check", gates[i].Name)
			}
			began := editsSoFar(ctx)
			for {
				if err := next.Run(ctx, session); err != nil || len(gates) == 0 || !gatesApply(ctx, checked, began) {
					return err
				}
				failed, err := runGates(ctx, ordered)
				if err != nil {
					return err
				}
				edits := editsSoFar(ctx)
				if err := tool.Update(ctx, checked, func(at *int) { *at = edits }); err != nil {
					return err
				}
				if len(failed) > 0 {
					err = sendBackForGates(ctx, session, failed, sendBacksFor(gates, failed))
				}
				if err != nil || len(failed) == 0 && session.Answered() { // the user may have spoken meanwhile
					return err
				}
			}
		}))
	}
}

// runGates returns the required gates that failed.
func runGates(ctx context.Context, gates []Gate) (failed []GateResult, err error) {
	dropped, err := work.From(ctx).DropUndelivered(ctx)
	if err != nil {
		return nil, err
	}
	var results []GateResult
	for _, gate := range gates {
		began := time.Now()
		fault, err := agent.Observe(ctx, "gate "+gate.Name, gate.run)
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), context.Cause(ctx))
		}
		if err != nil {
			return nil, fmt.Errorf("gate %s: %w", gate.Name, err)
		}
		if errors.Is(fault, tool.ErrNotRun) && !gate.Optional {
			return nil, fmt.Errorf("gate %s: %w", gate.Name, fault)
		}
		result := GateResult{Name: gate.Name, Required: !gate.Optional, Passed: fault == nil}
		verb := "passed"
		switch {
		case fault != nil:
			verb, result.Output = "failed", text.Ends(fault.Error(), gateOutput)+droppedNote(dropped)
			if result.Required {
				failed = append(failed, result)
			}
		case result.Required && !gate.Last:
			if err := guard.MarkTested(ctx); err != nil {
				return nil, err
			}
		}
		hook.Emit(ctx, &hook.Event{Kind: hook.Check, Text: fmt.Sprintf("gate %s %s", gate.Name, verb), Err: fault, Duration: time.Since(began)})
		results = append(results, result)
	}
	return failed, tool.Update(ctx, gateKey, func(state *gateState) {
		// Results under other names are those of another Gates in the chain.
		others := slices.DeleteFunc(slices.Clone(state.Results), func(old GateResult) bool {
			return slices.ContainsFunc(gates, func(gate Gate) bool { return gate.Name == old.Name })
		})
		state.Results = append(others, results...)
	})
}

// droppedNote explains a check that fails in a fork, although it may have passed for the model.
func droppedNote(dropped []string) string {
	if len(dropped) == 0 {
		return ""
	}
	return "\n\nThe user will not get changes to files that git ignores, so these were taken back before the check: " + text.Ends(strings.Join(dropped, ", "), 1000)
}

func (g Gate) run(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the gate panicked: %v", p)
		}
	}()
	return g.Check(ctx)
}

func sendBackForGates(ctx context.Context, session *agent.Session, failed []GateResult, most int) error {
	var spent bool
	err := tool.Update(ctx, gateKey, func(state *gateState) {
		if spent = state.SentBack >= most; !spent {
			state.SentBack++
		}
	})
	if err != nil {
		return err
	}
	var names []string
	note := "The work is not done: a required check failed. Fix the cause rather than the check, then answer again."
	for _, result := range failed {
		names = append(names, result.Name)
		note += fmt.Sprintf("\n\nCheck %q failed:\n%s", result.Name, result.Output)
	}
	if spent {
		return fmt.Errorf("%w: still failing after %d more tries: %s", agent.ErrCheckFailed, most, strings.Join(names, ", "))
	}
	session.Note("gate", note)
	return nil
}

// sendBacksFor returns the lowest limit among the gates that failed.
func sendBacksFor(gates []Gate, failed []GateResult) int {
	most := math.MaxInt
	for _, gate := range gates {
		if slices.ContainsFunc(failed, func(result GateResult) bool { return result.Name == gate.Name }) {
			most = min(most, max(0, cmp.Or(gate.SendBacks, gateSendBacks)))
		}
	}
	return most
}
