package compact_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

const task = "rename the ledger module (LGR-7731)"

type sized struct {
	N     int `json:"n"`
	Bytes int `json:"bytes"`
}

var read = tool.Func("read", "Reads.", func(_ context.Context, in sized) (string, error) {
	return fmt.Sprint("head", in.N, strings.Repeat(".", in.Bytes), "tail"), nil
}, tool.ReadOnly())

// A reader is a model that reads for some steps and then answers. It writes summaries with summarise.
type reader struct {
	steps, bytes int
	summarise    pt.Reply
	seen         func(*provider.Request) error
	summaries    int
}

func (r *reader) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	if r.seen != nil {
		if err := r.seen(request); err != nil {
			return nil, err
		}
	}
	switch {
	case request.Source == provider.SourceSummary:
		r.summaries++
		return r.summarise(ctx, request)
	case r.steps == 0:
		return pt.Say("finished")(ctx, request)
	}
	r.steps--
	return pt.Call("read", fmt.Sprintf(`{"n":%d,"bytes":%d}`, r.steps, r.bytes))(ctx, request)
}

func run(ctx context.Context, p provider.Provider, prompt string, middleware ...agent.Middleware) (*agent.Session, error) {
	s := agent.NewSession()
	s.Say(prompt)
	return s, agent.Chain(agent.Step(p, agent.WithTools(read)), append([]agent.Middleware{agent.Loop(0)}, middleware...)...).Run(ctx, s)
}

func TestRequestsStayUnderTheLimitWhateverTheSummary(t *testing.T) {
	for name, summarise := range map[string]pt.Reply{
		"good": pt.Say("read many files"), "empty": pt.Say(""), "oversized": pt.Say(strings.Repeat("x", 100_000)),
		"cut": func(context.Context, *provider.Request) (*provider.Response, error) {
			return &provider.Response{Message: provider.Message{Parts: []tool.Part{{Text: "read many files and"}}, Partial: true}}, nil
		},
		"failed": pt.Fail(&provider.Error{Fault: provider.ErrUnavailable}),
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := &reader{steps: 60, bytes: 2000, summarise: summarise, seen: func(r *provider.Request) error {
				is.True(r.EstimateTokens() <= 10_000)
				is.True(r.Source == provider.SourceSummary || r.Messages[0].Text() == task)
				return nil
			}}
			s, err := run(t.Context(), p, task, compact.Summarize(p, compact.WithLimit(10_000)))
			is.NoErr(err)
			is.True(p.summaries >= 3 && p.summaries <= 7)
			is.Equal(strings.Contains(s.View()[1].Text(), "read many files"), name == "good")
			is.Equal(len(s.Messages()), 122+p.summaries) // the transcript is whole

			data, err := json.Marshal(s)
			is.NoErr(err)
			var restored agent.Session
			is.NoErr(json.Unmarshal(data, &restored))
			is.Equal(restored.View(), s.View())
			is.Equal(restored.Tokens(), s.Tokens())
		})
	}
}

func TestAnOverflowLowersTheLimit(t *testing.T) {
	is := is.New(t)
	overflows := 0
	p := &reader{steps: 60, bytes: 2000, summarise: pt.Say("summary"), seen: func(r *provider.Request) error {
		if r.EstimateTokens() > 6000 {
			overflows++
			return &provider.Error{Fault: provider.ErrOverflow}
		}
		return nil
	}}
	_, err := run(t.Context(), p, task, compact.Summarize(p))
	is.NoErr(err)
	is.Equal(overflows, 1)
}

func TestWhatCannotFitIsContextFull(t *testing.T) {
	is := is.New(t)
	p := pt.New()
	_, err := run(t.Context(), p, strings.Repeat("long ", 10_000), compact.Summarize(p, compact.WithLimit(1000)))
	is.True(errors.Is(err, agent.ErrContextFull))
	is.Equal(len(p.Requests()), 0)

	long := agent.Chain(agent.Step(p, agent.WithSystem(strings.Repeat("long ", 10_000))), compact.Summarize(p, compact.WithLimit(1000)))
	s := agent.NewSession()
	s.Say(task)
	is.True(errors.Is(long.Run(t.Context(), s), agent.ErrContextFull))
	is.Equal(len(p.Requests()), 0)

	calls := 0
	always := &reader{steps: 9, bytes: 2000, summarise: pt.Say("summary"), seen: func(*provider.Request) error {
		if calls++; calls > 8 {
			return &provider.Error{Fault: provider.ErrOverflow}
		}
		return nil
	}}
	_, err = run(t.Context(), always, task, compact.Summarize(always))
	is.True(errors.Is(err, agent.ErrContextFull))
	is.True(calls < 20)
}

func TestOneResultLargerThanTheWindow(t *testing.T) {
	is := is.New(t)
	p := &reader{steps: 1, bytes: 1 << 20, summarise: pt.Say("summary"), seen: func(r *provider.Request) error {
		is.True(r.EstimateTokens() <= 4000)
		return nil
	}}
	_, err := run(t.Context(), p, task, compact.Summarize(p, compact.WithLimit(4000)))
	is.NoErr(err)

	p.steps = 1
	s, err := run(t.Context(), p, task, compact.Truncate(100))
	is.NoErr(err)
	cut := s.Messages()[2].Parts[0].Result.Text()
	is.True(len(cut) <= 400 && strings.HasPrefix(cut, "head") && strings.HasSuffix(cut, "tail") && strings.Contains(cut, "left out"))
}

func TestEveryAndNow(t *testing.T) {
	is := is.New(t)
	p := &reader{steps: 10, bytes: 500, summarise: pt.Say("summary")}
	s, err := run(t.Context(), p, task, compact.Summarize(p, compact.WithEvery(5), compact.WithKeep(3)))
	is.NoErr(err)
	is.Equal(p.summaries, 2)
	is.Equal(len(s.View()), 2+3*2+1)

	is.NoErr(compact.Now(t.Context(), p, s, compact.WithKeep(1)))
	is.Equal(len(s.View()), 3)
	is.True(s.Answered())
}

func TestLoops(t *testing.T) {
	a, b := pt.Call("read", `{"n":1,"bytes":0}`), pt.Call("read", `{"n":2,"bytes":0}`)
	edit := func(path string) pt.Reply { return pt.Call("edit", `{"path":"`+path+`"}`) }
	type where struct {
		Path string `json:"path"`
	}
	editor := tool.Func("edit", "", func(context.Context, where) (string, error) { return "ok", nil },
		tool.WithPreview(func(_ context.Context, in where) (tool.Effect, error) {
			return tool.Effect{Changes: []tool.Change{{Path: in.Path, After: []byte("x\n")}}}, nil
		}))
	for name, c := range map[string]struct {
		script   []pt.Reply
		stopsAt  int
		warnings int
	}{
		"one call":                {[]pt.Reply{a, a, a, a, a, a}, 5, 1},
		"spelled in other ways":   {[]pt.Reply{a, pt.Call("read", `{ "bytes": 0, "n": 1 }`), a, pt.Call("read", `{"n": 1, "bytes": 0}`), a}, 5, 1},
		"two in turn":             {[]pt.Reply{a, b, a, b, a, b, a, b, a, b}, 9, 2},
		"edits back and forth":    {[]pt.Reply{edit("x"), edit("y"), edit("x"), edit("y"), edit("x"), edit("y"), edit("x"), edit("y"), edit("x")}, 9, 2},
		"a build after each edit": {[]pt.Reply{a, edit("1"), a, edit("2"), a, edit("3"), a, edit("4"), a, edit("5"), a}, 0, 0},
		"the same in one turn":    {[]pt.Reply{pt.Together(a, a, a, a, a)}, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			s := agent.NewSession()
			s.Say(task)
			step := agent.Step(pt.New(append(c.script, pt.Say("done"))...), agent.WithTools(read, editor))
			err := agent.Chain(step, agent.Loop(0), compact.DetectLoops()).Run(t.Context(), s)
			is.Equal(errors.Is(err, agent.ErrLoop), c.stopsAt > 0)
			is.True(err == nil || s.Steps() == c.stopsAt)
			warnings := 0
			for _, message := range s.Messages() {
				if message.Origin == "loop" {
					warnings++
				}
			}
			is.Equal(warnings, c.warnings)
		})
	}
}

func ExampleSummarize() {
	model := &reader{steps: 30, bytes: 2000, summarise: pt.Say("Read the first files.")}
	a := agent.Chain(agent.Step(model, agent.WithTools(read)),
		compact.Truncate(8000),
		agent.Loop(50),
		compact.DetectLoops(),
		compact.Summarize(model, compact.WithLimit(10_000)),
	)

	session := agent.NewSession()
	session.Say("Read everything.")
	err := a.Run(context.Background(), session)
	fmt.Println(session.Tokens() < 10_000, len(session.View()) < len(session.Messages()), err)
	// Output: true true <nil>
}

func TestNowPaysForNoSummaryThatItCannotUse(t *testing.T) {
	is := is.New(t)
	model := &reader{steps: 6, bytes: 2000, summarise: pt.Say("summary")}
	s := agent.NewSession()
	s.Say(task)
	is.NoErr(agent.Chain(agent.Step(model, agent.WithTools(read)), agent.Loop(10)).Run(t.Context(), s))
	is.NoErr(s.Append(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: &tool.Call{Name: "read"}}}}))
	is.True(compact.Now(t.Context(), model, s, compact.WithKeep(1)) != nil)
	is.Equal(model.summaries, 0)
}

func TestACountThatCannotBeTrueDoesNotEndTheSession(t *testing.T) {
	is := is.New(t)
	huge := pt.Spend(provider.Usage{Input: 1_000_000, Output: 10})
	model := pt.New(pt.Together(pt.Call("read", `{"n":1,"bytes":9}`), huge), pt.Together(pt.Say("finished"), huge), pt.Say("again"))
	a := agent.Chain(agent.Step(model, agent.WithTools(read)), agent.Loop(10), compact.Summarize(model))
	s := agent.NewSession()
	s.Say(task)
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(s.Answer(), "finished")
	s.Say("more")
	is.NoErr(a.Run(t.Context(), s))
	is.Equal(s.Answer(), "again")
}

func TestTheProvidersCountDecidesWhenToSummarise(t *testing.T) {
	is := is.New(t)
	model := &reader{steps: 8, bytes: 400, summarise: pt.Say("summary")}
	counting := provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := model.Generate(ctx, request)
		response.Usage = provider.Usage{Input: 70_000, Output: 10}
		return response, err
	})
	s := agent.NewSession()
	s.Say(task)
	is.NoErr(agent.Chain(agent.Step(counting, agent.WithTools(read)), agent.Loop(10), compact.Summarize(counting, compact.WithKeep(4))).Run(t.Context(), s))
	is.True(model.summaries > 0)
}
