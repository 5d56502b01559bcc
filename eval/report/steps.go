package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Step is one reply of the model, with what led to it and what came of it.
type Step struct {
	// Attempt names the round or candidate that it belongs to, such as "2" or "2.1", if the run had several.
	Attempt string `json:"attempt,omitempty"`
	// Heard holds what the model was told since its last reply, besides the results of calls.
	Heard []Remark `json:"heard,omitempty"`
	Text  string   `json:"text,omitempty"`
	Calls []Call   `json:"calls,omitempty"`
	Diffs []Diff   `json:"diffs,omitempty"`
	// Began is zero for a step that an older version stored. USD is nil then, and if a model has no known price.
	Began   time.Time `json:"began,omitzero"`
	Seconds float64   `json:"seconds"`
	USD     *float64  `json:"usd"`
}

// A Remark is a message to the model.
type Remark struct {
	// From is empty for the user, and otherwise names a part of the agent, such as "gate".
	From string `json:"from,omitempty"`
	Text string `json:"text"`
	// Attached describes the files that came with it.
	Attached []string `json:"attached,omitempty"`
}

// A Call is a tool call and its result.
type Call struct {
	Tool      string `json:"tool"`
	Subject   string `json:"subject,omitempty"`
	Arguments string `json:"arguments"`
	Output    string `json:"output"`
	Failed    bool   `json:"failed,omitempty"`
	Refused   bool   `json:"refused,omitempty"`
	// Images are those in the result. Only the HTML page has them.
	Images []tool.Image `json:"-"`
}

// A Diff is a change with its lines.
type Diff struct {
	Change
	Text string `json:"diff"`
	// Undone says that the user has taken it back since.
	Undone bool `json:"undone,omitempty"`
}

// timelineOf returns the steps of a session and of its attempts. Owners are the sessions above it.
func timelineOf(session *agent.Session, prices cost.Prices, attempt string, owners []*agent.Session) ([]Step, error) {
	past, err := session.Timeline(owners...)
	steps := stepsFrom(session.Messages(), past, prices)
	attempts := flow.Attempts(session)
	if n := len(past); n > 0 && len(attempts) > 0 && past[n-1].Began.IsZero() && len(steps[n-1].Calls) == 0 {
		steps = slices.Delete(steps, n-1, n) // the flow only passed on an attempt's answer
	}
	if own := slices.IndexFunc(steps, func(s Step) bool { return !s.Began.IsZero() }); own > 0 && len(owners) > 0 {
		steps = steps[own:] // those before are its parent's
	}
	for i := range steps {
		steps[i].Attempt = attempt
	}
	for i, a := range attempts {
		name := attempt
		if len(attempts) > 1 {
			name = strings.TrimPrefix(fmt.Sprintf("%s.%d", attempt, i+1), ".")
		}
		inner, innerErr := timelineOf(a.Session, prices, name, append([]*agent.Session{session}, owners...))
		steps, err = append(steps, inner...), errors.Join(err, innerErr)
	}
	return steps, err
}

// stepsFrom has one step for each of past, and one more for words that no reply followed.
func stepsFrom(messages []provider.Message, past []agent.PastStep, prices cost.Prices) (steps []Step) {
	results := map[string]*tool.Result{}
	for _, message := range messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				results[part.Result.CallID] = part.Result
			}
		}
	}
	next := 0
	for _, p := range past {
		reply := messages[p.Reply]
		step := Step{Heard: remarksIn(messages[next:p.Reply]), Text: reply.Text(), Began: p.Began, Seconds: p.Took.Round(time.Millisecond).Seconds()}
		if !p.Began.IsZero() {
			step.USD = dollars(prices.Total(p.Spend).Bill)
		}
		for _, call := range reply.Calls() {
			step.Calls = append(step.Calls, callOf(call, results[call.ID]))
		}
		for _, d := range p.Diffs {
			step.Diffs = append(step.Diffs, Diff{Change: counted(d.Path, d.Op, d.Text), Text: d.Text, Undone: d.Undone})
		}
		steps, next = append(steps, step), p.Reply+1
	}
	if unanswered := remarksIn(messages[next:]); len(unanswered) > 0 && len(past) > 0 {
		steps = append(steps, Step{Heard: unanswered})
	}
	return steps
}

func remarksIn(messages []provider.Message) (remarks []Remark) {
	for _, message := range messages {
		if message.Role == provider.User {
			remarks = append(remarks, remarkOf(message))
		}
	}
	return remarks
}

func remarkOf(message provider.Message) Remark {
	remark := Remark{From: message.Origin}
	for i, part := range message.Parts {
		name, isAttachment := strings.CutPrefix(strings.TrimSpace(part.Text), `<attachment name="`)
		switch {
		case part.Image != nil:
			remark.Attached = append(remark.Attached, part.Image.MediaType)
		case part.Document != nil:
			remark.Attached = append(remark.Attached, cmp.Or(part.Document.Name, part.Document.MediaType))
		case i > 0 && isAttachment:
			name, _, _ = strings.Cut(name, `"`)
			remark.Attached = append(remark.Attached, name)
		default:
			remark.Text += part.Text
		}
	}
	return remark
}

func callOf(call tool.Call, result *tool.Result) Call {
	described := Call{Tool: call.Name, Subject: call.Subject(), Arguments: string(call.Args), Output: "This call has no result.", Failed: true}
	if result == nil {
		return described
	}
	described.Output, described.Failed, described.Refused = result.Text(), result.Failed, result.Refused
	for _, part := range result.Parts {
		if part.Image != nil {
			described.Images = append(described.Images, *part.Image)
		}
	}
	return described
}

func (s *Step) mask(mask func(...*string)) {
	mask(&s.Text)
	for i := range s.Heard {
		mask(&s.Heard[i].Text)
		for j := range s.Heard[i].Attached {
			mask(&s.Heard[i].Attached[j])
		}
	}
	for i := range s.Calls {
		c := &s.Calls[i]
		mask(&c.Tool, &c.Subject, &c.Arguments, &c.Output)
	}
	for i := range s.Diffs {
		mask(&s.Diffs[i].Path, &s.Diffs[i].Text)
	}
}

// title says in one line what a step did.
func (s Step) title() string {
	var calls []string
	for _, call := range s.Calls {
		calls = append(calls, strings.TrimSpace(call.Tool+" "+call.Subject))
	}
	return cmp.Or(strings.Join(calls, "; "), s.Text, "no reply")
}

// facts gives a step's time and cost, as far as they are known.
func (s Step) facts() string {
	if s.Began.IsZero() {
		return ""
	}
	return duration(s.Seconds) + ", " + amount(s.USD)
}

func duration(seconds float64) string {
	if seconds < time.Minute.Seconds() {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
