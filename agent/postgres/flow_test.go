package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// bestOfThree has each attempt write its own answer, and then a file that needs approval. Only "right" passes the check.
func bestOfThree(t *testing.T, dir string, sessions store.Store, answers ...string) architect.Agent {
	var begun atomic.Int32
	model := provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		reply := done
		switch len(slices.DeleteFunc(slices.Clone(request.Messages), func(m provider.Message) bool { return m.Role != provider.Tool })) {
		case 0:
			reply = providertest.Call("write_file", fmt.Sprintf(`{"path":"answer.txt","content":%q}`, answers[begun.Add(1)-1]))
		case 1:
			reply = providertest.Call("write_file", `{"path":"release.txt","content":"go"}`)
		}
		return reply(ctx, request)
	})
	askBeforeRelease := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		if strings.Contains(string(action.Call.Args), "release.txt") {
			return guard.Verdict{Decision: guard.Ask, Reason: "a release"}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	gate := eval.Gate{Name: "answer", SendBacks: -1, Check: func(ctx context.Context) error {
		if answer, _ := workspace.From(ctx).ReadFile(ctx, "answer.txt"); string(answer) != "right" {
			return errors.New("not right")
		}
		return nil
	}}
	a, err := architect.New(model, architect.WithWorkspace(dir), architect.WithStore(sessions), architect.WithGuardrails(askBeforeRelease),
		architect.WithMiddleware(func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next, next, next}) }, eval.Gates(gate)))
	is.New(t).NoErr(err)
	return a
}

func TestAPausedBestOfThreeFinishesInAnotherProcess(t *testing.T) {
	if id := os.Getenv("RESUME_SESSION"); id != "" {
		approveAll(t, id)
		return
	}
	is, config, dir := is.New(t), scratch(t), t.TempDir()
	sessions := replica(t, config)
	paused, err := architect.Ask(t.Context(), bestOfThree(t, dir, sessions, "wrong", "right", "worse"), "answer, and release")
	is.True(errors.Is(err, agent.ErrPaused))
	entries, err := os.ReadDir(dir)
	is.NoErr(err)
	is.Equal(len(entries), 0)

	other := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	other.Env = append(os.Environ(), "RESUME_SESSION="+paused.ID(), "RESUME_SCHEMA="+config.ConnConfig.RuntimeParams["search_path"])
	if output, err := other.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	session, err := sessions.Load(t.Context(), paused.ID())
	is.NoErr(err)
	is.Equal(session.Outcome().Status, agent.Succeeded)
	is.Equal(session.FilesChanged(), []string{"answer.txt", "release.txt"})
	is.True(len(flow.Attempts(session)) == 3 && len(session.Decisions()) == 3 && session.Decisions()[2].By == "ada")
	answer, err := os.ReadFile(filepath.Join(dir, "answer.txt"))
	is.NoErr(err)
	is.Equal(string(answer), "right")
}

// approveAll is the other process. Its model has no answers, so an attempt that began again would fail.
func approveAll(t *testing.T, id string) {
	is := is.New(t)
	config, err := pgxpool.ParseConfig(os.Getenv("ARCHITECT_TEST_POSTGRES"))
	is.NoErr(err)
	config.ConnConfig.RuntimeParams["search_path"] = os.Getenv("RESUME_SCHEMA")
	sessions := replica(t, config)
	for range 3 {
		session, err := sessions.Load(t.Context(), id)
		is.NoErr(err)
		is.NoErr(session.Decide(agent.Decision{Pause: session.Paused().ID, Approved: true, By: "ada"}))
		if err := bestOfThree(t, session.Workspace(), sessions).Run(t.Context(), session); !errors.Is(err, agent.ErrPaused) {
			is.NoErr(err)
		}
	}
}
