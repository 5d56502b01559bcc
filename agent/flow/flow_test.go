package flow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestMain(m *testing.M) { os.Exit(runWithOwnForks(m)) }

// runWithOwnForks keeps the tests' forks out of the user's cache folder.
func runWithOwnForks(m *testing.M) int {
	dir, err := os.MkdirTemp("", "cache-")
	if err = errors.Join(err, os.Setenv("XDG_CACHE_HOME", dir)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	return m.Run()
}

func write(name, content string) pt.Reply {
	return pt.Call("write_file", fmt.Sprintf(`{"path":%q,"content":%q,"mode":"append"}`, name, content))
}

var rightAnswer = eval.Gate{Name: "right", SendBacks: -1, Check: func(ctx context.Context) error {
	data, err := workspace.From(ctx).ReadFile(ctx, "answer")
	if err == nil && !strings.Contains(string(data), "right") {
		err = fmt.Errorf("the answer is %s", data)
	}
	return err
}}

func on(t *testing.T, model provider.Provider, options ...architect.Option) agent.Agent {
	a, err := architect.New(model, append(options, architect.WithWorkspacePerRun())...)
	is.New(t).NoErr(err)
	return a
}

// answering writes a text, and says that text.
func answering(t *testing.T, text string, options ...architect.Option) agent.Agent {
	return on(t, pt.New(write("answer", text), pt.Say(text)), append(options, architect.WithMiddleware(eval.Gates(rightAnswer)))...)
}

func ask(p *filetest.Project, a agent.Agent) (*agent.Session, error) {
	return architect.Ask(workspace.With(context.Background(), p.Workspace), a, "find the answer")
}

func forksLeft(t *testing.T) []string {
	cache, err := os.UserCacheDir()
	is.New(t).NoErr(err)
	left, _ := filepath.Glob(filepath.Join(cache, "architect", "forks", "*"))
	return left
}

func Example() {
	planner, _ := architect.New(pt.New(pt.Say("1. Rename it. 2. Run the tests.")))
	builder, _ := architect.New(pt.New(pt.Say("Renamed, and the tests pass.")))

	session, err := architect.Ask(context.Background(), flow.Sequence(planner, builder), "rename Ledger")
	fmt.Println(session.Answer(), err)
	fmt.Println(flow.Attempts(session)[0].Session.Answer())
	// Output:
	// Renamed, and the tests pass. <nil>
	// 1. Rename it. 2. Run the tests.
}

func TestEachRoundIsFreshAndToldTheLastFailure(t *testing.T) {
	is, p := is.New(t), filetest.New(t, nil)
	model := pt.New(write("answer", "wrong"), pt.Say("first"), write("answer", ", now right"), pt.Say("second"))
	s, err := ask(p, flow.Until(on(t, model, architect.WithMiddleware(eval.Gates(rightAnswer))), 3))
	is.NoErr(err)
	is.Equal(s.Answer(), "second")
	is.Equal(s.FilesChanged(), []string{"answer"})
	is.Equal(s.Outcome().Status, agent.Succeeded)
	second := model.Requests()[2].Messages
	is.True(len(second) == 2 && strings.Contains(second[1].Text(), "the answer is wrong"))
	is.Equal(s.Spend()[0].Source, provider.SourceAgent)
}

func TestRoundsRunOut(t *testing.T) {
	is := is.New(t)
	s, err := ask(filetest.New(t, nil), flow.Until(on(t, pt.New(pt.Say("a"), pt.Say("b")), architect.WithMiddleware(eval.Gates(rightAnswer))), 2))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.Equal(flow.Result(s).Answer(), "b")
}

func TestChecksDecideAndThenTheSmallerDiff(t *testing.T) {
	is, p := is.New(t), filetest.New(t, filetest.Files{"other": "1"})
	limit := architect.WithGuardrails(guard.MaxFiles(1), guard.MaxLines(1)) // each attempt has its own
	s, err := ask(p, flow.BestOf([]agent.Agent{answering(t, "no", limit), answering(t, "right, at length", limit), answering(t, "right", limit)}))
	is.NoErr(err)
	is.Equal(p.Read("answer")+" "+s.Answer(), "right right")
	is.Equal(s.FilesChanged(), []string{"answer"})
	attempts := flow.Attempts(s)
	is.True(len(attempts) == 3 && attempts[2].Chosen && attempts[0].Session.Outcome().Stop == agent.ErrCheckFailed)
	lost, err := attempts[1].Session.Diff()
	is.True(err == nil && strings.Contains(lost, "+right, at length"))
	is.Equal(forksLeft(t), []string(nil))
	_, err = p.Undo(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(len(p.Snapshot()), 1)
}

func TestAJudgeChoosesAmongThoseThatPass(t *testing.T) {
	for verdict, want := range map[string]string{"The longer explains more.\nBEST: 2": "right, at length", "I like both.": "right"} {
		is, p, judge := is.New(t), filetest.New(t, nil), pt.New(pt.Say(verdict))
		_, err := ask(p, flow.BestOf([]agent.Agent{answering(t, "right, at length"), answering(t, "no"), answering(t, "right")}, flow.WithJudge(judge)))
		is.NoErr(err)
		is.Equal(p.Read("answer"), want)
		is.Equal(strings.Count(judge.Requests()[0].Messages[0].Text(), "<attempt "), 2)
	}
}

func TestWithNoWinnerNothingChanges(t *testing.T) {
	is, p := is.New(t), filetest.New(t, nil)
	_, err := ask(p, flow.BestOf([]agent.Agent{answering(t, "no"), answering(t, "nor this")}))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.Equal(p.Snapshot(), filetest.Files{})
}

func TestParallelMergesAllOrNothing(t *testing.T) {
	writing := func(name, text string) agent.Agent { return on(t, pt.New(write(name, text), pt.Say(text))) }
	is, p := is.New(t), filetest.New(t, nil)
	_, err := ask(p, flow.Parallel(writing("a", "1"), writing("b", "2"), writing("a", "3")))
	conflict, _ := errors.AsType[*workspace.ConflictError](err)
	is.Equal(conflict.Files, []string{"a"})
	is.Equal(p.Snapshot(), filetest.Files{})

	s, err := ask(p, flow.Parallel(writing("a", "1"), writing("sub/b", "2"), writing("a", "1")))
	is.NoErr(err)
	is.Equal(p.Read("a")+p.Read("sub/b")+s.Answer(), "121\n\n2\n\n1")
}

func TestAnIsolatedSessionGoesOnFromItsProposal(t *testing.T) {
	is, p := is.New(t), filetest.New(t, filetest.Files{"a": "0\n"})
	isolated := flow.Isolated(on(t, pt.New(write("a", "1\n"), pt.Say("one"), write("a", "2\n"), write("b", "b"), pt.Say("two"))))
	s, err := ask(p, isolated)
	is.NoErr(err)
	s.Say("go on")
	is.NoErr(isolated.Run(workspace.With(t.Context(), p.Workspace), s))
	is.Equal(p.Snapshot(), filetest.Files{"a": `-rw-r--r-- "0\n"`})

	data, err := json.Marshal(s)
	is.NoErr(err)
	var loaded agent.Session
	is.NoErr(json.Unmarshal(data, &loaded))
	p.Write("b", "mine")
	conflict, _ := errors.AsType[*workspace.ConflictError](flow.Apply(t.Context(), p.Workspace, &loaded))
	is.Equal(conflict.Files, []string{"b"})
	is.NoErr(os.Remove(p.Path("b")))
	is.NoErr(flow.Apply(t.Context(), p.Workspace, &loaded))
	is.Equal(p.Read("a")+p.Read("b"), "0\n1\n2\nb")
}

func TestAPausedBestOfFinishesInAMovedCheckout(t *testing.T) {
	is, sessions := is.New(t), store.Files(t.TempDir())
	askLast := architect.WithGuardrails(guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		if action.Effect.Writes()[0] == "answer" {
			return guard.Verdict{Decision: guard.Ask}
		}
		return guard.Verdict{Decision: guard.Allow}
	}))
	gated := architect.WithMiddleware(eval.Gates(rightAnswer))
	ctx := agent.ContextWithStore(t.Context(), sessions)
	first := filetest.New(t, filetest.Files{"notes": "0\n"})
	s, err := architect.Ask(workspace.With(ctx, first.Workspace), flow.BestOf([]agent.Agent{
		on(t, pt.New(write("notes", "a\n"), write("answer", "no")), askLast, gated), on(t, pt.New(write("notes", "b\n"), write("answer", "right")), askLast, gated),
	}), "find the answer")
	is.True(errors.Is(err, agent.ErrPaused))
	is.Equal(forksLeft(t), []string(nil))

	second := filetest.New(t, filetest.Files{"notes": "0\n"})
	s, err = sessions.Load(ctx, s.ID())
	is.NoErr(err)
	is.NoErr(s.Move(second.Dir()))
	for s.Paused() != nil {
		is.NoErr(s.Decide(agent.Decision{Pause: s.Paused().ID, Approved: true, By: "ada"}))
	}
	approvals := make(chan string, 2)
	ctx = hook.With(ctx, hook.On(hook.Approval, func(_ context.Context, e *hook.Event) error { approvals <- e.By; return nil }))
	is.NoErr(flow.BestOf([]agent.Agent{on(t, pt.New(pt.Say("a")), askLast, gated), on(t, pt.New(pt.Say("b")), askLast, gated)}).Run(workspace.With(ctx, second.Workspace), s))
	is.Equal(second.Read("notes")+second.Read("answer")+s.Answer(), "0\nb\nrightb")
	is.True(len(s.Decisions()) == 2 && s.Decisions()[0].By == "ada" && !s.Decisions()[0].Time.IsZero() && <-approvals == "ada")
}
