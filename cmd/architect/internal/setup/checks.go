package setup

import (
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
)

// checks returns the judge and the gates. The gates are inside, so that no judge is paid to look at work that fails them.
func (r *Rig) checks(profile agent.Profile) (checks []agent.Middleware, err error) {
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
		checks = append(checks, eval.Judge(judge, options...))
	}
	return append(checks, r.gates...), nil
}
