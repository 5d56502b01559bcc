package agent_test

import (
	"context"
	"errors"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

// Each sub-agent numbers its calls afresh, so two can make the very same call.
func TestARepeatedApprovalDoesNotCoverAnotherSubagentsCall(t *testing.T) {
	is := is.New(t)
	deploy, deploys := counter("deploy")
	sub := agent.Func(func(ctx context.Context, s *agent.Session) error {
		reply := pt.Call("deploy", "")
		if len(s.OpenCalls()) > 0 {
			reply = pt.Say("deployed")
		}
		return looped(pt.New(reply), deploy).Run(guard.With(ctx, guard.ConfirmAll), s)
	})
	delegate := pt.Call("sub", `{"task":"deploy"}`)
	a, s := looped(pt.New(delegate, delegate, pt.Say("done")), agent.AsTool("sub", "", sub)), saying("go")

	first, _ := errors.AsType[*agent.Pause](a.Run(t.Context(), s))
	is.NoErr(s.Approve(first.ID))
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrPaused))
	is.Equal(deploys.Load(), int32(1))
	is.True(s.Approve(first.ID) != nil)
}
