package suite_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval/suite"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestAFunctionGradesATaskWithNoFolder(t *testing.T) {
	is := is.New(t)
	answers := func(want string) func(context.Context, *agent.Session) error {
		return func(_ context.Context, s *agent.Session) error {
			if s.Answer() != want {
				return fmt.Errorf("it said %q", s.Answer())
			}
			return nil
		}
	}
	s := &suite.Suite{Tasks: []suite.Task{
		{ID: "right", Prompt: "Capital of Peru?", Grade: answers("Lima")},
		{ID: "wrong", Prompt: "Capital of Chile?", Grade: answers("Santiago")},
		{ID: "down", Prompt: "Any", Grade: func(context.Context, *agent.Session) error { return tool.ErrNotRun }},
		{ID: "panics", Prompt: "Any", Grade: func(context.Context, *agent.Session) error { panic("oops") }},
	}}
	a, err := architect.New(pt.PerSession(pt.Say("Lima")))
	is.NoErr(err)
	results, err := s.Run(t.Context(), []suite.Contender{{Name: "small", Agent: a}}, suite.WithRepeats(2), suite.WithParallel(4))
	is.NoErr(err)
	is.Equal(len(results), 8)
	for i, want := range []suite.Verdict{suite.Passed, suite.Failed, suite.Broken, suite.Broken} {
		is.Equal([]suite.Verdict{results[2*i].Verdict, results[2*i+1].Verdict}, []suite.Verdict{want, want})
	}
	is.Equal(results[2].Detail, `it said "Lima"`)

	is.NoErr(s.Verify(t.Context()))
	s.Tasks[0].Grade = answers("")
	is.True(s.Verify(t.Context()) != nil) // it passes with no work
}
