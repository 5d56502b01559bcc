package flow_test

import (
	"context"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAStrongerModelIsPaidForOnlyAfterAFailure(t *testing.T) {
	writing := func(text string) provider.Provider {
		return provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			if request.Messages[len(request.Messages)-1].Role == provider.Tool {
				return pt.Say(text)(ctx, request)
			}
			return write("answer", text)(ctx, request)
		})
	}
	for attempts, around := range map[int]agent.Middleware{
		2: func(next agent.Agent) agent.Agent { return flow.Until(next, 3) },
		4: func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next, next}, flow.WithWaves(3)) },
	} {
		is, p, dearest := is.New(t), filetest.New(t, nil), pt.New()
		a := on(t, flow.Escalate(writing("wrong"), writing("right"), dearest), architect.WithMiddleware(around, eval.Gates(rightAnswer)))
		session, err := architect.Ask(workspace.With(t.Context(), p.Workspace), a, "answer")
		is.NoErr(err)
		is.Equal([]any{session.Answer(), len(flow.Attempts(session)), len(dearest.Requests())}, []any{"right", attempts, 0})
		is.Equal(flow.Result(session).Answer(), "right")
		is.True(strings.HasSuffix(p.Read("answer"), "right") && flow.Pending(session) == nil)
	}
}
