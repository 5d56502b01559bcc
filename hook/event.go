package hook

import (
	"encoding/json"
	"time"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Kind says what an [Event] reports, and so which of its fields are set.
type Kind string

// The ten lifecycle events, which command hooks can take too.
const (
	SessionStart    Kind = "session_start"    // a run begins; Notes reach the model
	PreLLMCall      Kind = "pre_llm_call"     // Request, Model, Source, Tokens, for each attempt; Notes go with this request only
	PostLLMCall     Kind = "post_llm_call"    // as PreLLMCall, and Duration, and Response or Err; after a veto too
	PreToolUse      Kind = "pre_tool_use"     // Tool, Call, Effect, once the guardrails have passed it; Notes go with the result
	PostToolUse     Kind = "post_tool_use"    // as PreToolUse, and Result, for a call that ran
	ContextCompress Kind = "context_compress" // Text says what was done, and Tokens the new size
	BudgetWarning   Kind = "budget_warning"   // Text
	AgentComplete   Kind = "agent_complete"   // the run succeeded; Text is the answer
	OnError         Kind = "on_error"         // the run stopped short; Err
	SessionEnd      Kind = "session_end"      // a run ends, however it went; Duration, and Err if it did not succeed
)

// The events that report progress.
const (
	Text          Kind = "text"           // Text is the next piece of a reply; Source
	Reasoning     Kind = "reasoning"      // Text is the next piece of the model's thinking; Source
	ToolArguments Kind = "tool_arguments" // Text is the next piece of the arguments of Call, which has no Args yet; Source
	Retry         Kind = "retry"          // the text of this reply so far is void; Err, and Duration until the next attempt
	Failover      Kind = "failover"       // as Retry, and Model takes over
	Spend         Kind = "spend"          // Usage, Model, Source, for each attempt that consumed tokens
	ToolStart     Kind = "tool_start"     // Tool, Call, Effect, as the call begins
	ToolProgress  Kind = "tool_progress"  // Text is what the tool passed to tool.Report; Tool, Call
	ToolResult    Kind = "tool_result"    // Call, Result, Duration, for every call in the order asked, refused ones too
	Check         Kind = "check"          // Text reports on a gate or an evaluation; Err if it failed
	Pause         Kind = "pause"          // the run waits for approval of Call and Effect; Text is why, and PauseID settles it
	Approval      Kind = "approval"       // Call was approved or, with Err, refused; By, and PauseID if it had paused the run
	Warning       Kind = "warning"        // Text
)

// An Event is one thing that happened in a run.
//
// A hook may set Call.Args on [PreToolUse], the fields of Request on [PreLLMCall], and those of Result on [PostToolUse]
// and [ToolResult].
// Request.Messages is the session's own history: to change it for one call, assign a changed copy.
type Event struct {
	Kind    Kind      `json:"event"`
	Time    time.Time `json:"time"`
	Session string    `json:"session_id,omitempty"`
	Run     string    `json:"run_id,omitempty"`
	// Parent is the run that started this one, if this one is a sub-agent's or a child session's.
	Parent string `json:"parent_id,omitempty"`
	// Subagent says that a tool started this run, or one around it.
	Subagent bool `json:"subagent,omitempty"`
	// Step counts the model's turns since the user's request, from 1.
	Step int `json:"step,omitempty"`

	Source   provider.Source    `json:"source,omitempty"`
	Model    provider.Model     `json:"model,omitzero"`
	Request  *provider.Request  `json:"-"`
	Response *provider.Response `json:"response,omitempty"`
	Usage    *provider.Usage    `json:"usage,omitempty"`
	// Tokens is the expected size of a request's input.
	Tokens int `json:"tokens,omitempty"`

	Tool   *tool.Spec   `json:"-"`
	Call   *tool.Call   `json:"call,omitempty"`
	Effect *tool.Effect `json:"-"`
	Result *tool.Result `json:"result,omitempty"`

	Text     string        `json:"text,omitempty"`
	Err      error         `json:"-"`
	Duration time.Duration `json:"-"`
	PauseID  string        `json:"pause_id,omitempty"`
	// By names who approved or refused a call, if that is known.
	By string `json:"by,omitempty"`

	// Notes is where a hook appends text for the model to read.
	Notes []string `json:"-"`
}

func (e Event) edited() bool {
	return e.Effect != nil && len(e.Effect.Changes) > 0 && e.Result != nil && !e.Result.Failed
}

// MarshalJSON gives the event without the request and the files' contents, which would repeat the whole history.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	row := struct {
		plain
		Files   []string `json:"files,omitempty"`
		Error   string   `json:"error,omitempty"`
		Seconds float64  `json:"seconds,omitempty"`
	}{plain: plain(e), Seconds: e.Duration.Seconds()}
	if e.Effect != nil {
		row.Files = e.Effect.Files()
	}
	if e.Err != nil {
		row.Error = e.Err.Error()
	}
	return json.Marshal(row)
}
