package setup

import (
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
)

// checks returns the flows, the judge and the gates. The gates are inside, so that no judge is paid to look at work that fails them.
func (r *Rig) checks(profile agent.Profile) (checks []agent.Middleware, err error) {
	var choosing []flow.Option
	if e := r.Config.Evaluation; e.Mode != "off" {
		judge, err := r.modelFor(profile.Name)
		if e.Model != "" {
			judge, err = r.other("evaluation.model", e.Endpoint, true)
		}
		if err != nil {
			return nil, err
		}
		options := []eval.JudgeOption{eval.WithThreshold(e.ConfidenceThreshold)}
		if e.Mode == "full" {
			options = append(options, eval.WithSendBacks(e.MaxRetries))
		}
		checks, choosing = append(checks, eval.Judge(judge, options...)), append(choosing, flow.WithJudge(judge))
	}
	return slices.Concat(r.flows(choosing), checks, r.gates), nil
}

// A Flow holds the flags --isolated, --rounds and --attempts. The zero Flow is one run in the workspace.
type Flow struct {
	Isolated         bool
	Rounds, Attempts int
}

// flows returns what --isolated, --attempts and --rounds ask for, the outermost first.
func (r *Rig) flows(choosing []flow.Option) (flows []agent.Middleware) {
	f := r.Flow
	if f.Isolated {
		flows = append(flows, flow.Isolated)
	}
	if f.Attempts > 1 {
		flows = append(flows, func(next agent.Agent) agent.Agent {
			return flow.BestOf(slices.Repeat([]agent.Agent{next}, f.Attempts), choosing...)
		})
	}
	if f.Rounds > 1 {
		flows = append(flows, func(next agent.Agent) agent.Agent { return flow.Until(next, f.Rounds) })
	}
	return flows
}
