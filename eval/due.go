package eval

import (
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

type conversationKey struct{}

// InConversation marks the runs under ctx as turns of a chat, where a message may be only a question.
// In a workspace, [Gates] then run only if files have changed since they last ran.
func InConversation(ctx context.Context) context.Context {
	return context.WithValue(ctx, conversationKey{}, true)
}

// checkedKey names how many edits the session had when these gates last ran.
func checkedKey(gates []Gate) tool.Key[int] {
	name := "eval.checked"
	for _, gate := range gates {
		name += "/" + gate.Name
	}
	return tool.Key[int]{Name: name}
}

// editsSoFar returns -1 for a damaged tally, which then counts as a change.
func editsSoFar(ctx context.Context) int {
	done, err := guard.Done(ctx)
	if err != nil {
		return -1
	}
	return done.Edits
}

// cannotChangeWorkspace reports whether the agent could do nothing about a check of the workspace that failed.
// Began is the count of edits as the run began.
func cannotChangeWorkspace(ctx context.Context, began int) bool {
	edits := editsSoFar(ctx)
	return workspace.From(ctx) != nil && agent.IsReadOnly(ctx) && edits >= 0 && edits == began
}

// checksWorkspace reports whether a gate is known to judge only the workspace. One written in Go may judge anything.
func (g Gate) checksWorkspace() bool { return g.Command != "" || g.proof != nil || g.ofWorkspace }

// gatesApply reports whether gates are to judge an answer.
func gatesApply(ctx context.Context, checked tool.Key[int]) bool {
	if workspace.From(ctx).IsDryRun() { // any gate might run a command, or write
		return false
	}
	edits := editsSoFar(ctx)
	if edits < 0 || ctx.Value(conversationKey{}) == nil || workspace.From(ctx) == nil {
		return true
	}
	last, lastErr := tool.Get(ctx, checked)
	state, stateErr := tool.Get(ctx, gateKey)
	return edits != last || state.SentBack > 0 || lastErr != nil || stateErr != nil
}
