package eval

import (
	"context"
	"errors"
	"maps"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval/internal/testfiles"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// noteStart records the count of edits when a request begins. A resumed run keeps the first.
func noteStart(ctx context.Context, edits int) error {
	if state, err := tool.Get(ctx, gateKey); err != nil || state.Began != nil {
		return err
	}
	settleProof(ctx)
	last, _ := tool.Get(ctx, lastRunKey) // without it, less is known
	return tool.Update(ctx, gateKey, func(state *gateState) {
		state.Began = &edits
		if last.Edits == edits {
			state.FailedBefore = last.Failed
		}
	})
}

// lastRun is how the gates ended when they last ran, in any request, and the count of edits then.
type lastRun struct {
	Edits  int             `json:"edits"`
	Failed map[string]bool `json:"failed"`
}

var lastRunKey = tool.Key[lastRun]{Name: state.Unforked("eval.last_run")}

func rememberFailures(ctx context.Context, results []GateResult) {
	run := lastRun{Edits: editsSoFar(ctx), Failed: map[string]bool{}}
	for _, result := range results {
		run.Failed[result.Name] = !result.Passed
	}
	_ = tool.Update(ctx, lastRunKey, func(last *lastRun) { *last = run }) // as in noteStart
}

// failedBefore reports whether a gate that has just failed did so before the request too. If that is not plain,
// it runs the gate once in a fork without the session's changes.
func (g Gate) failedBefore(ctx context.Context) bool {
	state, _ := tool.Get(ctx, gateKey) // Gates has just used it
	if g.Command == "" || state.Began == nil || workspace.From(ctx) == nil {
		return false
	}
	failed, known := state.FailedBefore[g.Name]
	switch {
	case *state.Began == editsSoFar(ctx):
		failed = true
	case known:
		return failed
	case *state.Began == 0: // so the session's changes are those of this request
		changes, err := workspace.From(ctx).Changes(ctx)
		if err == nil {
			failure, _ := firstFailure(ctx, []Gate{g}, testfiles.Undo(changes)) // what cannot be run shows nothing
			failed = failure != nil
		}
	}
	_ = tool.Update(ctx, gateKey, func(state *gateState) { // as above
		state.FailedBefore = maps.Clone(state.FailedBefore)
		if state.FailedBefore == nil {
			state.FailedBefore = map[string]bool{}
		}
		state.FailedBefore[g.Name] = failed
	})
	return failed
}

// A failure is a gate's, in a fork.
type failure struct {
	gate   Gate
	output string
}

// firstFailure runs gates in a fork of the workspace that has these changes, until one fails. It returns nil if none does.
func firstFailure(ctx context.Context, gates []Gate, changes []tool.Change) (*failure, error) {
	fork, err := workspace.From(ctx).Fork(ctx)
	if err != nil {
		return nil, err
	}
	defer fork.Close()
	// With a session and a lifetime of its own, nothing that happens in the fork counts as the agent's work or outlives it.
	ctx, end := lifetime.New(workspace.With(agent.NewSession().Context(ctx), fork))
	defer end()
	if len(changes) > 0 {
		if err := fork.Replay(ctx, "take back", changes); err != nil {
			return nil, err
		}
	}
	for _, gate := range gates {
		fault := gate.run(ctx)
		if errors.Is(fault, tool.ErrNotRun) || ctx.Err() != nil {
			return nil, errors.Join(fault, ctx.Err())
		}
		if fault != nil {
			return &failure{gate, text.Shorten(fault.Error(), gateOutput)}, nil
		}
	}
	return nil, nil //nolint:nilnil // no gate failed
}
