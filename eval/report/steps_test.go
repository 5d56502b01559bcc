package report_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/matryer/is"
	"golang.org/x/net/html"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// storedRun runs an agent, and returns its session as another process would load it.
func storedRun(t testing.TB, model *pt.Provider, options ...architect.Option) *agent.Session {
	is := is.New(t)
	a, err := architect.New(model, append(options, architect.WithWorkspace(t.TempDir()))...)
	is.NoErr(err)
	ran, err := architect.Ask(t.Context(), a, "the task")
	is.NoErr(err)
	stored, err := json.Marshal(ran)
	is.NoErr(err)
	session := agent.NewSession()
	is.NoErr(json.Unmarshal(stored, session))
	return session
}

func writes(name, content string) pt.Reply {
	return pt.Call("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, name, content))
}

func outline(r *report.Report) (steps []string) {
	for _, step := range r.Timeline {
		line := step.Attempt + step.Text
		for _, d := range step.Diffs {
			line += fmt.Sprintf(" %s+%d-%d", d.Path, d.Added, d.Removed)
		}
		steps = append(steps, line)
	}
	return steps
}

func TestEachStepHasItsDiffTimeAndCost(t *testing.T) {
	is := is.New(t)
	helper, err := architect.New(pt.New(writes("c", "1\n"), pt.Say("Wrote c.")), architect.WithWorkspacePerRun())
	is.NoErr(err)
	model := pt.New(writes("a", "1\n2\n"), writes("locked", "x"), writes("a", "1\n3\n"), pt.Call("helper", `{"task":"write c"}`), pt.Say("Done."))
	r, err := report.Of(storedRun(t, model, architect.WithGuardrails(guard.Protect("locked")), architect.WithTools(agent.AsTool("helper", "Helps.", helper))), report.WithSteps())
	is.NoErr(err)
	is.Equal(outline(r), []string{" a+2-0", "", " a+1-1", " c+1-0", "Done."})
	is.Equal([]any{r.Task, len(r.Models), r.Timeline[1].Calls[0].Refused}, []any{"the task", 1, true})
	sum := 0.0
	for _, step := range r.Timeline {
		is.True(!step.Began.IsZero() && *step.USD > 0)
		sum += *step.USD
	}
	is.True(math.Abs(sum-*r.Cost.USD) < 1e-9)
	is.True(strings.Contains(r.Markdown(), "-2\n+3\n") && strings.Contains(r.HTML(), "<del>-2\n</del><ins>+3\n</ins>"))
}

func TestTheStepsOfIsolatedRounds(t *testing.T) {
	is, tries := is.New(t), 0
	gate := eval.Gate{Name: "tests", SendBacks: -1, Check: func(context.Context) error {
		if tries++; tries == 1 {
			return errors.New("red")
		}
		return nil
	}}
	model := pt.New(writes("a", "1\n"), pt.Say("First."), writes("b", "1\n"), pt.Say("Second."))
	rounds := func(next agent.Agent) agent.Agent { return flow.Until(next, 2) }
	r, err := report.Of(storedRun(t, model, architect.WithMiddleware(flow.Isolated, rounds, eval.Gates(gate))), report.WithSteps())
	is.NoErr(err)
	is.Equal(outline(r), []string{"1 a+1-0", "1First.", "2 b+1-0", "2Second."})
}

func FuzzTextStaysTextOnThePage(f *testing.F) {
	f.Add(`"><script src="http://a.invalid/x"></script></pre></title><img src=x onerror=a()>%s`)
	f.Fuzz(func(t *testing.T, s string) {
		shape := func(s string) (tags []string) {
			r := filledWith(s, 1)
			diffs := []report.Diff{{Change: report.Change{Path: s, Op: tool.Op(s)}, Text: "+" + strings.ReplaceAll(s, "\n", "")}}
			r.Task, r.Models, r.Session, r.StopReason, r.Diffs = s, []string{s}, s, s, diffs
			r.Timeline = []report.Step{{
				Attempt: s, Heard: []report.Remark{{From: s, Text: s, Attached: []string{s}}}, Text: s, Diffs: diffs,
				Calls: []report.Call{{Tool: s, Subject: s, Arguments: s, Output: s, Images: []tool.Image{{MediaType: s}}}},
			}}
			for tokens := html.NewTokenizer(strings.NewReader(r.HTML())); tokens.Next() != html.ErrorToken; {
				if token := tokens.Token(); token.Type == html.StartTagToken {
					tags = append(tags, fmt.Sprint(token.Data, len(token.Attr)))
				}
			}
			return tags
		}
		if len(s) < 1000 && strings.Join(shape("x"+s), " ") != strings.Join(shape("x"), " ") {
			t.Errorf("%q changed the page's markup", s)
		}
	})
}

func TestKeysAreMaskedInTheSteps(t *testing.T) {
	const key = "sk-test-0123456789abcdef"
	is, secrets := is.New(t), redact.New()
	r, err := report.Of(storedRun(t, pt.New(writes("a", key), pt.Say(key))), report.WithSteps())
	is.NoErr(err)
	secrets.AddKey(key)
	r.Mask(secrets)
	data, err := json.Marshal(r)
	is.NoErr(err)
	is.True(!strings.Contains(string(data)+r.HTML()+r.Markdown(), key))
}

func BenchmarkPageOf500Steps(b *testing.B) {
	replies := []pt.Reply{writes("a", strings.Repeat("a line of the file\n", 2000)+"0\n")}
	for i := range 498 {
		replies = append(replies, pt.Call("edit_file", fmt.Sprintf(`{"path":"a","old_str":"\n%d\n","new_str":"\n%d\n"}`, i, i+1)))
	}
	session := storedRun(b, pt.New(append(replies, pt.Say("Done."))...), architect.WithMaxSteps(0))
	for b.Loop() {
		r, err := report.Of(session, report.WithSteps())
		if err != nil || len(r.HTML()) == 0 {
			b.Fatal(err)
		}
	}
}
