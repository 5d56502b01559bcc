package eval_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// runGated runs gates around an agent that has the given effect on each try, and answers.
func runGated(ctx context.Context, session *agent.Session, effects []tool.Effect, gates ...eval.Gate) (tries int, err error) {
	session.Say("work")
	worker := agent.Func(func(ctx context.Context, s *agent.Session) error {
		if tries++; tries <= len(effects) {
			call := tool.Func("work", "", func(context.Context, struct{}) (string, error) { return "", nil },
				tool.WithPreview(func(context.Context, struct{}) (tool.Effect, error) { return effects[tries-1], nil }))
			if _, err := agent.Call(ctx, call, tool.Call{}); err != nil {
				return err
			}
		}
		return s.Append(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: "Done."}}})
	})
	err = agent.Chain(worker, eval.Gates(gates...)).Run(ctx, session)
	return tries, err
}

func gateFailing(times int) eval.Gate {
	return eval.Gate{Name: "tests", Check: func(context.Context) error {
		if times--; times >= 0 {
			return errors.New("want 5")
		}
		return nil
	}}
}

func ExampleGates() {
	session := agent.NewSession()
	tries, err := runGated(context.Background(), session, nil, gateFailing(1))
	fmt.Println(tries, err, eval.GateResults(session)[0].Passed)
	// Output: 2 <nil> true
}

func TestGatesSendBackThreeTimesForEachRequest(t *testing.T) {
	is, session, checks := is.New(t), agent.NewSession(), 0
	ctx := hook.With(t.Context(), hook.On(hook.Check, func(context.Context, *hook.Event) error { checks++; return nil }))
	tries, err := runGated(ctx, session, nil, gateFailing(4))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.Equal([]int{tries, checks}, []int{4, 4})
	is.True(strings.Contains(session.Messages()[2].Text(), "want 5"))
	is.Equal(eval.GateResults(session), []eval.GateResult{{Name: "tests", Required: true, Output: "want 5"}})

	tries, err = runGated(ctx, session, nil, gateFailing(3))
	is.NoErr(err)
	is.Equal(tries, 4)
}

func TestGateThatIsOptionalOnlyReports(t *testing.T) {
	is, session := is.New(t), agent.NewSession()
	tries, err := runGated(t.Context(), session, nil, eval.Gate{Name: "types", Optional: true, Check: func(context.Context) error { panic("oops") }})
	is.NoErr(err)
	is.Equal(tries, 1)
	is.Equal(eval.GateResults(session), []eval.GateResult{{Name: "types", Output: "the gate panicked: oops"}})
}

func TestGatesDoNotRunInADryRun(t *testing.T) {
	is, session := is.New(t), agent.NewSession()
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	_, err = runGated(workspace.With(t.Context(), ws.DryRun()), session, nil, gateFailing(9))
	is.NoErr(err)
	is.Equal(len(eval.GateResults(session)), 0)
}

func TestGateRequireTests(t *testing.T) {
	edit, test := tool.Effect{Changes: []tool.Change{{Path: "a"}}}, tool.Effect{Command: &tool.Command{Test: true}}
	optional := gateFailing(0)
	optional.Optional = true
	for name, c := range map[string]struct {
		effects []tool.Effect
		others  []eval.Gate
		tries   int
	}{
		"no edit":       {nil, nil, 1},
		"untested":      {[]tool.Effect{edit}, nil, 4},
		"tested later":  {[]tool.Effect{edit, test}, nil, 2},
		"required gate": {[]tool.Effect{edit}, []eval.Gate{gateFailing(0)}, 1},
		"optional gate": {[]tool.Effect{edit}, []eval.Gate{optional}, 4},
	} {
		tries, err := runGated(t.Context(), agent.NewSession(), c.effects, append([]eval.Gate{eval.RequireTests()}, c.others...)...)
		if tries != c.tries || (err != nil) != (c.tries == 4) {
			t.Errorf("%s: %d tries, %v", name, tries, err)
		}
	}
}
