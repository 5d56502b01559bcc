package agent_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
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

func TestTheApprovalsOfOneTurnAreOnePause(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	var pauses [][]hook.Waiting
	ctx := hook.With(guard.With(workspace.With(t.Context(), ws), guard.ConfirmSensitive), hook.On(hook.Pause, func(_ context.Context, e *hook.Event) error {
		pauses = append(pauses, e.Waiting)
		return nil
	}))
	deploy, deploys := counter("deploy")
	turn := pt.Together(
		pt.Call("edit_file", editOne), pt.Call("read_file", `{"path":"a.txt"}`), pt.Call("deploy", ""),
		pt.Call("edit_file", `{"path":"a.txt","old_str":"two","new_str":"three"}`), // it fits only after the first
		pt.Call("write_file", `{"path":"b","content":"1\n"}`), pt.Call("edit_file", `{"path":"b","old_str":"1","new_str":"2"}`))
	a, s := looped(pt.New(turn, pt.Say("done")), append(files.Tools(), deploy)...), saying("go")
	pause, _ := errors.AsType[*agent.Pause](a.Run(ctx, s))
	is.Equal(len(pause.Waiting), 5)
	is.Equal(pauses, [][]hook.Waiting{pause.Waiting})
	is.Equal(content(file), "one\n")
	is.Equal(len(s.FilesChanged()), 0)

	s = elsewhere(t, s)
	for _, waiting := range slices.Backward(pause.Waiting) {
		is.NoErr(s.Decide(agent.Decision{Pause: waiting.ID, Approved: waiting.Call.Name != "deploy"}))
	}
	is.NoErr(a.Run(ctx, s))
	is.Equal(failures(s), []bool{false, false, true, false, false, false})
	is.Equal(content(file), "three\n")
	is.Equal(deploys.Load(), int32(0))
}

func TestANewRequestDropsOnlyTheCallsThatAreNotSettled(t *testing.T) {
	is := is.New(t)
	pay, payments := counter("pay", tool.Confirm("money"))
	a, s := looped(pt.New(pt.Together(pt.Call("pay", ""), pt.Call("pay", "")), pt.Say("done")), pay), saying("go")
	pause, _ := errors.AsType[*agent.Pause](a.Run(t.Context(), s))
	is.NoErr(s.Approve(pause.Waiting[1].ID))
	s.Say("never mind the first")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(failures(s), []bool{true, false})
	is.Equal(payments.Load(), int32(1))
}

func TestEditedArgumentsAreJudgedAgain(t *testing.T) {
	rules := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		switch {
		case strings.Contains(string(action.Call.Args), "forbidden"):
			return guard.Verdict{Rule: "never"}
		case strings.Contains(string(action.Call.Args), "large"):
			return guard.Verdict{Decision: guard.Ask, Rule: "manager"}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	for edit, want := range map[string]struct {
		pauses int
		result string
	}{
		`{"text":"small"}`: {0, "ran small"}, `{"text":"large"}`: {1, "ran large"},
		`{"text":"forbidden"}`: {0, "Refused by a guardrail"}, `{"text":7}`: {0, "invalid arguments"},
	} {
		is, ctx := is.New(t), guard.With(t.Context(), rules)
		pay, _ := counter("pay", tool.Confirm("money"))
		a, s := looped(pt.New(pt.Call("pay", `{"text":"usual"}`), pt.Say("done")), pay), saying("go")
		pause, _ := errors.AsType[*agent.Pause](a.Run(ctx, s))
		is.True(s.Decide(agent.Decision{Pause: pause.ID, Approved: true, Args: []byte(`[1]`)}) != nil)
		is.NoErr(s.Decide(agent.Decision{Pause: pause.ID, Approved: true, Args: []byte(edit)}))
		s, pauses := approveAll(ctx, t, a, elsewhere(t, s))
		is.Equal(pauses, want.pauses)
		is.True(strings.HasPrefix(results(s)[0].Text(), want.result))
		is.True(strings.HasSuffix(results(s)[0].Text(), "changed the arguments of this call to: "+edit))
		is.Equal(string(s.Decisions()[0].Call.Args), edit)
	}
}

func TestWhoeverAnswersThePauseEventAtOnceFindsTheSessionFree(t *testing.T) {
	is, sessions := is.New(t), store.Files(t.TempDir())
	pay, payments := counter("pay", tool.Confirm("money"))
	sub := agent.AsTool("sub", "", calling("pay", pay))
	inner := looped(pt.PerSession(pt.Call("sub", `{"task":"pay"}`), pt.Say("done")), sub)
	var answers []error
	answer := hook.On(hook.Pause, func(_ context.Context, e *hook.Event) error {
		s, err := sessions.Load(t.Context(), e.Session)
		if err == nil {
			err = errors.Join(s.Approve(e.PauseID), inner.Run(agent.ContextWithStore(t.Context(), sessions), s))
		}
		answers = append(answers, err)
		return nil
	})
	// The hook enters below the level that holds the session.
	a := agent.Chain(agent.Func(func(ctx context.Context, s *agent.Session) error { return inner.Run(hook.With(ctx, answer), s) }))
	is.True(errors.Is(a.Run(agent.ContextWithStore(t.Context(), sessions), saying("go")), agent.ErrPaused))
	is.Equal(answers, []error{nil})
	is.Equal(payments.Load(), int32(1))
}
