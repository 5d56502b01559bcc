package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// A report is the result of a run, as --json prints it.
type report struct {
	Status       string            `json:"status"`
	StopReason   string            `json:"stop_reason"`
	Output       string            `json:"output"`
	Structured   json.RawMessage   `json:"structured_output,omitempty"`
	Error        string            `json:"error,omitempty"`
	Steps        int               `json:"steps"`
	ToolsUsed    []toolUse         `json:"tools_used"`
	Seconds      float64           `json:"duration_seconds"`
	Model        string            `json:"model"`
	SessionID    string            `json:"session_id"`
	FilesChanged []string          `json:"files_changed"`
	Costs        *costs            `json:"costs,omitempty"`
	Diff         *string           `json:"diff,omitempty"`
	Evaluation   *eval.Verdict     `json:"evaluation,omitempty"`
	Gates        []eval.GateResult `json:"quality_gates,omitempty"`
}

type toolUse struct {
	Name    string `json:"name"`
	Success bool   `json:"success"`
	Error   string `json:"error,omitempty"`
}

type costs struct {
	Input     int                          `json:"total_input_tokens"`
	Output    int                          `json:"total_output_tokens"`
	Cached    int                          `json:"total_cached_tokens"`
	Total     int                          `json:"total_tokens"`
	USD       *float64                     `json:"total_cost_usd"`
	BySource  map[provider.Source]*float64 `json:"by_source"`
	Estimated bool                         `json:"estimated,omitempty"`
}

func newReport() *report { return &report{ToolsUsed: []toolUse{}, FilesChanged: []string{}} }

func (r *report) end(err error, began time.Time) {
	ending := endingOf(err)
	r.Status, r.StopReason, r.Error = ending.status, ending.reason, message(err)
	r.Seconds = math.Round(time.Since(began).Seconds()*1000) / 1000
}

// describe fills in what the session holds.
func (r *report) describe(s *agent.Session) {
	r.SessionID, r.Output, r.Steps = s.ID(), s.Answer(), s.Steps()
	r.FilesChanged = append(r.FilesChanged, s.FilesChanged()...)
	r.Evaluation, r.Gates = eval.LastVerdict(s), eval.GateResults(s)
	if r.Structured = eval.JSON(s); r.Structured != nil {
		r.Output = string(r.Structured)
	}
}

func costsOf(t cost.Totals) *costs {
	usd := func(bill cost.Bill) *float64 {
		if bill.Incomplete {
			return nil
		}
		return new(bill.Cost.USD())
	}
	c := &costs{
		Input: t.Usage.Input, Output: t.Usage.Output, Cached: t.Usage.CacheRead, Total: t.Usage.Input + t.Usage.Output,
		USD: usd(t.Bill), BySource: map[provider.Source]*float64{}, Estimated: t.Usage.Estimated,
	}
	for source, bill := range t.BySource {
		c.BySource[source] = usd(bill)
	}
	return c
}

func (c *costs) String() string {
	amount := "unknown price"
	if c.USD != nil {
		amount = provider.USD(*c.USD).String()
	}
	if c.Estimated {
		amount += ", in part estimated"
	}
	return fmt.Sprintf("cost: %s (%d in, %d out, %d cached)", amount, c.Input, c.Output, c.Cached)
}

// since describes one turn of a chat, and the session so far.
func (c *costs) since(before *costs) string {
	turn := costs{Input: c.Input - before.Input, Output: c.Output - before.Output, Cached: c.Cached - before.Cached}
	if c.USD == nil || before.USD == nil {
		return turn.String()
	}
	turn.USD = new(*c.USD - *before.USD)
	return fmt.Sprintf("%s, %s in all", &turn, provider.USD(*c.USD))
}

// A recorder is the hook that notes in a report what the top agent's run does.
type recorder struct {
	mu     sync.Mutex
	report *report
	named  string // the model as the user named it
}

func (r *recorder) Handle(_ context.Context, e *hook.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case e.Kind == hook.PostLLMCall && e.Source == provider.SourceAgent:
		r.report.Model = displayName(e.Model, r.named)
	case e.Kind == hook.ToolResult && e.Parent == "":
		use := toolUse{Name: e.Call.Name, Success: !e.Result.Failed}
		if e.Result.Failed {
			use.Error = text.Ends(e.Result.Text(), loggedBytes)
		}
		r.report.ToolsUsed = append(r.report.ToolsUsed, use)
	}
	return nil
}

// displayName gives a model the name that the user did, or else the shortest that --model would take.
func displayName(model provider.Model, named string) string {
	if vendor, _, err := registry.Parse(model.Name); named == model.Name || named != model.String() && err == nil && vendor.Name == model.Provider {
		return model.Name
	}
	return model.String()
}
