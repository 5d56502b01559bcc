package config

import (
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
)

// checks returns the flows, the judge and the gates. The gates are inside, so that no judge is paid to look at work that fails them.
func (b *builder) checks(profile agent.Profile) (checks []agent.Middleware, err error) {
	var choosing []flow.Option
	if e := b.Evaluation; e.Mode != "off" {
		judge, err := b.modelFor(profile.Name)
		if e.Model != "" {
			judge, err = b.other("evaluation.model", e.Endpoint, true)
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
	return slices.Concat(b.flows(choosing), checks, b.kit.gates), nil
}

// flows returns what --isolated, --attempts and --rounds ask for, the outermost first.
func (c *Config) flows(choosing []flow.Option) (flows []agent.Middleware) {
	f := c.Run
	// A step up needs a fresh try to use it. Rounds that were asked for serve, and else waves or rounds are added.
	if tries := 1 + len(f.Escalate); f.Rounds <= 1 && f.Attempts > 1 {
		choosing = append(choosing, flow.WithWaves(tries))
	} else {
		f.Rounds = max(f.Rounds, tries)
	}
	if f.Isolated || f.Container != "" {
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
