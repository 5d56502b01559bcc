package report

import (
	"cmp"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
)

// An Attempt is one of the attempts or rounds of a run.
type Attempt struct {
	Passed       bool              `json:"passed"`
	Chosen       bool              `json:"chosen"`
	Error        string            `json:"error,omitempty"`
	Output       string            `json:"output"`
	Steps        int               `json:"steps"`
	FilesChanged []string          `json:"files_changed,omitempty"` // of an attempt; rounds share theirs
	Gates        []eval.GateResult `json:"quality_gates,omitempty"`
}

// Describe fills in what the session holds. After a flow, the steps, calls and checks are those of the work that was chosen.
func (r *Report) Describe(s *agent.Session, shape config.Run) {
	work, owner := flow.Result(s), s
	r.SessionID, r.Output = s.ID(), cmp.Or(Output(s), Output(work))
	r.Evaluation, r.Gates = eval.LastVerdict(work), eval.GateResults(work)
	r.Structured = eval.JSON(s)
	if r.Structured != nil {
		r.Output = string(r.Structured)
	}
	if proposal := flow.Proposal(s); shape.Isolated && proposal != nil {
		owner = proposal
	}
	r.FilesChanged = append(r.FilesChanged, owner.FilesChanged()...)
	r.IgnoredChanged = owner.IgnoredFilesChanged()
	if attempts := flow.Attempts(owner); shape.Attempts > 1 && len(attempts) > 0 {
		r.Attempts, owner = describe(attempts), attempts[len(attempts)-1].Session
		if i := slices.IndexFunc(attempts, func(a flow.Attempt) bool { return a.Chosen }); i >= 0 {
			owner = attempts[i].Session
		} else {
			r.Output = "" // it would speak of work that was thrown away
		}
	}
	counted := []*agent.Session{owner}
	if shape.Rounds > 1 {
		r.Rounds = describe(flow.Attempts(owner))
		for i := range r.Rounds {
			r.Rounds[i].FilesChanged = nil
		}
		for _, round := range flow.Attempts(owner) {
			counted = append(counted, round.Session)
		}
	}
	for _, session := range counted {
		r.Steps += session.Steps()
	}
	r.ToolsUsed = slices.DeleteFunc(r.ToolsUsed, func(use toolUse) bool {
		return !slices.ContainsFunc(counted, func(session *agent.Session) bool { return session.ID() == use.session })
	})
}

func describe(attempts []flow.Attempt) []Attempt {
	described := make([]Attempt, len(attempts))
	for i, a := range attempts {
		work, outcome := flow.Result(a.Session), a.Session.Outcome()
		described[i] = Attempt{
			Passed: outcome.Status == agent.Succeeded, Chosen: a.Chosen, Error: outcome.Error, Output: Output(work), Steps: work.Steps(),
			FilesChanged: a.Session.FilesChanged(), Gates: eval.GateResults(work),
		}
	}
	return described
}
