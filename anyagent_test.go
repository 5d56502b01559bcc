package architect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
)

func must(t *testing.T, p architect.Provider, options ...architect.Option) architect.Agent {
	t.Helper()
	a, err := architect.New(p, options...)
	is.New(t).NoErr(err)
	return a
}

func saysBack(name, text string, options ...tool.Option) tool.Tool {
	return tool.Func(name, "", func(context.Context, struct{}) (string, error) { return text, nil }, options...)
}

func requesting(text string) *agent.Session {
	s := agent.NewSession()
	s.Say(text)
	return s
}

func TestAGateWrittenInGoJudgesAnAgentThatOnlyReads(t *testing.T) {
	for name, options := range map[string][]architect.Option{
		"no workspace": {architect.WithTools(saysBack("look_up", "42", tool.ReadOnly()))},
		"a reviewer":   {architect.WithWorkspace(t.TempDir()), architect.WithProfile(agent.Review())},
	} {
		t.Run(name, func(t *testing.T) {
			cites := eval.Gate{Name: "cites", SendBacks: -1, Check: func(context.Context) error { return errors.New("no source") }}
			s, err := architect.Ask(t.Context(), must(t, pt.Say("Trust me."), append(options, architect.WithMiddleware(eval.Gates(cites)))...), "go")
			is.New(t).True(errors.Is(err, agent.ErrCheckFailed))
			is.New(t).Equal(s.Outcome().Stop, agent.ErrCheckFailed)
		})
	}
}

func TestATypedSubagentPausesAndGivesItsValue(t *testing.T) {
	type order struct {
		ID int `json:"id" validate:"min=1"`
	}
	type refund struct {
		Cents int `json:"cents"`
	}
	is := is.New(t)
	model := pt.PerSession(pt.Call("pay", "{}"), pt.Say("not JSON"), pt.Say(`{"cents": 450}`))
	clerk := must(t, model, architect.WithName("clerk"), architect.WithTools(saysBack("pay", "paid", tool.Confirm("money"))))
	a := must(t, pt.New(pt.Call("refund", `{"id":0}`), pt.Call("refund", `{"id":7}`), pt.Say("done")),
		architect.WithTools(architect.ToolFor[order, refund]("refund", "Refund an order.", clerk)))
	s, err := architect.Ask(t.Context(), a, "go")
	pause, _ := errors.AsType[*agent.Pause](err)
	is.Equal([]string{pause.Call.Name, pause.Waiting[0].Agent}, []string{"pay", "clerk"})
	is.NoErr(s.Approve(pause.ID))
	is.NoErr(a.Run(t.Context(), s))
	is.True(s.Messages()[2].Parts[0].Result.Failed)
	is.Equal(s.Messages()[4].Parts[0].Result.Text(), `{"cents":450}`)
	is.True(strings.HasSuffix(model.Requests()[0].Messages[0].Text(), `{"id":7}`))
}

func TestTwoQuestionsAreOnePause(t *testing.T) {
	is := is.New(t)
	turn := pt.Together(pt.Call("ask_user", `{"question":"Size?","options":["S","M"]}`), pt.Call("ask_user", `{"question":"Colour?"}`))
	a := must(t, pt.PerSession(turn, pt.Say("done")), architect.WithTools(interact.AskUser(interact.ByPause)))
	s, _ := architect.Ask(t.Context(), a, "go")
	waiting := s.Paused().Waiting
	is.Equal(string(waiting[0].Request), `{"question":"Size?","options":["S","M"]}`)
	is.NoErr(s.Decide(agent.Decision{Pause: waiting[1].ID, Value: []byte(`"red"`)}))
	is.True(errors.Is(a.Run(t.Context(), s), agent.ErrPaused))
	is.NoErr(s.Decide(agent.Decision{Pause: waiting[0].ID, Value: []byte(`"M"`)}))
	is.NoErr(a.Run(t.Context(), s))
	is.True(strings.HasSuffix(s.Messages()[2].Parts[0].Result.Text(), ": M") && strings.HasSuffix(s.Messages()[3].Parts[0].Result.Text(), ": red"))

	_, err := architect.Ask(t.Context(), must(t, pt.PerSession(turn, pt.Say("done")), architect.WithUnattended(), architect.WithTools(interact.AskUser(interact.ByPause))), "go")
	is.NoErr(err)
}

func TestBuiltInPartsCanBeReplacedOrLeftOut(t *testing.T) {
	is := is.New(t)
	model := pt.New(append(slices.Repeat([]pt.Reply{pt.Call("grep", "{}")}, 8), pt.Say("done"))...)
	s, err := architect.Ask(t.Context(), must(t, model, architect.WithWorkspace(t.TempDir()), architect.WithLoopDetection(nil),
		architect.WithoutTools("give_up", "write_file"), architect.WithTools(saysBack("grep", "my own"))), "go")
	is.NoErr(err)
	is.Equal(s.Messages()[2].Parts[0].Result.Text(), "my own")
	first := model.Requests()[0]
	for _, name := range []string{"give_up", "write_file"} {
		is.True(!slices.Contains(toolNames(first), name) && !strings.Contains(first.System, name))
	}
	is.True(slices.Contains(toolNames(first), "edit_file"))

	never := func(agent.Agent) agent.Agent {
		return agent.Func(func(context.Context, *agent.Session) error { return agent.ErrLoop })
	}
	_, err = architect.Ask(t.Context(), must(t, pt.Say("done"), architect.WithLoopDetection(never)), "go")
	is.True(errors.Is(err, agent.ErrLoop))
}

func TestAnAgentWithNoWorkspaceIsToldNothingAboutCode(t *testing.T) {
	for _, own := range []string{"", "Keep every booking number."} {
		is := is.New(t)
		var mu sync.Mutex
		var told strings.Builder
		steps := 0
		model := provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
			mu.Lock()
			defer mu.Unlock()
			fmt.Fprintln(&told, r.System, r.Messages[len(r.Messages)-1].Text())
			for _, spec := range r.Tools {
				fmt.Fprintln(&told, spec.Description)
			}
			if r.Source == provider.SourceEval {
				return pt.Say(`{"completed":true,"confidence":1}`)(ctx, r)
			}
			if steps++; r.Source == provider.SourceSummary || steps > 8 {
				return pt.Say("Booked.")(ctx, r)
			}
			return pt.Call("book", "{}")(ctx, r)
		})
		polite := eval.Gate{Name: "polite", Check: func(context.Context) error { return nil }}
		_, err := architect.Ask(t.Context(), must(t, model, architect.WithTools(saysBack("book", strings.Repeat("full ", 500), tool.Polls())),
			architect.WithCompaction(compact.WithEvery(3), compact.WithKeep(1), compact.WithPrompt(own)),
			architect.WithMiddleware(eval.Judge(model), eval.Gates(polite))), "Book a table.")
		is.NoErr(err)
		is.Equal(regexp.MustCompile(`(?i)\b(cod(e|ing)|files?|diff|commands?|project|software|workspace|symbol|tests?)\b`).FindString(told.String()), "")
		is.Equal(strings.Contains(told.String(), "Write a summary"), own == "")
		is.True(strings.Contains(told.String(), own))
	}
}

func TestOneScriptServesManySessionsUnderABudget(t *testing.T) {
	script := []pt.Reply{pt.Fail(&provider.Error{Fault: provider.ErrUnavailable}), pt.Together(pt.Call("look", "{}"), pt.Spend(provider.Usage{Output: 1_000_000})), pt.Say("done")}
	for budget, want := range map[float64]error{2: nil, 1: agent.ErrBudget} {
		a := must(t, pt.PerSession(script...), architect.WithBudget(budget), architect.WithTools(saysBack("look", "ok")))
		var sessions sync.WaitGroup
		for range 20 {
			sessions.Go(func() {
				if _, err := architect.Ask(t.Context(), a, "go"); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			})
		}
		sessions.Wait()
	}
}

func TestStreamedEventsAreValuesThatSurviveJSON(t *testing.T) {
	const key = "sk-0123456789abcdef"
	is := is.New(t)
	sub := must(t, pt.New(pt.Say("I looked.")), architect.WithName("scout"))
	model := pt.New(pt.Together(pt.Call("look", "{}"), pt.Call("look", "{}")), pt.Call("write_file", `{"path":"a","content":"`+key+`"}`),
		pt.Call("sub", `{"task":"look"}`), pt.Fail(&provider.Error{Fault: provider.ErrQuota}))
	a := must(t, model, architect.WithName("lead"), architect.WithWorkspace(t.TempDir()), architect.WithSecrets(redact.New(key)),
		architect.WithTools(saysBack("look", strings.Repeat("long ", 20_000), tool.ReadOnly()), agent.AsTool("sub", "", sub)))

	var events []hook.Event
	var readers sync.WaitGroup
	for event, err := range architect.Stream(t.Context(), a, requesting("go")) {
		if err == nil {
			events = append(events, event)
			readers.Go(func() { _, _ = json.Marshal(event) }) // while the run goes on
		}
	}
	readers.Wait()

	var back hook.Event
	var story []string
	for i, event := range events {
		data, err := json.Marshal(event)
		is.NoErr(err)
		is.NoErr(json.Unmarshal(data, &back))
		again, err := json.Marshal(back)
		is.NoErr(err)
		is.Equal(string(again), string(data))
		is.True(!strings.Contains(string(data), key))
		is.Equal([]any{back.Seq, back.Duration, back.Effect == nil}, []any{int64(i + 1), event.Duration, event.Effect == nil})
		switch {
		case back.Kind == hook.UserMessage, back.Kind == hook.SessionEnd:
			story = append(story, strings.Join([]string{back.Agent, back.ParentCall, back.Text, back.Status}, "/"))
		case back.Kind == hook.Spend:
			is.True(*back.Cost > 0)
		case back.Kind == hook.ToolResult && back.Call.Name == "write_file":
			is.Equal(string(back.Effect.Changes[0].After), redact.KeyMark)
		}
	}
	is.Equal(story, []string{"lead//go/", "scout/call_4/look/", "scout/call_4//succeeded", "lead///failed"})
	fault, _ := errors.AsType[provider.Fault](back.Err)
	is.True(errors.Is(back.Err, provider.ErrQuota) && !errors.Is(back.Err, provider.ErrAuth) && fault == provider.ErrQuota)
}
