package report_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func ExampleReport_Markdown() {
	usd := 0.12
	r := report.Report{
		Status: report.Success, Answer: "Raised the limit.", Steps: 3, Cost: report.Cost{USD: &usd},
		Changes: []report.Change{{Path: "limit.go", Op: tool.Modify, Added: 1, Removed: 1}},
	}
	fmt.Println(strings.Split(r.Markdown(), "\n\n")[4])
	// Output: - `limit.go`: modify, +1 -1
}

func TestAProofExplainsAFileThatHoldsBothFixAndTests(t *testing.T) {
	for tests, want := range map[string]bool{"src/lib.rs": true, "tests/a.rs": false} {
		proof := &eval.Proof{Check: "cargo test", Fix: []string{"src/lib.rs"}, Tests: []string{tests}}
		r := report.Report{Checks: []eval.GateResult{{Proof: proof}}}
		is.New(t).Equal(strings.Contains(r.Markdown(), "only the tests were kept"), want)
	}
}

func TestASubagentsRefusalsAreListedOnceAndMasked(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	is := is.New(t)
	build := func(model *pt.Provider, options ...architect.Option) agent.Agent {
		a, err := architect.New(model, append(options, architect.WithWorkspacePerRun())...)
		is.NoErr(err)
		return a
	}
	pay := tool.Func("pay", "", func(context.Context, struct{}) (string, error) { return "paid", nil }, tool.Confirm("money"))
	clerk := build(pt.New(pt.Call("write_file", `{"path":"locked/`+key+`","content":"x"}`), pt.Call("pay", `{}`), pt.Say("No.")), architect.WithTools(pay))
	helper := build(pt.New(pt.Call("clerk", `{"task":"write"}`), pt.Say("No.")), architect.WithTools(agent.AsTool("clerk", "", clerk)))
	a := build(pt.New(pt.Call("helper", `{"task":"write"}`), pt.Say("No."), pt.Say("Hello.")), architect.WithTools(agent.AsTool("helper", "", helper)),
		architect.WithGuardrails(guard.Protect("locked")), architect.WithSecrets(redact.New(key)))
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	ctx := workspace.With(t.Context(), ws)

	paused, err := architect.Ask(ctx, a, "write")
	is.True(errors.Is(err, agent.ErrPaused))
	stored, err := json.Marshal(paused)
	is.NoErr(err)
	session := agent.NewSession()
	is.NoErr(json.Unmarshal(stored, session))
	is.NoErr(session.Deny(session.Paused().ID, "too dear"))
	is.NoErr(a.Run(ctx, session))

	r, err := report.Of(session)
	is.NoErr(err)
	is.Equal(len(r.Refused), 2)
	is.Equal([]string{r.Refused[0].Subject, r.Refused[1].Tool}, []string{"locked/[hidden key]", "pay"})
	is.True(strings.Contains(r.Markdown(), "helper › write_file locked/") && strings.Contains(r.HTML(), "helper › pay"))

	session.Say("greet")
	is.NoErr(a.Run(ctx, session))
	r, err = report.Of(session)
	is.NoErr(err)
	is.Equal(len(r.Refused), 0) // they were of the turn before
}

func TestAStoredSessionOfIsolatedRounds(t *testing.T) {
	is, tries := is.New(t), 0
	gate := eval.Gate{Name: "tests", SendBacks: -1, Check: func(context.Context) error {
		if tries++; tries == 1 {
			return errors.New("red")
		}
		return nil
	}}
	model := pt.New(
		pt.Call("write_file", `{"path":"locked.txt","content":"x"}`), pt.Call("write_file", `{"path":"a.txt","content":"1\n"}`), pt.Say("First."),
		pt.Call("write_file", `{"path":"b.txt","content":"+1\n-2\n"}`), pt.Say("Second."))
	a, err := architect.New(model, architect.WithWorkspace(t.TempDir()), architect.WithGuardrails(guard.Protect("locked.txt")),
		architect.WithMiddleware(flow.Isolated, func(next agent.Agent) agent.Agent { return flow.Until(next, 2) }, eval.Gates(gate)))
	is.NoErr(err)
	ran, err := architect.Ask(t.Context(), a, "write")
	is.NoErr(err)
	stored, err := json.Marshal(ran)
	is.NoErr(err)
	session := agent.NewSession()
	is.NoErr(json.Unmarshal(stored, session))

	r, err := report.Of(session)
	is.NoErr(err)
	is.Equal([]any{r.Status, r.Answer, r.Proposed, r.Steps}, []any{report.Success, "Second.", true, 5})
	is.Equal(r.Changes, []report.Change{{"a.txt", tool.Create, 1, 0}, {"b.txt", tool.Create, 2, 0}})
	is.True(len(r.Attempts) == 2 && !r.Attempts[0].Passed && r.Attempts[1].Chosen)
	is.True(len(r.Refused) == 1 && r.Refused[0].Subject == "locked.txt")
	is.True(len(r.Checks) == 1 && r.Checks[0].Passed)
	is.True(*r.Cost.USD > 0)
}

func filledWith(s string, times int) *report.Report {
	r := &report.Report{Status: report.Partial, Error: s, Answer: s, Verdict: &eval.Verdict{Issues: []string{s}, Suggestion: s}}
	for range times {
		r.Changes = append(r.Changes, report.Change{Path: s})
		r.Checks = append(r.Checks, eval.GateResult{Name: s, Output: s})
		r.Refused = append(r.Refused, report.Refusal{Tool: s, Subject: s, Reason: s})
		r.Attempts = append(r.Attempts, report.Attempt{Attempts: []report.Attempt{{Error: s}}})
	}
	return r
}

// outsideCode drops what stands between two runs of backticks of the same length.
func outsideCode(page string) (live string) {
	open := ""
	for page != "" {
		before, _, _ := strings.Cut(page, "`")
		rest := strings.TrimLeft(page[len(before):], "`")
		ticks := page[len(before) : len(page)-len(rest)]
		if open == "" {
			live, open = live+before, ticks
		} else if len(ticks) == len(open) || len(open) >= 3 && len(ticks) > len(open) {
			open = ""
		}
		page = rest
	}
	return live
}

func TestTextStaysText(t *testing.T) {
	for _, s := range []string{"<img> @all", "` <img>", "```\n<img>\n", "a\n\n<img>", "\r````\r<img>`"} {
		r := filledWith(s, 1)
		plain := r.Markdown()
		r.Review = &report.Review{Summary: s, Findings: []report.Finding{{Path: s, Severity: report.Severity(s), Message: s}}}
		if live := outsideCode(plain + r.Markdown()); strings.Contains(live, "<img") || strings.Count(live, "Cost") != 2 {
			t.Errorf("%q gives:\n%s", s, live)
		}
	}
}

func TestAHugeReportFitsAPullRequest(t *testing.T) {
	is.New(t).True(len(filledWith(strings.Repeat("long ", 20_000), 500).Markdown()) < 65_536)
}

func TestMaskLeavesNoKey(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	is, r, secrets := is.New(t), filledWith(key, 1), redact.New()
	r.Review = &report.Review{Summary: key, Findings: []report.Finding{{Path: key, Message: key}}}
	secrets.AddKey(key)
	r.Mask(secrets)
	data, err := json.Marshal(r)
	is.NoErr(err)
	is.True(!strings.Contains(string(data), key))
}

func awkwardReview() *report.Review {
	r := &report.Review{Findings: []report.Finding{
		{Path: `.\app\[id] é#.tsx`, Line: -1, Severity: report.Low},
		{Path: "a:b.go", Line: 7, Severity: report.High, Message: "See [this](https://example.com)."},
		{Severity: report.Medium, Message: "No file."},
	}}
	r.Tidy("/project")
	return r
}

func TestSARIFHasURIsLinesAndNoLinks(t *testing.T) {
	is := is.New(t)
	data, err := awkwardReview().SARIF("web")
	is.NoErr(err)
	for _, part := range []string{`"web/app/%5Bid%5D%20%C3%A9%23.tsx"`, `"web/a:b.go"`, `"startLine": 1`, `\\[this\\]`, `"note"`, `"warning"`, `"error"`} {
		is.True(strings.Contains(string(data), part))
	}
	is.Equal(awkwardReview().Count(report.Medium), 2)
}

func TestSARIFFitsItsSchema(t *testing.T) {
	file := os.Getenv("ARCHITECT_TEST_SARIF_SCHEMA")
	if file == "" {
		t.Skip("needs the schema from OASIS: run .ci/reports")
	}
	is := is.New(t)
	source, err := os.ReadFile(file)
	is.NoErr(err)
	var schema jsonschema.Schema
	is.NoErr(json.Unmarshal(source, &schema))
	schema.Schema = "http://json-schema.org/draft-07/schema#" // the oldest that the validator reads
	resolved, err := schema.Resolve(nil)
	is.NoErr(err)
	validate := func(data string) error {
		var log any
		is.NoErr(json.Unmarshal([]byte(data), &log))
		return resolved.Validate(log)
	}
	for _, review := range []*report.Review{{}, awkwardReview()} {
		data, err := review.SARIF("")
		is.NoErr(err)
		is.NoErr(validate(string(data)))
		is.True(len(review.Findings) == 0 || validate(strings.ReplaceAll(string(data), `"startLine": 7`, `"startLine": 0`)) != nil)
	}
}
