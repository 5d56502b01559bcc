package architect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
)

func agentIn(t *testing.T, dir string, model provider.Provider, options ...architect.Option) architect.Agent {
	a, err := architect.New(model, append(options, architect.WithWorkspace(dir))...)
	is.New(t).NoErr(err)
	return a
}

// countingGate always fails.
func countingGate(runs *int) agent.Middleware {
	return eval.Gates(eval.Gate{Name: "tests", Check: func(context.Context) error { *runs++; return errors.New("red") }})
}

func answers(n int) []pt.Reply { return slices.Repeat([]pt.Reply{pt.Say("Done.")}, n) }

func TestGivingUpIsAStopThatCanBeResumed(t *testing.T) {
	is := is.New(t)
	a := agentIn(t, t.TempDir(), pt.New(pt.Call("give_up", `{"reason":"No database."}`), pt.Say("Migrated.")))
	s, err := architect.Ask(t.Context(), a, "migrate")
	is.True(errors.Is(err, agent.ErrUnfinished))
	is.Equal(s.Answer(), "No database.")
	is.Equal(s.Outcome(), agent.Outcome{Status: agent.Stopped, Stop: agent.ErrUnfinished, Error: "stopped (unfinished): No database."})
	s.Say("It is up now.")
	is.Equal(s.Outcome(), agent.Outcome{})
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(s.Outcome(), agent.Outcome{Status: agent.Succeeded})
}

func TestTheStoredOutcomeIsThatOfTheOutermostCheck(t *testing.T) {
	is := is.New(t)
	sessions, s := store.Files(t.TempDir()), agent.NewSession()
	s.Say("fix it")
	a := agent.Chain(agentIn(t, t.TempDir(), pt.New(answers(4)...), architect.WithStore(sessions)), countingGate(new(int)))
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrCheckFailed))
	loaded, err := sessions.Load(t.Context(), s.ID())
	is.NoErr(err)
	is.NoErr(compact.Now(t.Context(), pt.New(pt.Say("Summary.")), loaded, compact.WithKeep(1)))
	is.True(loaded.Answered())
	is.Equal(loaded.Outcome().Stop, agent.ErrCheckFailed)
}

func TestAReadOnlyAgentHasNoCheckOfTheWorkspaceAndNoGiveUp(t *testing.T) {
	is := is.New(t)
	sh, err := shell.New(shell.Config{})
	if err != nil {
		t.Skip(err)
	}
	model, red := pt.New(answers(1)...), func(context.Context) error { return errors.New("red") }
	gates := eval.Gates(eval.Gate{Name: "lint", Command: "lint", Check: red}, eval.Gate{Name: "tests", Check: sh.Check("false", 0)}, eval.RequireTests())
	s, err := architect.Ask(t.Context(), agentIn(t, t.TempDir(), model, architect.WithProfile(agent.Review()), architect.WithMiddleware(gates)), "review")
	is.NoErr(err)
	is.Equal(len(eval.GateResults(s)), 0) // skipped, and so not reported as passed
	is.True(!slices.ContainsFunc(model.Requests()[0].Tools, func(s tool.Spec) bool { return s.Name == "give_up" }))
}

func TestInAConversationGatesRunOnlyAfterAChange(t *testing.T) {
	is := is.New(t)
	runs, s := 0, agent.NewSession()
	model := pt.New(slices.Concat(answers(1), []pt.Reply{pt.Call("write_file", `{"path":"a","content":"a"}`)}, answers(5))...)
	a := agentIn(t, t.TempDir(), model, architect.WithMiddleware(countingGate(&runs)))
	for _, want := range []struct {
		runs int
		stop agent.Stop
	}{{0, ""}, {4, agent.ErrCheckFailed}, {4, ""}} {
		s.Say("go on")
		stop, _ := errors.AsType[agent.Stop](a.Run(eval.InConversation(t.Context()), s))
		is.Equal(runs, want.runs)
		is.Equal(stop, want.stop)
	}
}

func TestAGateWhoseRunnerIsDownIsAnError(t *testing.T) {
	is := is.New(t)
	down := errors.New("the container is gone")
	sh, err := shell.New(shell.Config{Runner: shell.RunnerFunc(func(context.Context, shell.Command) (int, error) { return 0, down })})
	is.NoErr(err)
	gates := eval.Gates(eval.Gate{Name: "tests", Check: sh.Check("make test", 0)})
	s, err := architect.Ask(t.Context(), agentIn(t, t.TempDir(), pt.New(answers(1)...), architect.WithMiddleware(gates)), "fix it")
	is.True(errors.Is(err, down) && !errors.Is(err, agent.ErrCheckFailed))
	is.Equal(s.Outcome().Status, agent.Failed)
}

func TestACallWrittenAsTextIsNeitherRunNorTheAnswer(t *testing.T) {
	const call, fence = `{"name": "write_file", "arguments": {"path": "a", "content": "a"}}`, "\x60\x60\x60"
	for text, isCall := range map[string]bool{
		call: true, "[" + call + "]": true, "I will write it. " + call: true, "<think>Hm.</think>" + call: true,
		"<tool_call>\n" + call + "\n</tool_call>\nDone.": true, "Now:\n" + fence + "json\n" + call + "\n" + fence: true,
		"<name>grep\n<parameter=text>\na\n</parameter>\n</function>": true, "<tools>" + call + "</tools>": true,
		"<function=write_file><parameter=path>a": true, "[TOOL_CALLS]write_file[ARGS]{}": true,
		`{"type":"function","function":` + call + "}": true,
		`{"name": "Sam", "arguments": []}`:            false, `{"name": "grep", "version": "3.11"}`: false,
		"The parser looks for a <tool_call> tag in the text.":                                    false,
		"For example:\n" + fence + "\n<tool_call>" + call + "\n" + fence + "\nThat is the form.": false,
	} {
		t.Run(text, func(t *testing.T) {
			is, dir := is.New(t), t.TempDir()
			s, err := architect.Ask(t.Context(), agentIn(t, dir, pt.New(pt.Say(text), pt.Say("Again."))), "write a")
			is.NoErr(err)
			is.Equal(s.Answer() == "Again.", isCall)
			_, err = os.Stat(filepath.Join(dir, "a"))
			is.True(errors.Is(err, os.ErrNotExist))
		})
	}
	_, err := architect.Ask(t.Context(), agentIn(t, t.TempDir(), pt.New(pt.Say(call), pt.Say(call), pt.Say(call))), "write a")
	is.New(t).True(errors.Is(err, provider.ErrRefused))
}

func ExampleAsk_giveUp() {
	model := pt.New(pt.Call("give_up", `{"reason":"The database is not running."}`))
	a, _ := architect.New(model, architect.WithTools(agent.GiveUp()))
	session, err := architect.Ask(context.Background(), a, "Run the migration")
	fmt.Println(errors.Is(err, agent.ErrUnfinished), session.Answer())
	// Output: true The database is not running.
}
