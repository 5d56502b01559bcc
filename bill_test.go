package architect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
)

// A caching model plays a script, and bills as a provider does that caches the longest common start of two requests.
type caching struct {
	name      string
	script    []pt.Reply
	summaries []pt.Reply
	requests  []provider.Request
	last      []string
}

func (c *caching) Describe(context.Context, *provider.Request) provider.Model {
	return provider.Model{Provider: "proxy", Name: c.name}
}

func (c *caching) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	c.requests = append(c.requests, *request)
	reply := pt.Say("done")
	script := &c.script
	if request.Source == provider.SourceSummary {
		script, reply = &c.summaries, pt.Say("Work went on.")
	}
	if len(*script) > 0 {
		reply, *script = (*script)[0], (*script)[1:]
	}
	response, err := reply(ctx, request)
	if err != nil {
		return nil, err
	}
	pieces := []string{request.System + asJSON(request.Tools)}
	for _, message := range request.Messages {
		pieces = append(pieces, asJSON(message))
	}
	usage, same := provider.Usage{Output: 20}, true
	for i, piece := range pieces {
		same = same && i < len(c.last) && c.last[i] == piece
		usage.Input += len(piece) / 4
		if same {
			usage.CacheRead = usage.Input
		}
	}
	usage.CacheWrite = usage.Input - usage.CacheRead
	c.last, response.Usage, response.Model = pieces, usage, c.Describe(ctx, request)
	return response, nil
}

func (c *caching) sent() string { return asJSON(c.requests[len(c.requests)-1].Messages) }

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

var dump = tool.Func("dump", "", func(_ context.Context, in struct{ N int }) (string, error) {
	return strings.Repeat(fmt.Sprintf("line of dump %d.\n", in.N), 400), nil
}, tool.ReadOnly())

func dumps(steps int) (script []pt.Reply) {
	for n := range steps {
		script = append(script, pt.Together(pt.Say(fmt.Sprintf("Remark %d.", n)), pt.Call("dump", fmt.Sprintf(`{"N":%d}`, n))))
	}
	return script
}

func billed(t *testing.T, model *caching, options ...architect.Option) *architect.Session {
	t.Helper()
	a, err := architect.New(model, append(options, architect.WithTools(dump), architect.WithMaxSteps(0))...)
	is.New(t).NoErr(err)
	session, err := architect.Ask(t.Context(), a, "dump them all")
	is.New(t).NoErr(err)
	return session
}

func TestOldBulkIsLeftOutAsOftenAsThePricesMakeItPay(t *testing.T) {
	var batches []int
	for _, name := range []string{"claude-sonnet-5-5", "claude-sonnet-4-6", "gpt-4o"} { // a read costs 5%, 10% and 50% of the input
		is := is.New(t)
		model := &caching{name: name, script: dumps(80)}
		session := billed(t, model)
		for step, request := range model.requests {
			sent := asJSON(request.Messages)
			for n := range step {
				is.True(strings.Contains(sent, fmt.Sprintf("Remark %d.", n)))
				is.True(n < step-10 || strings.Contains(sent, fmt.Sprintf("line of dump %d.", n)))
			}
		}
		is.True(strings.Contains(model.sent(), "[left out: 400 lines; recall id 2]"))
		is.True(!strings.Contains(asJSON(session.Messages()), "left out"))

		whole := billed(t, &caching{name: name, script: dumps(80)}, architect.WithCompaction(compact.WithEarly(false), compact.WithLimit(1e6)))
		is.True(cost.Prices{}.Total(session.Spend()).Cost < cost.Prices{}.Total(whole.Spend()).Cost)
		is.Equal(len(missesOf(whole)), 0)
		for _, miss := range missesOf(session) {
			is.Equal(miss.Cause, "left_out")
			is.True(*miss.USD > 0)
		}
		batches = append(batches, len(missesOf(session)))

		var restored agent.Session
		is.NoErr(json.Unmarshal([]byte(asJSON(session)), &restored))
		is.Equal(restored.View(), session.View())
	}
	is.New(t).True(0 < batches[0] && batches[0] < batches[1] && batches[1] < batches[2])
}

func TestAStubCanBeRecalledAndIsNeverWritten(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	body := strings.Repeat("a line of the plan\n", 30)
	write := func(name, content string) pt.Reply {
		return pt.Call("write_file", asJSON(map[string]string{"path": name, "content": content}))
	}
	ask := interact.AskUser(func(context.Context, interact.Question) (string, error) { return strings.Repeat("Use tabs. ", 50), nil })
	model := &caching{name: "gpt-4o", script: slices.Concat(
		[]pt.Reply{write("plan.md", body), pt.Call("ask_user", `{"question":"Tabs?"}`)}, dumps(20),
		[]pt.Reply{
			write("copy.md", "# Plan\n[left out: 30 lines; recall id 1]\n"), write("plan.md", "shorter\n"), pt.Call("recall", `{"id":1}`),
			pt.Call("recall", `{"id":9999}`), pt.Call("read_file", `{"path":"plan.md"}`), write("plan.md", "shorter\n"),
		})}
	history := billed(t, model, architect.WithWorkspace(dir), architect.WithTools(ask)).Messages()
	result := func(back int) *tool.Result { return history[len(history)-2*back].Parts[0].Result }
	is.True(strings.Contains(model.sent(), `{"content":"[left out: 30 lines; recall id 1]","path":"plan.md"}`))
	is.True(strings.Contains(model.sent(), "Use tabs.")) // the user's words stay
	is.True(strings.Contains(result(6).Text(), "Write the real text"))
	is.True(strings.Contains(result(5).Text(), "read it again"))
	is.True(strings.HasSuffix(result(4).Text(), body))
	is.True(result(3).Failed && !result(1).Failed)
	_, err := os.Stat(filepath.Join(dir, "copy.md"))
	is.True(os.IsNotExist(err))
}

func TestASummaryReadsFromTheCacheAndKeepsTheState(t *testing.T) {
	for name, want := range map[string][]bool{"gpt-4o": {true}, "claude-sonnet-4-6": {false, true}} {
		is := is.New(t)
		model := &caching{name: name, script: append([]pt.Reply{
			pt.Call("write_file", `{"path":"made.txt","content":"x"}`), pt.Call("write_todos", `{"todos":[{"title":"Port the parser","status":"pending"}]}`),
		}, dumps(4)...)}
		if !want[0] {
			model.summaries = dumps(1) // it answers with a call
		}
		session := billed(t, model, architect.WithWorkspace(t.TempDir()), architect.WithTools(interact.WriteTodos(nil)),
			architect.WithCompaction(compact.WithEvery(5), compact.WithKeep(1)))
		var toolsOff []bool
		for _, request := range model.requests {
			if request.Source == provider.SourceSummary {
				toolsOff = append(toolsOff, request.ToolsOff)
			}
		}
		is.Equal(toolsOff, want)
		usage := session.Spend()[1].Usage
		is.True(usage.CacheRead > usage.Input/2)
		summary := session.View()[1].Text()
		is.True(strings.Contains(summary, "[pending] Port the parser") && strings.Contains(summary, "made.txt"))
	}
}

func TestAnEarlySummaryIsRareAndAFailedOneDropsNothing(t *testing.T) {
	talk := func() (script []pt.Reply) {
		for n := range 120 {
			script = append(script, pt.Together(pt.Say(strings.Repeat("I think aloud. ", 130)), pt.Call("dump", fmt.Sprintf(`{"N":%d}`, n))))
		}
		return script
	}
	count := func(model *caching) (n int) {
		for _, request := range model.requests {
			if request.Source == provider.SourceSummary {
				n++
			}
		}
		return n
	}
	is := is.New(t)
	model := &caching{name: "claude-sonnet-4-6", script: talk()}
	billed(t, model)
	is.Equal(count(model), 1)

	model = &caching{name: "claude-sonnet-4-6", script: talk(), summaries: []pt.Reply{pt.Say("")}}
	billed(t, model)
	is.Equal(count(model), 1)
	is.Equal(strings.Count(model.sent(), "I think aloud."), 120*130)
}

func TestTheCachesLifetimeSuitsTheWaits(t *testing.T) {
	lifetimes := func(model *caching, options ...architect.Option) (seen []time.Duration) {
		billed(t, model, options...)
		for _, request := range model.requests {
			seen = append(seen, request.CacheLifetime)
		}
		return slices.Compact(seen)
	}
	claude := func() *caching { return &caching{name: "claude-sonnet-4-6", script: dumps(10)} }
	const brief, long = 5 * time.Minute, time.Hour
	is := is.New(t)
	is.Equal(lifetimes(claude()), []time.Duration{brief})
	is.Equal(lifetimes(claude(), architect.WithGuardrails(guard.ConfirmSensitive)), []time.Duration{long})
	is.Equal(lifetimes(claude(), architect.WithGuardrails(guard.ConfirmSensitive), architect.WithUnattended()), []time.Duration{brief})
	is.Equal(lifetimes(claude(), architect.WithStepOptions(agent.WithCacheLifetime(12*long))), []time.Duration{12 * long})

	model := claude()
	eighth := model.script[8]
	model.script[8] = func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		model.last = nil // as after a long build
		return eighth(ctx, request)
	}
	is.Equal(lifetimes(model), []time.Duration{brief, long})
}

func missesOf(session *agent.Session) []report.Miss { return report.CostOf(session, nil).Misses }

func TestEachMissHasItsCause(t *testing.T) {
	is := is.New(t)
	model := &caching{name: "claude-sonnet-4-6", script: dumps(4)}
	session := billed(t, model)
	goOn := func(options ...architect.Option) report.Miss {
		a, err := architect.New(model, append(options, architect.WithTools(dump))...)
		is.NoErr(err)
		session.Say("go on")
		is.NoErr(a.Run(t.Context(), session))
		return missesOf(session)[len(missesOf(session))-1]
	}
	is.Equal(goOn(architect.WithSystem("Be brief.")).Cause, "prompt")
	goOn()
	is.Equal(goOn(architect.WithTools(interact.WriteTodos(nil))).Cause, "tools")

	stored := regexp.MustCompile(`"time":"[^"]*"`).ReplaceAllString(asJSON(session), `"time":"`+time.Now().Add(-2*time.Hour).Format(time.RFC3339)+`"`)
	is.NoErr(json.Unmarshal([]byte(stored), session))
	miss := goOn()
	is.Equal([]any{miss.Cause, (time.Duration(miss.IdleSeconds) * time.Second).Round(time.Hour)}, []any{"expired", 2 * time.Hour})
	is.Equal(*miss.USD, (provider.Money(miss.Tokens) * provider.USD((3.75-0.3)/1e6)).USD())

	model.name, model.last = "claude-opus-4-6", nil
	is.Equal(goOn().Cause, "model")
}
