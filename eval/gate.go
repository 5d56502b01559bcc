package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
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
	// Command is the command line that Check runs, if it runs one. The model is told it from the start, and a failure
	// is compared with the project as it was before the request.
	Command string
	// Check returns what is wrong, for the model to read. For a command, use the Check method of a shell.Shell.
	// An error that wraps [tool.ErrNotRun] says that the check itself could not run. It ends the run, unless the gate is optional.
	Check func(ctx context.Context) error
	// Optional makes the gate informational: its result is reported, and never fails the run.
	Optional bool

	// SendBacks is how often the agent may be sent back for this gate in one request. It is 3 if zero, and none if negative.
	SendBacks int
	// Last makes the gate run after the others, because it judges what they did. Passing it does not count as a test.
	Last bool

	proof       *proofSettings // set by Prove
	ofWorkspace bool
}

// RequireTests returns a gate that fails while a file has changed since a test command or a required gate last passed.
func RequireTests() Gate {
	return Gate{Name: "require_test_after_edit", Last: true, ofWorkspace: true, Check: func(ctx context.Context) error {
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
	Name string `json:"name"`
	// Command is the gate's own.
	Command  string `json:"command,omitempty"`
	Required bool   `json:"required"`
	Passed   bool   `json:"passed"`
	// Output says why it failed.
	Output string `json:"output,omitempty"`
	// FailedBefore says that it failed before the request too. That is found out only for a gate with a Command.
	FailedBefore bool `json:"failed_before,omitempty"`
	// Proof is the evidence of the gate from [Prove].
	Proof *Proof `json:"proof,omitempty"`
}

type gateState struct {
	SentBack int          `json:"sent_back,omitempty"`
	Results  []GateResult `json:"results,omitempty"`
	// SentBackAt is the count of edits when the agent was last sent back.
	SentBackAt int `json:"sent_back_at,omitempty"`
}

var gateKey = tool.Key[gateState]{Name: state.Unforked("eval.gates"), Scope: tool.PerRequest}

// GateResults returns the latest result of each gate that ran for the session's current request.
func GateResults(session *agent.Session) []GateResult {
	state, _ := tool.Get(session.Context(context.Background()), gateKey) // what cannot be read is no result
	return slices.Clone(state.Results)
}

// Gates runs the gates in order each time the agent below it answers. While a required one fails, the agent is sent
// back with the output, three times at most unless the gate says otherwise; then the error is [agent.ErrCheckFailed].
// A command that failed before the request too sends it back only once, unless it changes files in between.
// The system prompt names the required gates.
//
// Gates run even if nothing changed, since a model may call a task done that it never began. See [InConversation] for
// chats. For an agent whose tools only read, the checks of the workspace are skipped: commands, [RequireTests] and
// [Prove]. A gate written in Go still runs. No gate runs in a dry run.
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
	checked, told := checkedKey(gates), tell(gates)
	return func(next agent.Agent) agent.Agent {
		return agent.Chain(agent.Func(func(ctx context.Context, session *agent.Session) error {
			if i := slices.IndexFunc(gates, func(g Gate) bool { return g.Check == nil && g.proof == nil }); i >= 0 {
				return fmt.Errorf("the gate %q has no Check", gates[i].Name)
			}
			began := editsSoFar(ctx)
			noteStart(ctx, session, ordered)
			for {
				if err := next.Run(told(ctx, session), session); err != nil || len(gates) == 0 || !gatesApply(ctx, checked) {
					return err
				}
				failed, err := runGates(ctx, ordered, cannotChangeWorkspace(ctx, began))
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
func runGates(ctx context.Context, all []Gate, skipWorkspace bool) (failed []GateResult, err error) {
	gates := all
	var dropped []string
	var skipped atomic.Bool
	if skipWorkspace {
		ctx, gates = runinfo.WithoutCommands(ctx, &skipped), slices.DeleteFunc(slices.Clone(gates), Gate.checksWorkspace)
	} else if dropped, err = work.From(ctx).DropUndelivered(ctx); err != nil {
		return nil, err
	}
	var results []GateResult
	for _, gate := range gates {
		if gate.proof != nil && len(failed) > 0 {
			continue // there is nothing to prove yet
		}
		began := time.Now()
		result := GateResult{Name: gate.Name, Command: gate.Command, Required: !gate.Optional}
		var fault, err error
		if gate.proof != nil {
			result.Proof, fault = gate.proof.prove(ctx, gates)
		} else {
			fault, err = agent.Observe(ctx, "gate "+gate.Name, gate.run)
		}
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), context.Cause(ctx))
		}
		if err != nil {
			return nil, fmt.Errorf("gate %s: %w", gate.Name, err)
		}
		if errors.Is(fault, tool.ErrNotRun) && !gate.Optional {
			return nil, fmt.Errorf("gate %s: %w", gate.Name, fault)
		}
		if skipped.Swap(false) && fault == nil {
			continue // its command did not run, so it has not passed
		}
		result.Passed = fault == nil
		switch {
		case fault != nil:
			result.Output = text.Shorten(fault.Error(), gateOutput) + droppedNote(dropped)
			result.FailedBefore = result.Required && failedBefore(ctx, all, gate)
			if result.Required {
				failed = append(failed, result)
			}
		case result.Required && !gate.Last:
			if err := guard.MarkTested(ctx); err != nil {
				return nil, err
			}
		}
		hook.Emit(ctx, &hook.Event{Kind: hook.Check, Text: result.headline(), Err: fault, Duration: time.Since(began)})
		results = append(results, result)
	}
	rememberFailures(ctx, all, results)
	return failed, tool.Update(ctx, gateKey, func(state *gateState) {
		// Results under other names are those of another Gates in the chain.
		others := slices.DeleteFunc(slices.Clone(state.Results), func(old GateResult) bool {
			return slices.ContainsFunc(gates, func(gate Gate) bool { return gate.Name == old.Name })
		})
		state.Results = append(others, results...)
	})
}

func (r GateResult) headline() string {
	line := "gate " + r.Name + " failed"
	if r.Passed {
		line = "gate " + r.Name + " passed"
	}
	if r.FailedBefore {
		line += ", as it already did before this request"
	}
	if r.Proof != nil && r.Passed {
		line += ": " + r.Proof.Check + " fails without the fix"
	}
	if r.Proof != nil && len(r.Proof.Weakened) > 0 {
		line += "\nWeakened or deleted: " + text.Ends(strings.Join(r.Proof.Weakened, "; "), 2000)
	}
	return line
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
	allOld := !slices.ContainsFunc(failed, func(result GateResult) bool { return !result.FailedBefore })
	edits := editsSoFar(ctx)
	var spent, idle bool
	err := tool.Update(ctx, gateKey, func(state *gateState) {
		spent = state.SentBack >= most
		idle = allOld && state.SentBack > 0 && state.SentBackAt == edits
		if !spent && !idle {
			state.SentBack++
			state.SentBackAt = edits
		}
	})
	if err != nil {
		return err
	}
	var names []string
	note := "The work is not done: a required check failed. Fix the cause rather than the check, then answer again."
	if allOld {
		note = "A required check failed, as it did before this request. If the request calls for it to pass, fix the cause rather than the check. " +
			"If not, leave it, and give your answer again with a word on the failure."
	}
	for _, result := range failed {
		name, also := result.Name, ""
		if result.FailedBefore {
			name, also = name+" (which already failed before this request)", ", also before this request"
		}
		names = append(names, name)
		note += fmt.Sprintf("\n\nCheck %q failed%s:\n%s", result.Name, also, result.Output)
	}
	switch {
	case spent:
		return fmt.Errorf("%w: still failing after %d more tries: %s", agent.ErrCheckFailed, most, strings.Join(names, ", "))
	case idle:
		return fmt.Errorf("%w: still failing: %s", agent.ErrCheckFailed, strings.Join(names, ", "))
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
