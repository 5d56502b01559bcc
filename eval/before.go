package eval

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval/internal/testfiles"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A baseline is what is known of the gates before a request. The rounds of a flow share it, as they share the files.
type baseline struct {
	// Request tells one request from the next, and Began is the count of edits as it began.
	Request string `json:"request"`
	Began   int    `json:"began"`
	// Failed holds, for the gates of which it is known, whether they failed then.
	Failed map[string]bool `json:"failed,omitempty"`
	// LastFailed is how the gates ended when they last ran, and LastEdits the count of edits then.
	LastFailed map[string]bool `json:"last_failed,omitempty"`
	LastEdits  int             `json:"last_edits,omitempty"`
}

var baselineName = state.Unforked("eval.baseline")

// baselineKey is named after the gates, as a sub-agent may have others.
func baselineKey(gates []Gate) tool.Key[baseline] {
	name := baselineName
	for _, gate := range gates {
		name += "/" + gate.Name
	}
	return tool.Key[baseline]{Name: name, Scope: tool.PerWorkspace}
}

// noteStart begins a baseline, unless the request has one from an earlier run or round.
func noteStart(ctx context.Context, session *agent.Session, gates []Gate) {
	requests := 0
	for _, message := range session.Messages() {
		if message.IsRequest() {
			requests++
		}
	}
	request := strconv.Itoa(requests)
	if run := runinfo.RunFrom(ctx); run != nil && run.Subagent { // each of its sessions has one request
		request = session.ID()
	}
	last, _ := tool.Get(ctx, baselineKey(gates)) // a damaged one is begun again
	if last.Request == request || !slices.ContainsFunc(gates, func(g Gate) bool { return g.Command != "" || g.proof != nil }) {
		return
	}
	if slices.ContainsFunc(gates, func(g Gate) bool { return g.proof != nil }) {
		settleProof(ctx)
	}
	next := baseline{Request: request, Began: editsSoFar(ctx), LastFailed: last.LastFailed, LastEdits: last.LastEdits}
	if last.LastEdits == next.Began {
		next.Failed = last.LastFailed
	}
	_ = tool.Update(ctx, baselineKey(gates), func(b *baseline) { *b = next }) // without it, no gate is known to have failed before
}

func rememberFailures(ctx context.Context, gates []Gate, results []GateResult) {
	if known, _ := tool.Get(ctx, baselineKey(gates)); known.Request == "" { // as in noteStart
		return
	}
	failed, edits := map[string]bool{}, editsSoFar(ctx)
	for _, result := range results {
		failed[result.Name] = !result.Passed
	}
	_ = tool.Update(ctx, baselineKey(gates), func(b *baseline) { b.LastFailed, b.LastEdits = failed, edits }) // as above
}

// failedBefore reports whether one of the gates, which has just failed, did so before the request too.
// If that is not plain, it runs the gate once in a fork without the session's changes.
func failedBefore(ctx context.Context, gates []Gate, gate Gate) bool {
	before, _ := tool.Get(ctx, baselineKey(gates)) // as in noteStart
	if gate.Command == "" || before.Request == "" || workspace.From(ctx) == nil {
		return false
	}
	failed, known := before.Failed[gate.Name]
	switch {
	case before.Began == editsSoFar(ctx):
		failed = true
	case known:
		return failed
	case before.Began == 0: // so the session's changes are those of this request
		changes, err := workspace.From(ctx).Changes(ctx)
		if err == nil {
			failure, _ := firstFailure(ctx, []Gate{gate}, testfiles.Undo(changes)) // what cannot be run shows nothing
			failed = failure != nil
		}
	}
	learned := map[string]bool{}
	maps.Copy(learned, before.Failed)
	learned[gate.Name] = failed
	_ = tool.Update(ctx, baselineKey(gates), func(b *baseline) { b.Failed = learned }) // as above
	return failed
}

// A failure is a gate's, in a fork.
type failure struct {
	gate   Gate
	output string
}

// firstFailure runs gates in a fork of the workspace that has these changes, until one fails. It returns nil if none does.
func firstFailure(ctx context.Context, gates []Gate, changes []tool.Change) (first *failure, err error) {
	err = work.From(ctx).InScratchFork(ctx, func(ctx context.Context, _ *work.Space) (err error) {
		first, err = tryWith(ctx, gates, changes)
		return err
	})
	return first, err
}

func tryWith(ctx context.Context, gates []Gate, changes []tool.Change) (*failure, error) {
	if len(changes) > 0 {
		if err := workspace.From(ctx).Replay(ctx, "take back", changes); err != nil {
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
