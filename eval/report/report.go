// Package report says how a run went, in a form that a team can read: Markdown for a pull request or a job summary,
// one HTML page to look through, JSON for programs, and SARIF for the findings of a review.
package report

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/refusals"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Version is the version of a report's JSON form.
const Version = 1

// Status says whether a run did its work.
type Status string

// The statuses.
const (
	Success Status = "success"
	Partial Status = "partial" // it was stopped, as by a limit or a check
	Failed  Status = "failed"
)

// A Report is plain data, so you can change it before you write it. encoding/json gives its JSON form.
type Report struct {
	Version    int    `json:"version"`
	Status     Status `json:"status"`
	StopReason string `json:"stop_reason,omitempty"`
	Error      string `json:"error,omitempty"`
	Session    string `json:"session_id,omitempty"`
	// Task is the session's first request, and Models are those that it used, the agent's own first.
	Task   string   `json:"task,omitempty"`
	Models []string `json:"models,omitempty"`
	Answer string   `json:"answer"`
	// Review is for you to set, if the run was one.
	Review  *Review  `json:"review,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Proposed says that the run was isolated, and its changes are not in the workspace.
	Proposed bool              `json:"proposed,omitempty"`
	Checks   []eval.GateResult `json:"checks,omitempty"`
	Verdict  *eval.Verdict     `json:"evaluation,omitempty"`
	Attempts []Attempt         `json:"attempts,omitempty"`
	// Refused, Steps and Cost cover every attempt, also those that were thrown away.
	Refused []Refusal `json:"refused,omitempty"`
	Steps   int       `json:"steps"`
	Cost    Cost      `json:"cost"`
	// Diffs has the lines of each of Changes, and Timeline every step of the session. They need [WithSteps].
	Diffs    []Diff `json:"diffs,omitempty"`
	Timeline []Step `json:"timeline,omitempty"`
}

// A Change is one changed file. A binary file has no lines.
type Change struct {
	Path    string  `json:"path"`
	Op      tool.Op `json:"op"`
	Added   int     `json:"lines_added"`
	Removed int     `json:"lines_removed"`
}

// An Attempt is a round, a candidate or a stage of a flow.
type Attempt struct {
	Passed bool   `json:"passed"`
	Chosen bool   `json:"chosen"`
	Error  string `json:"error,omitempty"`
	Steps  int    `json:"steps"`
	// Attempts are those of a flow inside it, such as a candidate's rounds.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// A Refusal is a call that was not run, or whose changes were reverted.
type Refusal struct {
	Tool string `json:"tool"`
	// Subject is as in [tool.Call.Subject].
	Subject string `json:"subject,omitempty"`
	Reason  string `json:"reason"`
	// Inside names the sub-agent, or the other tool, that made the call. It is empty for a call of the agent itself.
	Inside string `json:"inside,omitempty"`
}

func (r Refusal) title() string {
	title := r.Tool + " " + r.Subject
	if r.Inside != "" {
		return r.Inside + " › " + title
	}
	return title
}

// An Option configures [Of].
type Option func(*settings)

type settings struct {
	prices cost.Prices
	steps  bool
}

// WithSteps adds the diffs, and each step with its calls, changes, time and cost. The refusals are then those of the
// whole session.
func WithSteps() Option { return func(s *settings) { s.steps = true } }

// WithPrices adds prices of your own.
func WithPrices(prices cost.Prices) Option { return func(s *settings) { s.prices = prices } }

// Of describes a session's latest run. It needs nothing but the session, so it works on one that was loaded from a store.
// The changes and the cost are those of the whole session.
func Of(session *agent.Session, options ...Option) (*Report, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	outcome, work := session.Outcome(), flow.Result(session)
	r := &Report{
		Version: Version, Status: Partial, StopReason: string(outcome.Stop), Error: outcome.Error, Session: session.ID(),
		Checks: eval.GateResults(work), Verdict: eval.LastVerdict(work),
		Attempts: attemptsOf(session), Refused: refusalsOf(session, s.steps), Steps: stepsOf(session),
	}
	switch outcome.Status {
	case agent.Succeeded:
		r.Status = Success
	case agent.Failed:
		r.Status = Failed
	case agent.Interrupted:
		r.StopReason = "interrupted"
	case "":
		r.StopReason = "no_ending" // it is under way, or its process died
	default:
	}
	if session.Answered() {
		r.Answer = session.Answer()
	}
	r.Task, r.Models, r.Cost = taskOf(session), modelsOf(session), CostOf(session, s.prices)
	owner := session
	if proposal := flow.Pending(session); proposal != nil {
		owner, r.Proposed = proposal, true
	}
	changes, err := owner.Changes()
	for _, change := range changes {
		lines := workspace.FormatChanges([]tool.Change{change})
		r.Changes = append(r.Changes, counted(change.Path, change.Op, lines))
		if s.steps {
			r.Diffs = append(r.Diffs, Diff{Change: r.Changes[len(r.Changes)-1], Text: lines})
		}
	}
	if !s.steps {
		return r, err
	}
	timeline, timelineErr := timelineOf(session, s.prices, "", nil)
	r.Timeline = timeline
	return r, errors.Join(err, timelineErr)
}

// Count returns how many lines a change adds and removes.
func Count(change tool.Change) Change {
	return counted(change.Path, change.Op, workspace.FormatChanges([]tool.Change{change}))
}

func counted(path string, op tool.Op, diff string) Change {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return Change{Path: path, Op: op, Added: strings.Count(hunks, "\n+"), Removed: strings.Count(hunks, "\n-")}
}

func taskOf(session *agent.Session) string {
	for _, message := range session.Messages() {
		if message.IsRequest() {
			return remarkOf(message).Text
		}
	}
	return ""
}

func modelsOf(session *agent.Session) (models []string) {
	spend := session.Spend()
	for _, isAgents := range []bool{true, false} {
		for _, row := range spend {
			if name := row.Model.String(); (row.Source == provider.SourceAgent) == isAgents && name != "" && !slices.Contains(models, name) {
				models = append(models, name)
			}
		}
	}
	return models
}

// shortfall returns the reason of a run that did not succeed, if it has one.
func (r *Report) shortfall() string {
	if r.Status == Success {
		return ""
	}
	return r.StopReason
}

func (r *Report) changesTitle() string {
	if r.Proposed {
		return "Proposed changes, not yet applied"
	}
	return "Changes"
}

func attemptsOf(session *agent.Session) (described []Attempt) {
	attempts := flow.Attempts(session)
	if len(attempts) == 1 { // there was nothing to choose from, as in an isolated run
		return attemptsOf(attempts[0].Session)
	}
	for _, a := range attempts {
		outcome := a.Session.Outcome()
		described = append(described, Attempt{
			Passed: outcome.Status == agent.Succeeded, Chosen: a.Chosen, Error: outcome.Error,
			Steps: stepsOf(a.Session), Attempts: attemptsOf(a.Session),
		})
	}
	return described
}

func stepsOf(session *agent.Session) int {
	steps := session.Steps()
	for _, attempt := range flow.Attempts(session) {
		steps += stepsOf(attempt.Session)
	}
	return steps
}

func refusalsOf(session *agent.Session, ofAllRequests bool) (found []Refusal) {
	calls, values := map[string]tool.Call{}, state.From(session.Context(context.Background()))
	for _, message := range session.Messages() {
		if message.IsRequest() && !ofAllRequests {
			found = nil
		}
		for _, part := range message.Parts {
			if part.Call != nil {
				calls[part.Call.ID] = *part.Call
				for _, inner := range refusals.Inside(values, part.Call.ID) {
					found = append(found, Refusal{Tool: inner.Tool, Subject: inner.Subject, Reason: inner.Reason, Inside: part.Call.Name})
				}
			}
			if result := part.Result; result != nil && result.Refused {
				found = append(found, Refusal{Tool: result.Name, Subject: calls[result.CallID].Subject(), Reason: result.Text()})
			}
		}
	}
	for _, attempt := range flow.Attempts(session) {
		found = append(found, refusalsOf(attempt.Session, false)...)
	}
	return found
}

// Mask hides the masker's keys and secrets in all of the report's text. Call it before you write the report,
// because a value that has been cut short or escaped can no longer be found.
func (r *Report) Mask(secrets *redact.Masker) {
	mask := func(texts ...*string) {
		for _, text := range texts {
			*text = secrets.Mask(*text)
		}
	}
	masked := func(texts []string) []string {
		texts = slices.Clone(texts)
		for i := range texts {
			mask(&texts[i])
		}
		return texts
	}
	mask(&r.Error, &r.Answer, &r.Task)
	for i := range r.Diffs {
		mask(&r.Diffs[i].Path, &r.Diffs[i].Text)
	}
	for i := range r.Timeline {
		r.Timeline[i].mask(mask)
	}
	for i := range r.Changes {
		mask(&r.Changes[i].Path)
	}
	r.Checks = slices.Clone(r.Checks) // they may be the session's own
	for i := range r.Checks {
		mask(&r.Checks[i].Name, &r.Checks[i].Output)
		if r.Checks[i].Proof != nil {
			proof := *r.Checks[i].Proof
			mask(&proof.Check, &proof.Output)
			proof.Tests, proof.Fix, proof.Weakened = masked(proof.Tests), masked(proof.Fix), masked(proof.Weakened)
			r.Checks[i].Proof = &proof
		}
	}
	for i := range r.Refused {
		mask(&r.Refused[i].Tool, &r.Refused[i].Subject, &r.Refused[i].Reason)
	}
	if r.Verdict != nil {
		r.Verdict = new(*r.Verdict)
		r.Verdict.Issues = masked(r.Verdict.Issues)
		mask(&r.Verdict.Suggestion)
	}
	if r.Review != nil {
		mask(&r.Review.Summary)
		for i := range r.Review.Findings {
			mask(&r.Review.Findings[i].Path, &r.Review.Findings[i].Message)
		}
	}
	var maskAttempts func([]Attempt)
	maskAttempts = func(attempts []Attempt) {
		for i := range attempts {
			mask(&attempts[i].Error)
			maskAttempts(attempts[i].Attempts)
		}
	}
	maskAttempts(r.Attempts)
}
