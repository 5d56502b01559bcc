package runs

import (
	"encoding/json"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
)

// A chatChunk is one event of the AI SDK's message stream. Its type says which fields it has.
type chatChunk struct {
	chatPart
	MessageID          string       `json:"messageId,omitempty"`
	Delta              string       `json:"delta,omitempty"`
	ToolName           string       `json:"toolName,omitempty"`
	ApprovalID         string       `json:"approvalId,omitempty"`
	ApprovalDescriptor *question    `json:"approvalDescriptor,omitempty"`
	Approved           *bool        `json:"approved,omitempty"`
	Reason             string       `json:"reason,omitempty"`
	Transient          bool         `json:"transient,omitempty"`
	FinishReason       string       `json:"finishReason,omitempty"`
	MessageMetadata    *chatOutcome `json:"messageMetadata,omitempty"`
}

type chatOutcome struct {
	Status string   `json:"status"`
	Cost   *float64 `json:"cost_usd,omitempty"`
}

var chatTextTypes = map[itemKind]string{textItem: "text", thoughtItem: "reasoning"}

// A chatView writes one assistant message. It shows a sub-agent's calls, but not its text, which would pass for the answer.
type chatView struct {
	out *stream
	t   *transcript
	// shown holds the items of which the client has a part.
	shown  map[*item]bool
	inStep bool
}

// beginChat starts the message for the request at seq. With 0, the client goes on with its last message.
func (x *exchange) beginChat(t *transcript, seq int64) *chatView {
	x.w.Header().Set("X-Vercel-Ai-Ui-Message-Stream", "v1")
	v := &chatView{out: x.beginStream(), t: t, shown: map[*item]bool{}}
	start := chatChunk{chatPart: chatPart{Type: "start"}}
	if seq > 0 {
		start.MessageID = turnID(seq)
	}
	v.out.send(start)
	t.view = v
	return v
}

// reopen begins again the texts that are under way, for a message that starts in the middle of them.
func (v *chatView) reopen() {
	for _, it := range v.t.items {
		if it.open {
			v.add(it)
		}
	}
}

func (x *exchange) streamChat(v *chatView, after, turn int64) error {
	if err := x.keepUp(v.t, after, turn, v.out); err != nil {
		return err
	}
	end := v.t.end()
	finish := chatChunk{chatPart: chatPart{Type: "finish"}, FinishReason: "stop", MessageMetadata: &chatOutcome{string(agent.Succeeded), end.cost}}
	switch {
	case end.paused:
		v.ask()
		finish.FinishReason, finish.MessageMetadata.Status = "tool-calls", string(paused)
	case end.cancelled:
		finish.FinishReason, finish.MessageMetadata.Status = "interrupted", string(agent.Interrupted)
	case end.failure != nil:
		finish.FinishReason, finish.MessageMetadata.Status = "error", v.t.ending.Status
	}
	v.endStep()
	v.out.send(finish)
	if end.failure != nil { // last, as the client reads no further
		v.send(chatPart{Type: "error", ErrorText: &end.failure.Message})
	}
	v.out.write("data: [DONE]\n\n")
	return nil
}

func (v *chatView) send(part chatPart) { v.out.send(chatChunk{chatPart: part}) }

func (v *chatView) beginStep() {
	v.endStep()
	v.send(chatPart{Type: "start-step"})
	v.inStep = true
}

func (v *chatView) endStep() {
	if v.inStep {
		v.send(chatPart{Type: "finish-step"})
	}
	v.inStep = false
}

func (v *chatView) add(it *item) {
	switch {
	case it.kind == saidItem && it.message.Steering:
		v.send(chatPart{Type: "steering-message", ID: it.id, Parts: saidParts(it)})
	case it.kind == saidItem:
	case it.kind == stepItem:
		v.beginStep()
	case it.kind == callItem && !slices.Contains(v.t.waiting, it): // ask shows those that wait
		v.showCall(it, false)
	case it.kind != callItem && it.by.isTop():
		v.send(chatPart{Type: chatTextTypes[it.kind] + "-start", ID: it.id})
	}
}

func (v *chatView) showCall(it *item, waits bool) {
	v.shown[it] = true
	v.out.send(chatChunk{ToolName: it.call.Name, chatPart: chatPart{
		Type: "tool-input-available", ToolCallID: it.id, Input: it.call.Args,
		ProviderExecuted: new(!waits || !it.wantsValue()), ToolMetadata: it.chatFacts(waits),
	}})
	if it.question == nil || it.wantsValue() || !waits && it.approved == nil {
		return
	}
	v.out.send(chatChunk{
		chatPart:   chatPart{Type: "tool-approval-request", ToolCallID: it.id},
		ApprovalID: it.question.ID, ApprovalDescriptor: it.question, Reason: it.question.Reason,
	})
	if !waits {
		v.out.send(chatChunk{chatPart: chatPart{Type: "tool-approval-response"}, ApprovalID: it.question.ID, Approved: it.approved})
	}
}

// ask shows the calls that wait. A client sends its answers by itself only when nothing else in the last step is
// unfinished, so they get a step of their own if a sub-agent's call is open around them.
func (v *chatView) ask() {
	if slices.ContainsFunc(v.t.waiting, func(it *item) bool { return !it.by.isTop() && !v.shown[it] }) {
		v.beginStep()
	}
	for _, it := range v.t.waiting {
		v.showCall(it, true)
	}
}

func (v *chatView) grow(it *item, piece string) {
	if it.by.isTop() {
		v.out.send(chatChunk{chatPart: chatPart{Type: chatTextTypes[it.kind] + "-delta", ID: it.id}, Delta: piece})
	}
}

func (v *chatView) finish(it *item) {
	if it.kind != callItem {
		if it.by.isTop() {
			v.send(chatPart{Type: chatTextTypes[it.kind] + "-end", ID: it.id})
		}
		return
	}
	if !v.shown[it] {
		v.showCall(it, false)
	}
	output := chatPart{Type: "tool-output-available", ToolCallID: it.id, ProviderExecuted: new(true), ToolMetadata: it.chatFacts(false)}
	switch {
	case it.wasDenied():
		output = chatPart{Type: "tool-output-denied", ToolCallID: it.id}
	case it.result.Failed:
		output.Type, output.ErrorText = "tool-output-error", new(it.result.Text())
	default:
		output.Output = quoted(it.result.Text())
	}
	v.send(output)
	if it.result.Data != nil {
		v.send(chatPart{Type: "data-result", ID: it.id, Data: it.result.Data})
	}
}

func (v *chatView) void() { v.send(chatPart{Type: "reset-step"}) }

func (v *chatView) notice(event hook.Event) {
	data, _ := json.Marshal(event) // it was just read from JSON
	v.out.send(chatChunk{chatPart: chatPart{Type: "data-event", Data: data}, Transient: true})
}
