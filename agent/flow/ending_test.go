package flow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAFailedAttemptDoesNotHideAnInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan struct{})
	_, err := architect.Ask(ctx, flow.BestOf([]agent.Agent{
		agent.Func(func(context.Context, *agent.Session) error { close(failed); return agent.ErrCheckFailed }),
		agent.Func(func(context.Context, *agent.Session) error { <-failed; cancel(); return ctx.Err() }),
	}), "work")
	is.New(t).True(errors.Is(err, context.Canceled) && !errors.Is(err, agent.ErrCheckFailed))
}

func TestAWinnerThatConflictsCanBeAppliedLater(t *testing.T) {
	is := is.New(t)
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	file := filepath.Join(ws.Dir(), "a.txt")
	meanwhile := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		is.NoErr(os.WriteFile(file, []byte("the user's"), 0o644))
		return providertest.Say("Done.")(ctx, request)
	}
	a, err := architect.New(providertest.New(providertest.Call("write_file", `{"path":"a.txt","content":"won"}`), meanwhile), architect.WithWorkspacePerRun())
	is.NoErr(err)
	session, err := architect.Ask(workspace.With(t.Context(), ws), flow.BestOf([]agent.Agent{a}), "write")
	_, conflict := errors.AsType[*workspace.ConflictError](err)
	is.True(conflict)

	is.NoErr(os.Remove(file))
	is.NoErr(flow.Apply(t.Context(), ws, session))
	content, err := os.ReadFile(file)
	is.NoErr(err)
	is.Equal(string(content), "won")
}
