package runs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// This file has the routes of the AI SDK's chat. A client sends its whole history each time, and only the last message
// is read: the session is the one true history.

type chatMessage struct {
	ID    string     `json:"id"`
	Role  string     `json:"role"`
	Parts []chatPart `json:"parts"`
}

// A chatPart is any part of a message. Its type says which fields it has.
type chatPart struct {
	Type string  `json:"type"`
	ID   string  `json:"id,omitempty"`
	Text *string `json:"text,omitempty"`

	URL       string `json:"url,omitempty"`
	MediaType string `json:"mediaType,omitempty"`
	Filename  string `json:"filename,omitempty"`

	ToolCallID       string          `json:"toolCallId,omitempty"`
	State            string          `json:"state,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Output           json.RawMessage `json:"output,omitempty"`
	ErrorText        *string         `json:"errorText,omitempty"`
	ProviderExecuted *bool           `json:"providerExecuted,omitempty"`
	ToolMetadata     *chatCallFacts  `json:"toolMetadata,omitempty"`
	Approval         *chatApproval   `json:"approval,omitempty"`

	Parts []chatPart      `json:"parts,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
}

// chatCallFacts is what a call's part has beside the protocol's own fields.
type chatCallFacts struct {
	Agent      string `json:"agent,omitempty"`
	ParentCall string `json:"parentCall,omitempty"`
	// Question is set for a call that waits for a value, which the client gives as the call's output.
	Question *question `json:"question,omitempty"`
}

type chatApproval struct {
	ID            string    `json:"id"`
	Approved      *bool     `json:"approved,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	RequestReason string    `json:"requestReason,omitempty"`
	Descriptor    *question `json:"descriptor,omitempty"`
}

func (x *exchange) chat() error {
	var body struct {
		ID, Trigger, MessageID string
		Messages               []json.RawMessage
	}
	if err := x.decode(&body); err != nil {
		return err
	}
	if err := x.name(body.ID); err != nil {
		return err
	}
	var last chatMessage
	if len(body.Messages) == 0 || json.Unmarshal(body.Messages[len(body.Messages)-1], &last) != nil {
		return invalid("messages must end with a message that has an id, a role and parts")
	}
	switch {
	case last.Role == "assistant":
		return x.answerInChat(last)
	case last.Role != "user":
		return invalid("the last message must be the user's or the assistant's")
	case body.MessageID != "" && body.MessageID == last.ID:
		return invalid("a message cannot be edited, as the agent has acted on it: send a new one")
	}
	return x.sayInChat(last, body.Trigger == "regenerate-message")
}

func (x *exchange) sayInChat(last chatMessage, regenerate bool) error {
	parts, err := last.parts()
	if err != nil {
		return err
	}
	m, err := x.newMessage(last.ID, parts)
	if err != nil {
		return err
	}
	s, err := x.runs.submit(x.ctx, x.id, m.add)
	if err == nil && m.seq == 0 && regenerate && s.Phase == idle {
		s, err = x.tryAgain()
	}
	switch {
	case err != nil:
		return err
	case m.seq == 0: // the client sends it again, as it has not seen the reply
		return x.replayChat(s)
	}
	t := newTranscript(x.id)
	if err := x.catchUp(t, max(0, s.Turn-1), m.seq); err != nil {
		return err
	}
	v := x.beginChat(t, m.seq)
	v.reopen()
	return x.streamChat(v, m.seq, s.Turn)
}

// tryAgain goes on with a run that failed. It cannot make an answer anew, as the work behind it is done.
func (x *exchange) tryAgain() (state, error) {
	session, err := x.runs.sessions.Load(x.ctx, x.id)
	if err != nil {
		return state{}, err
	}
	if session.Outcome().Status == agent.Succeeded {
		return state{}, invalid("an answer cannot be made again, as the agent has acted on the request: send a new message")
	}
	return x.runs.submit(x.ctx, x.id, func(s *state) ([]hook.Event, error) {
		if s.Phase != idle {
			return nil, nil
		}
		return s.start(), nil
	})
}

func (m chatMessage) parts() (parts []tool.Part, err error) {
	for _, sent := range m.Parts {
		var part tool.Part
		switch {
		case sent.Type == "text" && sent.Text != nil:
			part.Text = *sent.Text
		case sent.Type == "file":
			part, err = attachmentAt(sent.Filename, sent.URL)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// answerInChat takes the approvals and outputs that a client has put in the assistant's message, and continues that one.
func (x *exchange) answerInChat(last chatMessage) error {
	s, err := x.runs.existing(x.ctx, x.id)
	if err != nil {
		return err
	}
	var decisions []agent.Decision
	for _, part := range last.Parts {
		if d := part.decision(); slices.Contains(s.Waiting, d.Pause) {
			d.By = x.caller
			decisions = append(decisions, d)
		}
	}
	if len(decisions) == 0 {
		return agent.ErrNotPaused
	}
	edit, err := x.runs.deciding(x.ctx, x.id, decisions)
	if err != nil {
		return err
	}
	if s, err = x.runs.submit(x.ctx, x.id, edit); err != nil {
		return err
	}
	t := newTranscript(x.id)
	if err := x.catchUp(t, max(0, s.Turn-1), s.last); err != nil {
		return err
	}
	v := x.beginChat(t, 0)
	for _, it := range t.items {
		v.shown[it] = slices.ContainsFunc(last.Parts, func(part chatPart) bool { return part.ToolCallID == it.id })
	}
	return x.streamChat(v, s.last, s.Turn)
}

// decision returns the zero value for a part that holds none.
func (p chatPart) decision() agent.Decision {
	var asked string
	if p.ToolMetadata != nil && p.ToolMetadata.Question != nil {
		asked = p.ToolMetadata.Question.ID
	}
	switch {
	case p.State == "approval-responded" && p.Approval != nil && p.Approval.Approved != nil:
		return agent.Decision{Pause: p.Approval.ID, Approved: *p.Approval.Approved, Reason: p.Approval.Reason}
	case p.State == "output-available":
		return agent.Decision{Pause: asked, Approved: true, Value: p.Output}
	case p.State == "output-error":
		return agent.Decision{Pause: asked, Reason: *cmp.Or(p.ErrorText, new(""))}
	}
	return agent.Decision{}
}

// resumeChat replays even a reply that has ended, because the client may have been cut off before its end.
func (x *exchange) resumeChat() error {
	s, err := x.runs.state(x.ctx, x.id)
	if err != nil {
		return err
	}
	if s.last == 0 {
		x.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return x.replayChat(s)
}

// replayChat sends the newest reply from its start. The client replaces its own copy, which has the same id.
func (x *exchange) replayChat(s state) error {
	t := newTranscript(x.id)
	if err := x.catchUp(t, max(0, s.Turn-1), s.last); err != nil {
		return err
	}
	v := x.beginChat(t, max(1, s.Turn))
	show(v, t.items)
	return x.streamChat(v, s.last, s.Turn)
}

func turnID(seq int64) string { return fmt.Sprint("turn-", seq) }

func (x *exchange) chatHistory() error {
	s, err := x.runs.existing(x.ctx, x.id)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // a chat that has not begun has no messages
		return err
	}
	t := newTranscript(x.id)
	if err := x.catchUp(t, 0, s.last); err != nil {
		return err
	}
	messages := []chatMessage{}
	for _, it := range t.items {
		if it.kind == saidItem && !it.message.Steering {
			messages = append(messages, chatMessage{it.id, "user", saidParts(it)}, chatMessage{turnID(it.seq), "assistant", nil})
		} else if len(messages) > 0 {
			reply := &messages[len(messages)-1]
			reply.Parts = append(reply.Parts, partsOf(it, slices.Contains(t.waiting, it))...)
		}
	}
	return x.reply(http.StatusOK, slices.DeleteFunc(messages, func(m chatMessage) bool { return len(m.Parts) == 0 }))
}

func saidParts(it *item) (parts []chatPart) {
	for _, part := range it.message.Parts {
		if !part.IsMedia() {
			parts = append(parts, chatPart{Type: "text", Text: &part.Text})
			continue
		}
		mediaType, encoded := encodedMedia(part)
		parts = append(parts, chatPart{Type: "file", MediaType: mediaType, URL: "data:" + mediaType + ";base64," + encoded})
	}
	return parts
}

// partsOf returns what a client has made of an item's chunks.
func partsOf(it *item, waits bool) []chatPart {
	switch {
	case it.kind == saidItem:
		return []chatPart{{Type: "steering-message", ID: it.id, Parts: saidParts(it)}}
	case it.kind == stepItem:
		return []chatPart{{Type: "step-start"}}
	case it.kind != callItem && it.by.isTop():
		return []chatPart{{Type: chatTextTypes[it.kind], Text: new(it.text.String()), State: "done"}}
	case it.kind != callItem:
		return nil
	}
	part := chatPart{
		Type: "tool-" + it.call.Name, ToolCallID: it.id, State: "input-available", Input: it.call.Args,
		ProviderExecuted: new(!waits || !it.wantsValue()), ToolMetadata: it.chatFacts(waits),
	}
	if it.question != nil && !it.wantsValue() && (waits || it.approved != nil) {
		part.State, part.Approval = "approval-requested", &chatApproval{ID: it.question.ID, Approved: it.approved, RequestReason: it.question.Reason, Descriptor: it.question}
	}
	switch {
	case it.result == nil && part.Approval != nil && !waits:
		part.State = "approval-responded"
	case it.result == nil:
	case it.wasDenied():
		part.State = "output-denied"
	case it.result.Failed:
		part.State, part.ErrorText = "output-error", new(it.result.Text())
	default:
		part.State, part.Output = "output-available", quoted(it.result.Text())
	}
	if it.result == nil || it.result.Data == nil {
		return []chatPart{part}
	}
	return []chatPart{part, {Type: "data-result", ID: it.id, Data: it.result.Data}}
}

func quoted(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}

func (it *item) wantsValue() bool { return it.question != nil && it.question.Schema != nil }

func (it *item) wasDenied() bool { return it.approved != nil && !*it.approved && !it.wantsValue() }

func (it *item) chatFacts(waits bool) *chatCallFacts {
	facts := &chatCallFacts{Agent: it.agent}
	if it.by.call != nil {
		facts.ParentCall = it.by.call.id
	}
	if waits && it.wantsValue() {
		facts.Question = it.question
	}
	return facts
}
