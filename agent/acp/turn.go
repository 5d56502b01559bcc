package acp

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A turn is the hook that shows the run of one prompt in the editor.
type turn struct {
	*conversation
	stop  context.CancelFunc
	asked atomic.Bool // the turn ends with a question

	showing  sync.Mutex
	open     map[protocol.ToolCallId]*shownCall
	streamed bool // some text of the present reply has been sent
}

type turnKey struct{}

// A shownCall is one that the editor knows of, and that has no result yet.
type shownCall struct{ output string }

// Handle implements [hook.Hook].
func (t *turn) Handle(ctx context.Context, e *hook.Event) error {
	t.showing.Lock()
	defer t.showing.Unlock()
	own := e.Source == provider.SourceAgent && !e.Subagent
	switch e.Kind {
	case hook.Text:
		if own {
			t.streamed = true
			t.send(protocol.UpdateAgentMessageText(e.Text))
		}
	case hook.Reasoning:
		if own {
			t.send(protocol.UpdateAgentThoughtText(e.Text))
		}
	case hook.PostLLMCall:
		if own {
			t.finishReply(e)
		}
	case hook.Retry, hook.Failover:
		t.send(protocol.UpdateAgentThoughtText("\nThe model call failed, and is tried again: " + e.Err.Error() + "\n"))
	case hook.Check, hook.Warning, hook.BudgetWarning:
		t.send(protocol.UpdateAgentMessageText("\n\n> " + strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n> ") + "\n\n"))
	case hook.ToolStart, hook.ToolProgress, hook.ToolResult:
		t.showCall(ctx, e)
	default:
	}
	return nil
}

func (t *turn) finishReply(e *hook.Event) {
	switch {
	case e.Err != nil && t.streamed: // the protocol cannot take text back
		t.send(protocol.UpdateAgentMessageText("\n\n> This reply was cut off.\n\n"))
	case e.Response != nil && !t.streamed && e.Response.Message.Text() != "":
		t.send(protocol.UpdateAgentMessageText(e.Response.Message.Text()))
	}
	t.streamed = false
}

// announce tells the editor of a call, once, as it drops updates for a call that it does not know.
func (t *turn) announce(session string, call *tool.Call, effect *tool.Effect) protocol.ToolCallId {
	id := protocol.ToolCallId(call.ID)
	if session != t.session.ID() { // a sub-agent's IDs may be the same as its parent's
		id = protocol.ToolCallId(session + "/" + call.ID)
	}
	if t.open[id] == nil {
		t.open[id] = &shownCall{}
		start := startOf(id, call, effect)
		if effect != nil {
			start.ToolCall.Locations = t.locations(effect)
		}
		t.send(start)
	}
	return id
}

func (t *turn) showCall(ctx context.Context, e *hook.Event) {
	id := t.announce(e.Session, e.Call, e.Effect)
	switch shown := t.open[id]; {
	case e.Kind == hook.ToolStart:
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(protocol.ToolCallStatusInProgress)))
	case e.Kind == hook.ToolProgress:
		shown.output += e.Text
		shown.output = strings.ToValidUTF8(shown.output[max(0, len(shown.output)-outputShown):], "")
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateContent(fenced(shown.output))))
	case e.Call.Name == "ask_user" && t.asked.Load(): // only to the model is a question with no answer yet a failure
		delete(t.open, id)
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(protocol.ToolCallStatusCompleted)))
	case e.Result.Failed || e.Effect == nil || len(e.Effect.Changes) == 0:
		delete(t.open, id)
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(statusOf(e.Result)), protocol.WithUpdateContent(fenced(e.Result.Text()))))
	default:
		delete(t.open, id)
		content := t.diffs(ctx, e.Effect.Changes)
		if e.Effect.Command != nil || e.Effect.Opaque {
			content = append(fenced(e.Result.Text()), content...)
		}
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(statusOf(e.Result)),
			protocol.WithUpdateContent(content), protocol.WithUpdateLocations(t.locations(e.Effect))))
	}
}

// failOpenCalls ends the calls that a stopped run left without a result, so that none spins for ever.
func (t *turn) failOpenCalls() {
	t.showing.Lock()
	defer t.showing.Unlock()
	for id := range t.open {
		t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(protocol.ToolCallStatusFailed)))
	}
}
