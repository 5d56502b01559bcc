package agent

import (
	"context"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/refusals"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
)

// passRefusalUp notes a refused call in the session of each call that it was made inside, as by a sub-agent.
func (a *attempt) passRefusalUp(ctx context.Context) {
	subject := text.Ends(redact.From(ctx).Mask(a.call.Subject()), refusalLimit)
	refusal := refusals.Refusal{Tool: a.call.Name, Subject: subject, Reason: text.Ends(a.result.Text(), refusalLimit)}
	for {
		around, inside := ctx.Value(runinfo.InvocationKey{}).(*invocation)
		if !inside {
			return
		}
		ctx = around.Context
		if around.attempt.key != "" { // any other call is in no history, and so in no report
			_ = refusals.AddInside(state.From(ctx), around.CallID(), refusal) // it fails only for a value of another type
		}
	}
}
