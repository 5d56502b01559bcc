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
// [Gates] then run only if files have changed since they last ran.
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

// gatesApply reports whether gates are to judge an answer. Began is the count of edits as the run began.
func gatesApply(ctx context.Context, checked tool.Key[int], began int) bool {
	edits := editsSoFar(ctx)
	switch {
	case workspace.From(ctx).IsDryRun():
		return false
	case edits < 0:
		return true
	case agent.IsReadOnly(ctx) && edits == began:
		return false
	case ctx.Value(conversationKey{}) == nil:
		return true
	}
	last, lastErr := tool.Get(ctx, checked)
	state, stateErr := tool.Get(ctx, gateKey)
	return edits != last || state.SentBack > 0 || lastErr != nil || stateErr != nil
}
