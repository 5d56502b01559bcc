// Package report says how a run went: its exit code, its cost, and the JSON that --json prints.
package report

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval"
	evalreport "github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// A Report is the result of a run, as --json prints it.
type Report struct {
	Status         string            `json:"status"`
	StopReason     string            `json:"stop_reason"`
	Output         string            `json:"output"`
	Structured     json.RawMessage   `json:"structured_output,omitempty"`
	Error          string            `json:"error,omitempty"`
	Steps          int               `json:"steps"`
	ToolsUsed      []toolUse         `json:"tools_used"`
	Seconds        float64           `json:"duration_seconds"`
	Model          string            `json:"model"`
	SessionID      string            `json:"session_id"`
	FilesChanged   []string          `json:"files_changed"`
	IgnoredChanged []string          `json:"ignored_files_changed,omitempty"`
	Costs          *Costs            `json:"costs,omitempty"`
	Diff           *string           `json:"diff,omitempty"`
	NotInDiff      []string          `json:"not_in_diff,omitempty"`
	Evaluation     *eval.Verdict     `json:"evaluation,omitempty"`
	Gates          []eval.GateResult `json:"quality_gates,omitempty"`
	Attempts       []Attempt         `json:"attempts,omitempty"`
	Rounds         []Attempt         `json:"rounds,omitempty"`

	session *agent.Session // nil if no run began
	prices  cost.Prices
}

type toolUse struct {
	Name    string `json:"name"`
	Success bool   `json:"success"`
	Error   string `json:"error,omitempty"`
	// Path and Command say what the call was about.
	Path    string `json:"path,omitempty"`
	Command string `json:"command,omitempty"`

	session string
}

// Costs is the tokens and money that a session has used.
type Costs struct {
	Input     int      `json:"total_input_tokens"`
	Output    int      `json:"total_output_tokens"`
	Cached    int      `json:"total_cached_tokens"`
	Total     int      `json:"total_tokens"`
	USD       *float64 `json:"total_cost_usd"`
	Estimated bool     `json:"estimated,omitempty"`
	evalreport.Breakdown
}

// New returns an empty report.
func New() *Report { return &Report{ToolsUsed: []toolUse{}, FilesChanged: []string{}} }

// End records how the run ended.
func (r *Report) End(err error, began time.Time) {
	ending := EndingOf(err)
	r.Status, r.StopReason, r.Error = ending.Status, ending.Reason, Message(err)
	r.Seconds = math.Round(time.Since(began).Seconds()*1000) / 1000
}

// Output returns the reply that ended a run, or "" if it ended in the middle of the work.
// A remark beside a call is no answer, and neither is one that a check sent back.
func Output(s *agent.Session) string {
	if s.Outcome().Stop == agent.ErrMaxSteps && len(s.OpenCalls()) == 0 && endsInCutReply(s) {
		return s.Answer()
	}
	history := s.Messages()
	if n := len(history); s.Answered() || n > 0 && history[n-1].Role == provider.Assistant && len(history[n-1].Calls()) == 0 {
		return s.Answer()
	}
	return ""
}

// endsInCutReply reports whether the last reply is the model's account at the step limit, even if it tried a call there.
func endsInCutReply(s *agent.Session) bool {
	for _, message := range slices.Backward(s.Messages()) {
		if message.Role != provider.Tool {
			return message.Partial
		}
	}
	return false
}

// CostsOf adds up a session.
func CostsOf(session *agent.Session, prices cost.Prices) *Costs {
	c := evalreport.CostOf(session, prices)
	return &Costs{
		Input: c.Usage.Input, Output: c.Usage.Output, Cached: c.Usage.CacheRead, Total: c.Usage.Input + c.Usage.Output,
		USD: c.USD, Estimated: c.Usage.Estimated, Breakdown: c.Breakdown,
	}
}

// InFull gives the sum, and below it where the money went.
func (c *Costs) InFull() string {
	return strings.Join(append([]string{c.String()}, c.Lines()...), "\n  ")
}

func (c *Costs) String() string {
	amount := "unknown price"
	if c.USD != nil {
		amount = provider.USD(*c.USD).String()
	}
	if c.Estimated {
		amount += ", in part estimated"
	}
	return fmt.Sprintf("cost: %s (%d in, %d out, %d cached)", amount, c.Input, c.Output, c.Cached)
}

// Since describes one turn of a chat, and the session so far.
func (c *Costs) Since(before *Costs) string {
	turn := Costs{Input: c.Input - before.Input, Output: c.Output - before.Output, Cached: c.Cached - before.Cached}
	if c.USD == nil || before.USD == nil {
		return turn.String()
	}
	turn.USD = new(*c.USD - *before.USD)
	return fmt.Sprintf("%s, %s in all", &turn, provider.USD(*c.USD))
}

// A Recorder is the hook that notes in a report what the top agent's run does.
type recorder struct {
	mu     sync.Mutex
	report *Report
	named  string // the model as the user named it
}

// Recorder returns the hook that fills in r as a run goes. Named is the model as the user named it.
func (r *Report) Recorder(named string) hook.Hook { return &recorder{report: r, named: named} }

func (r *recorder) Handle(_ context.Context, e *hook.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case e.Kind == hook.PostLLMCall && e.Source == provider.SourceAgent:
		r.report.Model = displayName(e.Model, r.named)
	case e.Kind == hook.ToolResult && !e.Subagent:
		var args struct{ Path, Command string }
		_ = json.Unmarshal(e.Call.Args, &args)                        // a field of another type is just not reported
		if e.Effect != nil && args.Path == "" && args.Command == "" { // as for a patch
			args.Path = strings.Join(e.Effect.Writes(), ", ")
		}
		use := toolUse{Name: e.Call.Name, Success: !e.Result.Failed, Path: text.Ends(args.Path, LoggedBytes), Command: text.Ends(args.Command, LoggedBytes), session: e.Session}
		if e.Result.Failed {
			use.Error = text.Ends(e.Result.Text(), LoggedBytes)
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

// Message returns the text of an error, or "" for nil.
func Message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// LoggedBytes is how much of an argument, a result or an error goes in a log or a report.
const LoggedBytes = 4000
