package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

const editOne = `{"path":"a.txt","old_str":"one","new_str":"two"}`

func TestARewrittenCallIsJudgedAgain(t *testing.T) {
	is := is.New(t)
	act, calls := counter("act")
	noSecrets := guard.Func(func(_ context.Context, a guard.Action) guard.Verdict {
		if strings.Contains(string(a.Call.Args), "secret") {
			return guard.Verdict{Rule: "no_secrets"}
		}
		return guard.Verdict{Decision: guard.Allow, Reason: "mind the gap"}
	})
	for rewritten, want := range map[string]string{`{"text":"secret"}`: "no_secrets", `{"text":`: "JSON", `{"text":"b"}`: "ran b\nmind the gap"} {
		rewrite := hook.On(hook.PreToolUse, func(_ context.Context, e *hook.Event) error {
			e.Call.Args = json.RawMessage(rewritten)
			return nil
		})
		result, err := agent.Call(hook.With(guard.With(t.Context(), noSecrets), rewrite), act, tool.Call{Args: []byte(`{"text":"a"}`)})
		is.NoErr(err)
		is.True(strings.Contains(result.Text(), want))
	}
	is.Equal(calls.Load(), int32(1))
}

func TestConfirmModes(t *testing.T) {
	read, _ := counter("read", tool.ReadOnly())
	write, _ := counter("write")
	risky, _ := counter("risky", tool.WithPreview(func(context.Context, note) (tool.Effect, error) { return tool.Effect{Confirm: "risky"}, nil }))
	for mode, want := range map[guard.Mode]string{guard.ConfirmAll: "read write risky ", guard.ConfirmSensitive: "write risky ", guard.Yolo: "risky "} {
		is, asked := is.New(t), ""
		ctx := guard.WithApprover(guard.With(t.Context(), mode), func(_ context.Context, a guard.Action, _ guard.Verdict) error {
			asked += a.Call.Name + " "
			return errors.New("use the other one")
		})
		for _, each := range []tool.Tool{read, write, risky} {
			result, err := agent.Call(ctx, each, tool.Call{})
			is.NoErr(err)
			is.Equal(strings.Contains(result.Text(), "use the other one"), strings.Contains(want, each.Spec().Name))
		}
		is.Equal(asked, want)
	}
}

func TestAPauseKeepsFinishedResultsAndHoldsLaterCalls(t *testing.T) {
	is := is.New(t)
	read, reads := counter("read", tool.ReadOnly())
	write, writes := counter("write")
	a := looped(pt.New(pt.Together(pt.Call("read", ""), pt.Call("write", ""), pt.Call("write", ""), pt.Call("read", "")), pt.Say("done")), read, write)
	ctx := guard.With(t.Context(), guard.ConfirmSensitive)
	s := saying("go")
	pause, ok := errors.AsType[*agent.Pause](a.Run(ctx, s))
	is.True(ok)
	is.Equal([]int32{reads.Load(), writes.Load()}, []int32{1, 0})

	s = elsewhere(t, s)
	is.True(errors.Is(a.Run(ctx, s), agent.ErrPaused)) // nobody has said
	is.True(errors.Is(s.Approve("another id"), agent.ErrNotPaused))
	is.NoErr(s.Approve(pause.ID))
	is.True(errors.Is(a.Run(ctx, s), agent.ErrPaused)) // one approval covers one call, however alike
	is.NoErr(s.Deny(s.Paused().ID, "once is enough"))
	s = elsewhere(t, s)
	is.NoErr(a.Run(t.Context(), s)) // the denial holds with no guardrail too
	is.Equal([]int32{reads.Load(), writes.Load()}, []int32{2, 1})
	is.True(strings.Contains(results(s)[2].Text(), "once is enough"))
}

func TestAnApprovalLapsesWhenTheFileChanges(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	ctx := guard.With(workspace.With(t.Context(), ws), guard.ConfirmSensitive)
	a := looped(pt.New(pt.Call("edit_file", editOne), pt.Say("done")), files.Tools()...)
	s := saying("go")
	is.True(errors.Is(a.Run(ctx, s), agent.ErrPaused))
	first := s.Paused()
	is.Equal(string(first.Effect.Changes[0].After), "two\n")
	is.NoErr(s.Approve(first.ID))
	is.NoErr(os.WriteFile(file, []byte("one\nmine\n"), 0o644))

	is.True(errors.Is(a.Run(ctx, s), agent.ErrPaused))
	is.True(s.Paused().ID != first.ID)
	is.Equal(content(file), "one\nmine\n")
	is.NoErr(s.Approve(s.Paused().ID))
	is.NoErr(a.Run(ctx, elsewhere(t, s)))
	is.Equal(content(file), "two\nmine\n")
}

func TestANewRequestVoidsCallsThatNeverBegan(t *testing.T) {
	is := is.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	stop := tool.Func("stop", "", func(ctx context.Context, _ struct{}) (string, error) { cancel(); return "", ctx.Err() })
	write, writes := counter("write")
	a := looped(pt.New(pt.Together(pt.Call("stop", ""), pt.Call("write", "")), pt.Say("as you wish")), stop, write)
	s := saying("go")
	is.True(errors.Is(a.Run(ctx, s), context.Canceled))
	s.Say("no, do not write")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(writes.Load(), int32(0))
	is.True(strings.Contains(results(s)[0].Text(), "interrupted"))
	is.True(strings.Contains(results(s)[1].Text(), "Not run"))
}

func TestADryRunCallsNothingThatCouldChangeThings(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	opaque, opaqueCalls := counter("opaque")
	remote, remoteCalls := counter("remote", tool.ReadOnly(),
		tool.WithPreview(func(context.Context, note) (tool.Effect, error) { return tool.Effect{URL: "https://example.com"}, nil }))
	events := &eventLog{}
	ctx := hook.With(guard.With(workspace.With(t.Context(), ws.DryRun()), guard.ConfirmAll), events)
	a := looped(pt.New(pt.Together(pt.Call("edit_file", editOne), pt.Call("opaque", ""), pt.Call("remote", "")), pt.Say("done")),
		append(files.Tools(), opaque, remote)...)
	s := saying("go")
	is.NoErr(a.Run(ctx, s))
	for _, result := range results(s) {
		is.True(strings.HasPrefix(result.Text(), "[DRY-RUN]"))
	}
	for _, kind := range events.kinds {
		is.True(kind != hook.PreToolUse && kind != hook.PostToolUse)
	}
	is.Equal(opaqueCalls.Load()+remoteCalls.Load(), int32(0))
	is.Equal(content(file), "one\n")

	s = elsewhere(t, s)
	diff, err := s.Diff()
	is.NoErr(err)
	is.True(strings.Contains(diff, "-one\n+two\n"))
	s.Say("now for real")
	is.True(errors.Is(a.Run(workspace.With(t.Context(), ws), s), agent.ErrWorkspace)) // it cannot turn real
	other, _ := scratch(t)
	is.True(errors.Is(a.Run(workspace.With(t.Context(), other.DryRun()), s), agent.ErrWorkspace))
}

func TestAToolThatCallsAnotherDirectlyDoesNotLendItsApproval(t *testing.T) {
	is := is.New(t)
	ws, file := scratch(t)
	edit := agent.Profile{Tools: []string{"edit_file"}}.Select(files.Tools())[0]
	wrapper := tool.Func("wrapper", "", func(ctx context.Context, _ struct{}) (tool.Result, error) {
		return edit.Call(ctx, tool.Call{Name: "edit_file", Args: []byte(editOne)})
	})
	result, err := agent.Call(workspace.With(t.Context(), ws), wrapper, tool.Call{})
	is.NoErr(err)
	is.True(!result.Failed)
	is.Equal(content(file), "two\n")
}

func TestAMissedEditQuotesOnlyWhatMayBeRead(t *testing.T) {
	ws, _ := scratch(t)
	noReads := guard.Func(func(_ context.Context, a guard.Action) guard.Verdict {
		if len(a.Effect.Reads) > 0 {
			return guard.Verdict{Rule: "no_reads"}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	for _, c := range []struct {
		rule   guard.Guardrail
		quotes bool
	}{{guard.ConfirmSensitive, true}, {guard.ConfirmAll, false}, {noReads, false}} {
		is := is.New(t)
		ctx := guard.With(workspace.With(t.Context(), ws), c.rule)
		result, err := agent.Call(ctx, files.Edit(), tool.Call{Args: []byte(`{"path":"a.txt","old_str":"onx","new_str":"two"}`)})
		is.NoErr(err)
		is.True(result.Failed)
		is.Equal(strings.Contains(result.Text(), "\tone"), c.quotes)
	}
}

func TestWritingTheSameContentIsNoChange(t *testing.T) {
	is := is.New(t)
	ws, _ := scratch(t)
	s := saying("go")
	p := pt.New(pt.Call("read_file", `{"path":"a.txt"}`), pt.Call("write_file", `{"path":"a.txt","content":"one\n"}`), pt.Say("done"))
	is.NoErr(looped(p, files.Tools()...).Run(workspace.With(t.Context(), ws), s))
	is.Equal(failures(s), []bool{false, false})
	is.Equal(len(s.FilesChanged()), 0)
}

func TestAToolThatOnlyAsksOrNamesAURLCountsAsAChange(t *testing.T) {
	ws, _ := scratch(t)
	previewing := func(effect tool.Effect) tool.Option {
		return tool.WithPreview(func(context.Context, note) (tool.Effect, error) { return effect, nil })
	}
	for _, option := range []tool.Option{tool.Confirm("it pays"), previewing(tool.Effect{Confirm: "it pays"}), previewing(tool.Effect{URL: "https://example.com"}), previewing(tool.Effect{})} {
		is := is.New(t)
		refund, refunds := counter("refund", option)
		for _, ctx := range []context.Context{workspace.With(t.Context(), ws.DryRun()), guard.With(t.Context(), guard.ReadOnly())} {
			_, err := agent.Call(ctx, refund, tool.Call{})
			is.NoErr(err)
		}
		_, err := agent.Call(guard.With(t.Context(), guard.ConfirmSensitive), refund, tool.Call{})
		is.True(errors.Is(err, agent.ErrPaused))
		is.Equal(refunds.Load(), int32(0))
	}
}

func TestAPauseHoldsForAnAgentThatLacksItsGuardrail(t *testing.T) {
	is := is.New(t)
	write, writes := counter("write")
	a, s := looped(pt.New(pt.Call("write", "")), write), saying("go")
	is.True(errors.Is(a.Run(guard.With(t.Context(), guard.ConfirmSensitive), s), agent.ErrPaused))
	is.True(errors.Is(a.Run(t.Context(), elsewhere(t, s)), agent.ErrPaused))
	is.Equal(writes.Load(), int32(0))
}
