package report

import (
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	evalreport "github.com/architect-sdk/architect/eval/report"
)

// Keep notes the session that the run works on, for [Report.ForPeople].
func (r *Report) Keep(session *agent.Session, prices cost.Prices) {
	r.session, r.prices = session, prices
}

// ForPeople returns what --report writes. It has the ending even of a run that never began, and is never nil.
func (r *Report) ForPeople(withSteps bool) (page *evalreport.Report, err error) {
	page = &evalreport.Report{Version: evalreport.Version, Cost: evalreport.Cost{USD: new(0.0)}}
	if r.session != nil {
		options := []evalreport.Option{evalreport.WithPrices(r.prices)}
		if withSteps {
			options = append(options, evalreport.WithSteps())
		}
		page, err = evalreport.Of(r.session, options...)
	}
	page.Status, page.StopReason, page.Error, page.Answer = evalreport.Status(r.Status), r.StopReason, r.Error, r.Output
	return page, err
}
