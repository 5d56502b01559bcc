package runs

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// An aguiEvent is any event of AG-UI. Its type says which fields it has.
type aguiEvent struct {
	Type     string  `json:"type"`
	ThreadID string  `json:"threadId,omitempty"`
	RunID    *string `json:"runId,omitempty"`

	MessageID string  `json:"messageId,omitempty"`
	Role      string  `json:"role,omitempty"`
	Name      string  `json:"name,omitempty"`
	Delta     string  `json:"delta,omitempty"`
	Content   *string `json:"content,omitempty"`

	ToolCallID      string `json:"toolCallId,omitempty"`
	ToolCallName    string `json:"toolCallName,omitempty"`
	ParentMessageID string `json:"parentMessageId,omitempty"`

	Subagent       string `json:"subagentRunId,omitempty"`
	ParentSubagent string `json:"parentSubagentRunId,omitempty"`
	ParentToolCall string `json:"parentToolCallId,omitempty"`

	Messages []aguiMessage `json:"messages,omitzero"`
	Outcome  *aguiOutcome  `json:"outcome,omitempty"`
	Message  string        `json:"message,omitempty"`
	Code     string        `json:"code,omitempty"`
	Value    *hook.Event   `json:"value,omitempty"`
	Metadata *aguiFacts    `json:"metadata,omitempty"`
}

type aguiOutcome struct {
	Type       string          `json:"type"`
	Interrupts []aguiInterrupt `json:"interrupts,omitempty"`
}

// aguiFacts is what a result or a run's end has beside the protocol's own fields.
type aguiFacts struct {
	Failed bool            `json:"failed,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	Cost   *float64        `json:"cost_usd,omitempty"`
}

type aguiMessage struct {
	ID         string          `json:"id"`
	Role       string          `json:"role"`
	Name       string          `json:"name,omitempty"`
	Content    json.RawMessage `json:"content,omitempty"`
	ToolCalls  []aguiCall      `json:"toolCalls,omitempty"`
	ToolCallID string          `json:"toolCallId,omitempty"`
	Subagent   string          `json:"subagentRunId,omitempty"`
	Metadata   *aguiFacts      `json:"metadata,omitempty"`
}

type aguiCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// An aguiView writes one run of AG-UI, which lasts until the agent's run ends or pauses.
type aguiView struct {
	out *stream
	t   *transcript
	// started holds the sub-agents that this stream has announced, and active those of them that have not finished.
	started, active []*speaker
}

// send attributes an event to an item's sub-agent, which it announces first.
func (v *aguiView) send(it *item, event aguiEvent) {
	event.Subagent = subagentOf(it)
	v.announce(it.by)
	v.out.send(event)
}

func (v *aguiView) announce(s *speaker) {
	if s == nil || s.isTop() || slices.Contains(v.started, s) {
		return
	}
	v.announce(s.parent)
	v.started, v.active = append(v.started, s), append(v.active, s)
	event := aguiEvent{Type: "SUBAGENT_STARTED", Subagent: s.session, Name: nameOf(s)}
	if !s.parent.isTop() {
		event.ParentSubagent = s.parent.session
	}
	if s.call != nil {
		event.ParentToolCall = s.call.id
	}
	v.out.send(event)
}

// dismiss finishes the active sub-agents that over accepts, the innermost first.
func (v *aguiView) dismiss(over func(*speaker) bool, event aguiEvent) {
	for _, s := range slices.Backward(v.active) {
		if over(s) {
			event.Subagent = s.session
			v.out.send(event)
		}
	}
	v.active = slices.DeleteFunc(v.active, over)
}

func (v *aguiView) add(it *item) {
	switch it.kind {
	case saidItem:
		v.send(it, aguiEvent{Type: "TEXT_MESSAGE_START", MessageID: it.id, Role: "user"})
		v.send(it, aguiEvent{Type: "TEXT_MESSAGE_CONTENT", MessageID: it.id, Delta: cmp.Or(it.message.Text(), "(a file)")})
		v.send(it, aguiEvent{Type: "TEXT_MESSAGE_END", MessageID: it.id})
	case textItem:
		v.send(it, aguiEvent{Type: "TEXT_MESSAGE_START", MessageID: it.id, Role: "assistant", Name: it.agent})
	case thoughtItem:
		v.send(it, aguiEvent{Type: "REASONING_START", MessageID: it.id})
		v.send(it, aguiEvent{Type: "REASONING_MESSAGE_START", MessageID: it.id, Role: "reasoning"})
	case callItem:
		v.send(it, aguiEvent{Type: "TOOL_CALL_START", ToolCallID: it.id, ToolCallName: it.call.Name, ParentMessageID: replyOf(it)})
		v.send(it, aguiEvent{Type: "TOOL_CALL_ARGS", ToolCallID: it.id, Delta: string(it.call.Args)})
		v.send(it, aguiEvent{Type: "TOOL_CALL_END", ToolCallID: it.id})
	case stepItem:
	}
}

func replyOf(it *item) string { return cmp.Or(it.reply, "reply-"+it.id) }

func (v *aguiView) grow(it *item, piece string) {
	if it.kind == thoughtItem {
		v.send(it, aguiEvent{Type: "REASONING_MESSAGE_CONTENT", MessageID: it.id, Delta: piece})
		return
	}
	v.send(it, aguiEvent{Type: "TEXT_MESSAGE_CONTENT", MessageID: it.id, Delta: piece})
}

func (v *aguiView) finish(it *item) {
	switch it.kind {
	case textItem:
		v.send(it, aguiEvent{Type: "TEXT_MESSAGE_END", MessageID: it.id})
	case thoughtItem:
		v.send(it, aguiEvent{Type: "REASONING_MESSAGE_END", MessageID: it.id})
		v.send(it, aguiEvent{Type: "REASONING_END", MessageID: it.id})
	default:
		ended := aguiEvent{Type: "SUBAGENT_FINISHED"}
		if it.result.Failed {
			ended = aguiEvent{Type: "SUBAGENT_ERROR", Message: "Its call failed."}
		}
		v.dismiss(func(s *speaker) bool { return s.call == it }, ended)
		v.send(it, aguiEvent{
			Type: "TOOL_CALL_RESULT", MessageID: resultID(it), ToolCallID: it.id, Role: "tool", Content: new(it.result.Text()), Metadata: factsOf(it.result),
		})
	}
}

func resultID(it *item) string { return "result-" + it.id }

func factsOf(result *tool.Result) *aguiFacts {
	if !result.Failed && result.Data == nil {
		return nil
	}
	return &aguiFacts{Failed: result.Failed, Data: result.Data}
}

func (v *aguiView) void() { v.restate() }

func (v *aguiView) notice(event hook.Event) {
	v.out.send(aguiEvent{Type: "CUSTOM", Name: "event", Value: &event})
}

// restate replaces the client's messages with the transcript's, and opens the texts that are under way.
func (v *aguiView) restate() {
	messages := []aguiMessage{}
	replies := map[string]int{}
	replyTo := func(it *item) *aguiMessage {
		if _, known := replies[replyOf(it)]; !known {
			replies[replyOf(it)] = len(messages)
			messages = append(messages, aguiMessage{ID: replyOf(it), Role: "assistant", Name: it.agent, Subagent: subagentOf(it)})
		}
		return &messages[replies[replyOf(it)]]
	}
	for _, it := range v.t.items {
		switch it.kind {
		case saidItem:
			messages = append(messages, aguiMessage{ID: it.id, Role: "user", Content: aguiContent(it.message.Parts)})
		case textItem:
			replyTo(it).Content = quoted(it.text.String())
		case thoughtItem:
			messages = append(messages, aguiMessage{ID: it.id, Role: "reasoning", Content: quoted(it.text.String()), Subagent: subagentOf(it)})
		case callItem:
			call := aguiCall{ID: it.id, Type: "function"}
			call.Function.Name, call.Function.Arguments = it.call.Name, string(it.call.Args)
			reply := replyTo(it)
			reply.ToolCalls = append(reply.ToolCalls, call)
		case stepItem:
		}
		if it.result != nil {
			messages = append(messages, aguiMessage{
				ID: resultID(it), Role: "tool", ToolCallID: it.id, Content: quoted(it.result.Text()), Subagent: subagentOf(it), Metadata: factsOf(it.result),
			})
		}
	}
	v.out.send(aguiEvent{Type: "MESSAGES_SNAPSHOT", Messages: messages})
	for _, it := range v.t.items {
		if it.open {
			v.add(it)
		}
	}
}

func aguiContent(parts []tool.Part) json.RawMessage {
	if len(parts) == 1 && !parts[0].IsMedia() {
		return quoted(parts[0].Text)
	}
	var content []aguiPart
	for _, part := range parts {
		each := aguiPart{Type: "text", Text: part.Text}
		if part.IsMedia() {
			mediaType, encoded := encodedMedia(part)
			each = aguiPart{Type: "image", Source: &aguiSource{"data", encoded, mediaType}}
		}
		if part.Document != nil {
			each.Type = "document"
		}
		content = append(content, each)
	}
	data, _ := json.Marshal(content) // only strings
	return data
}

func (v *aguiView) end(thread, run string) {
	end, all := v.t.end(), func(*speaker) bool { return true }
	if end.failure != nil {
		v.out.send(aguiEvent{Type: "RUN_ERROR", Message: end.failure.Message, Code: end.failure.Code})
		return
	}
	outcome, ofSubagents := &aguiOutcome{Type: "success"}, aguiEvent{Type: "SUBAGENT_FINISHED"}
	switch {
	case end.cancelled:
		outcome.Type, ofSubagents = "cancelled", aguiEvent{Type: "SUBAGENT_ERROR", Message: "The run was cancelled."}
	case end.paused:
		outcome.Type, ofSubagents.Outcome = "interrupt", &aguiOutcome{Type: "suspended"}
		for _, call := range v.t.waiting {
			v.announce(call.by)
			outcome.Interrupts = append(outcome.Interrupts, interruptOf(call))
		}
	}
	v.dismiss(all, ofSubagents)
	v.out.send(aguiEvent{Type: "RUN_FINISHED", ThreadID: thread, RunID: &run, Outcome: outcome, Metadata: &aguiFacts{Cost: end.cost}})
}
