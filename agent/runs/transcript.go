package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A transcript turns events into the things that a front end shows. Both protocols are views of it.
type transcript struct {
	view  view
	items []*item
	// ending is the top run's session_end, unless it has gone on since.
	ending *hook.Event
	// waiting holds the calls of its pause that nobody has decided.
	waiting []*item

	top      *speaker
	speakers map[string]*speaker // by run, and by session
	calls    map[callName]*item
	answer   string // the text of the top agent's last reply
}

// A view hears of each change to a transcript.
type view interface {
	// add shows a new item. A text is still empty.
	add(*item)
	// grow adds to a text.
	grow(it *item, piece string)
	// finish ends a text, or shows a call's result.
	finish(*item)
	// void takes back the top agent's last step and its items.
	void()
	// notice passes on an event that changes no item.
	notice(hook.Event)
}

// unseen is the view of a transcript that only catches up.
type unseen struct{}

func (unseen) add(*item)          {}
func (unseen) grow(*item, string) {}
func (unseen) finish(*item)       {}
func (unseen) void()              {}
func (unseen) notice(hook.Event)  {}

type itemKind int

const (
	saidItem    itemKind = iota // by the user
	stepItem                    // begins a reply of the top agent
	textItem                    // of a reply
	thoughtItem                 // the reasoning of a reply
	callItem
)

type item struct {
	kind  itemKind
	id    string
	seq   int64    // of the event that began it
	by    *speaker // nil for the user
	agent string
	reply string // the id of the reply that it belongs to

	message *provider.Message

	text strings.Builder
	open bool

	call     tool.Call
	listed   bool      // it is among the items. A call is from when it starts, waits or has its result
	question *question // the latest
	approved *bool     // the answer to that
	result   *tool.Result
}

// A speaker is the top agent, a sub-agent or a flow's child.
type speaker struct {
	session string
	name    string
	parent  *speaker // nil for the top agent
	call    *item    // that started it, if any

	reply         string // the id of its last reply
	step          int
	replying      bool
	text, thought *item
}

func (s *speaker) isTop() bool { return s.parent == nil }

func newTranscript(session string) *transcript {
	top := &speaker{session: session}
	return &transcript{view: unseen{}, top: top, speakers: map[string]*speaker{session: top}, calls: map[callName]*item{}}
}

func (t *transcript) speakerOf(event *hook.Event) *speaker {
	if event.Parent == "" {
		return t.top
	}
	s := t.speakers[event.Session]
	if s == nil {
		parent := cmp.Or(t.speakers[event.Parent], t.top)
		s = &speaker{session: event.Session, parent: parent, call: t.calls[callName{parent.session, event.ParentCall}]}
	}
	s.name = cmp.Or(event.Agent, s.name)
	t.speakers[event.Session], t.speakers[event.Run] = s, s
	return s
}

func (t *transcript) apply(event hook.Event) {
	s := t.speakerOf(&event)
	switch event.Kind {
	case hook.UserMessage:
		if s.isTop() {
			t.hear(&event)
		}
	case hook.Text, hook.Reasoning:
		if isAgents(&event) {
			t.write(s, &event, event.Text)
		}
	case hook.PostLLMCall:
		if isReply(&event) {
			t.completeReply(s, &event)
		}
	case hook.Retry, hook.Failover:
		t.retry(s, &event)
	case hook.ToolStart:
		t.list(t.callOf(s, *event.Call), &event)
	case hook.ToolResult:
		t.result(s, &event)
	case hook.Pause:
		t.pause(&event)
	case hook.Approval:
		t.decided(&event)
	case hook.AgentComplete, hook.SessionStart, hook.SessionEnd:
		t.mark(s, &event)
	case hook.ToolProgress, hook.Check, hook.HandOff, hook.Spend, hook.BudgetWarning, hook.ContextCompress:
		t.view.notice(forClient(event))
	}
}

func (t *transcript) add(it *item, event *hook.Event) *item {
	it.seq, it.agent = event.Seq, cmp.Or(it.agent, event.Agent)
	t.items = append(t.items, it)
	t.view.add(it)
	return it
}

func (t *transcript) hear(event *hook.Event) {
	if !event.Message.Steering {
		t.closeAll()
		t.top.reply, t.answer, t.waiting, t.ending = "", "", nil, nil
	}
	t.add(&item{kind: saidItem, id: event.MessageID, message: event.Message}, event)
}

func (t *transcript) beginReply(s *speaker, event *hook.Event) {
	if s.replying {
		return
	}
	s.reply, s.step, s.replying = fmt.Sprint("reply-", event.Seq), event.Step, true
	if s.isTop() {
		t.add(&item{kind: stepItem, id: s.reply, by: s}, event)
	}
}

func (t *transcript) write(s *speaker, event *hook.Event, piece string) {
	if piece == "" {
		return
	}
	t.beginReply(s, event)
	it := &s.text
	fresh := &item{kind: textItem, id: s.reply, by: s, reply: s.reply, open: true}
	if event.Kind == hook.Reasoning {
		it, fresh.kind, fresh.id = &s.thought, thoughtItem, fmt.Sprint("thought-", event.Seq)
	} else {
		t.close(&s.thought)
	}
	if *it == nil {
		*it = t.add(fresh, event)
	}
	(*it).text.WriteString(piece)
	t.view.grow(*it, piece)
}

func (t *transcript) close(open **item) {
	if it := *open; it != nil {
		it.open, *open = false, nil
		t.view.finish(it)
	}
}

func (t *transcript) endReply(s *speaker) {
	t.close(&s.thought)
	t.close(&s.text)
	s.replying = false
}

func (t *transcript) closeAll() {
	for _, s := range t.speakers {
		t.endReply(s)
	}
}

// completeReply adds the text that was not streamed, and notes the reply's calls.
func (t *transcript) completeReply(s *speaker, event *hook.Event) {
	t.beginReply(s, event)
	message, streamed := event.Response.Message, ""
	if s.text != nil {
		streamed = s.text.text.String()
	}
	if rest, ok := strings.CutPrefix(message.Text(), streamed); ok {
		t.write(s, event, rest)
	}
	t.endReply(s)
	for _, call := range message.Calls() {
		delete(t.calls, callName{s.session, call.ID}) // a void reply may have had the same id
		t.callOf(s, call).agent = event.Agent
	}
	if s.isTop() {
		t.answer = message.Text()
	}
}

// retry takes back the top agent's reply. After a crash that may be a whole one, with calls.
func (t *transcript) retry(s *speaker, event *hook.Event) {
	if !isAgents(event) {
		return
	}
	afterCrash := event.Err == nil && event.Step == s.step
	isVoid := s.isTop() && (s.replying || afterCrash)
	t.endReply(s)
	first := slices.IndexFunc(t.items, func(it *item) bool { return it.kind == stepItem && it.id == s.reply })
	if !isVoid || first < 0 {
		return
	}
	t.closeAll()
	said := slices.DeleteFunc(slices.Clone(t.items[first:]), func(it *item) bool { return it.kind != saidItem })
	t.items, t.answer, s.reply = t.items[:first], "", ""
	t.view.void()
	for _, it := range said {
		t.items = append(t.items, it)
		t.view.add(it)
	}
}

func (t *transcript) callOf(s *speaker, call tool.Call) *item {
	name := callName{s.session, call.ID}
	if t.calls[name] == nil {
		id := call.ID
		if !s.isTop() { // each sub-agent's model numbers its calls afresh
			id = s.session + "-" + id
		}
		t.calls[name] = &item{kind: callItem, id: id, by: s, reply: s.reply}
	}
	it := t.calls[name]
	it.call = call
	return it
}

func (t *transcript) list(call *item, event *hook.Event) {
	if !call.listed {
		call.listed = true
		t.add(call, event)
	}
}

func (t *transcript) result(s *speaker, event *hook.Event) {
	if t.calls[callName{s.session, event.Call.ID}] == nil {
		return // the call was made before the part of the log that this transcript has
	}
	call := t.callOf(s, *event.Call)
	t.list(call, event)
	call.result = event.Result
	t.view.finish(call)
}

func (t *transcript) pause(event *hook.Event) {
	t.waiting = nil
	for _, waiting := range event.Waiting {
		s := t.speakers[waiting.Session]
		if s == nil {
			s = &speaker{session: waiting.Session, name: waiting.Agent, parent: t.top}
			t.speakers[s.session] = s
		}
		call := t.callOf(s, waiting.Call)
		if !slices.Contains(t.waiting, call) { // a call that asks several things at once gets its answers one by one
			call.question, call.approved = questionOf(waiting), nil
			t.waiting = append(t.waiting, call)
			continue
		}
		extra := &item{kind: callItem, id: call.id + "-" + waiting.ID, by: s, reply: call.reply, call: waiting.Call, question: questionOf(waiting)}
		t.waiting = append(t.waiting, extra)
	}
}

func (t *transcript) decided(event *hook.Event) {
	t.waiting = slices.DeleteFunc(t.waiting, func(call *item) bool {
		if call.question.ID != event.PauseID {
			return false
		}
		call.approved = new(event.Err == nil)
		return true
	})
}

// mark handles the events that open and close a run.
func (t *transcript) mark(s *speaker, event *hook.Event) {
	if !s.isTop() {
		t.endReply(s)
		return
	}
	t.closeAll()
	if event.Kind == hook.SessionStart {
		t.ending, t.waiting = nil, nil
		return
	}
	// A tool, a flow or give_up can give an answer that no reply held.
	if event.Text != "" && event.Text != t.answer {
		t.answer = event.Text
		t.write(s, event, event.Text)
		t.endReply(s)
	}
	if event.Kind == hook.SessionEnd {
		t.ending = event
		for _, call := range t.waiting {
			t.list(call, event)
		}
	}
}

// show plays items to a view, as they stand now.
func show(v view, items []*item) {
	for _, it := range items {
		v.add(it)
		if it.text.Len() > 0 {
			v.grow(it, it.text.String())
		}
		if it.result != nil || it.text.Len() > 0 && !it.open {
			v.finish(it)
		}
	}
}

// catchUp reads the log from after+1 to last into the transcript.
func (x *exchange) catchUp(t *transcript, after, last int64) error {
	for event, err := range x.runs.stored(x.ctx, x.id, after, last) {
		if err != nil {
			return err
		}
		t.apply(event)
	}
	return nil
}

// keepUp follows the log until the run ends or pauses, or until a request after the one that began at turn.
func (x *exchange) keepUp(t *transcript, after, turn int64, out *stream) error {
	for event, err := range x.runs.follow(x.ctx, x.id, after, out.flush) {
		if err := cmp.Or(err, out.err); err != nil {
			return err
		}
		if event.Kind == hook.UserMessage && event.Parent == "" && !event.Message.Steering && event.Seq > turn {
			break
		}
		t.apply(event)
	}
	t.closeAll()
	return nil
}

// An ending is how a stream ends for a front end.
type ending struct {
	paused, cancelled bool
	failure           *serving.Failure
	cost              *float64
}

func (t *transcript) end() ending {
	if t.ending == nil { // a new request has taken its place
		return ending{cancelled: true}
	}
	end := ending{cost: t.ending.Cost}
	switch {
	case t.ending.Status == string(agent.Interrupted):
		end.cancelled = true
	case t.ending.Stop == string(agent.ErrPaused):
		end.paused, end.cancelled = len(t.waiting) > 0, len(t.waiting) == 0
	case t.ending.Err != nil:
		end.failure = serving.Explain(t.ending.Err)
	}
	return end
}
