package runs

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// This file reads AG-UI's requests. Only the last message and the answers to interrupts count: the session is the one
// true history, and a client cannot give the model tools or instructions.

type aguiInput struct {
	ThreadID, RunID string
	Messages        []struct {
		ID, Role string
		Content  json.RawMessage
	}
	Resume []aguiAnswer
}

type aguiAnswer struct {
	InterruptID, Status string
	Payload             json.RawMessage
}

// An aguiPart is one part of a user's message.
type aguiPart struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source *aguiSource `json:"source,omitempty"`
}

type aguiSource struct {
	Type     string `json:"type"`
	Value    string `json:"value"`
	MimeType string `json:"mimeType"`
}

// runAGUI takes what is new in a request. One with nothing new is a client that reconnects.
func (x *exchange) runAGUI() error {
	var in aguiInput
	if err := x.decode(&in); err != nil {
		return err
	}
	if err := x.name(in.ThreadID); err != nil {
		return err
	}
	m, err := x.aguiMessage(in)
	if err != nil {
		return err
	}
	t := newTranscript(x.id)
	before, err := x.runs.existing(x.ctx, x.id)
	if err != nil {
		return err
	}
	if err := x.catchUp(t, 0, before.last); err != nil {
		return err
	}
	decisions, err := x.aguiDecisions(t, in.Resume)
	if err != nil {
		return err
	}
	s, err := x.submitTogether(decisions, m)
	if err != nil {
		return err
	}
	if err := x.catchUp(t, before.last, s.last); err != nil {
		return err
	}

	v := &aguiView{out: x.beginStream(), t: t}
	t.view = v
	v.out.send(aguiEvent{Type: "RUN_STARTED", ThreadID: in.ThreadID, RunID: &in.RunID})
	isNew := len(decisions) > 0 || m != nil && m.seq > 0
	if !isNew || before.isDue() {
		v.restate()
	}
	if err := x.keepUp(t, s.last, s.Turn, v.out); err != nil {
		return err
	}
	v.end(in.ThreadID, in.RunID)
	return nil
}

// submitTogether stores decisions and a message as one change, so that the run does not go on between them.
func (x *exchange) submitTogether(decisions []agent.Decision, m *message) (state, error) {
	var edits []change
	if len(decisions) > 0 {
		decide, err := x.runs.deciding(x.ctx, x.id, decisions)
		if err != nil {
			return state{}, err
		}
		edits = append(edits, decide)
	}
	if m != nil {
		edits = append(edits, m.add)
	}
	return x.runs.submit(x.ctx, x.id, func(s *state) (all []hook.Event, err error) {
		phase, last := s.Phase, s.last
		for _, edit := range edits {
			woken := s.Phase
			s.Phase, s.last = phase, last+int64(len(all)) // a message beside decisions is a new request, and no steering
			events, err := edit(s)
			if err != nil {
				return nil, err
			}
			if len(events) == 0 {
				s.Phase = woken
			}
			all = append(all, events...)
		}
		s.last = last
		return all, nil
	})
}

// aguiMessage returns nil unless the last message is the user's.
func (x *exchange) aguiMessage(in aguiInput) (*message, error) {
	if len(in.Messages) == 0 || in.Messages[len(in.Messages)-1].Role != "user" {
		return nil, nil
	}
	last := in.Messages[len(in.Messages)-1]
	sent := []aguiPart{{Type: "text"}}
	if json.Unmarshal(last.Content, &sent[0].Text) != nil && json.Unmarshal(last.Content, &sent) != nil {
		return nil, invalid("a message's content must be a string or a list of parts")
	}
	var parts []tool.Part
	for _, each := range sent {
		part, err := tool.Part{Text: each.Text}, error(nil)
		switch {
		case each.Source == nil:
		case each.Source.Type == "data":
			part, err = attachment("", each.Source.Value)
		default:
			part, err = attachmentAt("", each.Source.Value)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return x.newMessage(last.ID, parts)
}

// aguiDecisions leaves out answers to what no longer waits. A client that was cut off must send those again.
func (x *exchange) aguiDecisions(t *transcript, answers []aguiAnswer) (decisions []agent.Decision, err error) {
	for _, answer := range answers {
		i := slices.IndexFunc(t.waiting, func(call *item) bool { return call.question.ID == answer.InterruptID })
		if i < 0 {
			continue
		}
		var approval struct {
			Approved   *bool
			Reason     string
			EditedArgs json.RawMessage
		}
		d := agent.Decision{Pause: answer.InterruptID, By: x.caller}
		switch {
		case answer.Status == "cancelled":
		case answer.Status != "resolved":
			return nil, invalid("the status of a resume entry must be resolved or cancelled")
		case t.waiting[i].wantsValue():
			d.Approved, d.Value = true, answer.Payload
		case json.Unmarshal(answer.Payload, &approval) != nil || approval.Approved == nil:
			return nil, invalid(`the payload of an approval must be like {"approved": true}`)
		default:
			d.Approved, d.Reason, d.Args = *approval.Approved, approval.Reason, approval.EditedArgs
		}
		decisions = append(decisions, d)
	}
	return decisions, nil
}

var approvalSchema = json.RawMessage(`{"type":"object","required":["approved"],"properties":{` +
	`"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"}}}`)

type aguiInterrupt struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	Message        string          `json:"message,omitempty"`
	ToolCallID     string          `json:"toolCallId"`
	ResponseSchema json.RawMessage `json:"responseSchema,omitempty"`
	Metadata       *question       `json:"metadata"`
	Subagent       string          `json:"subagentRunId,omitempty"`
}

func interruptOf(call *item) aguiInterrupt {
	q := call.question
	interrupt := aguiInterrupt{q.ID, "tool_call", q.Reason, call.id, approvalSchema, q, subagentOf(call)}
	if call.wantsValue() {
		interrupt.Reason, interrupt.ResponseSchema = "input_required", q.Schema
	}
	if interrupt.ResponseSchema[0] != '{' { // the schema "true", which the protocol does not take
		interrupt.ResponseSchema = nil
	}
	return interrupt
}

func subagentOf(it *item) string {
	if it.by == nil || it.by.isTop() {
		return ""
	}
	return it.by.session
}

func nameOf(s *speaker) string { return cmp.Or(s.name, "agent") }
