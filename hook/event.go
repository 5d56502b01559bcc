package hook

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/hide"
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
	PostToolUse     Kind = "post_tool_use"    // as PreToolUse, and Result, for a call that ran; Err as for ToolResult
	ContextCompress Kind = "context_compress" // Text says what was done, and Tokens the new size
	BudgetWarning   Kind = "budget_warning"   // Text
	AgentComplete   Kind = "agent_complete"   // the run succeeded; Text is the answer
	OnError         Kind = "on_error"         // the run stopped short; Err
	SessionEnd      Kind = "session_end"      // a run ends, however it went; Status, Stop, Duration, and Err if it did not succeed
)

// The events that report progress.
const (
	UserMessage   Kind = "user_message"   // the user said Message, whose text is Text
	Text          Kind = "text"           // Text is the next piece of a reply; Source
	Reasoning     Kind = "reasoning"      // Text is the next piece of the model's thinking; Source
	ToolArguments Kind = "tool_arguments" // Text is the next piece of the arguments of Call, which has no Args yet; Source
	Retry         Kind = "retry"          // the text of this reply so far is void; Err, and Duration until the next attempt
	Failover      Kind = "failover"       // as Retry, and Model takes over
	Spend         Kind = "spend"          // Usage, Cost, Model, Source, for each attempt that consumed tokens
	ToolStart     Kind = "tool_start"     // Tool, Call, Effect, as the call begins
	ToolProgress  Kind = "tool_progress"  // Text is what the tool passed to tool.Report; Tool, Call
	ToolResult    Kind = "tool_result"    // Call, Result, Duration, for every call, refused ones too; Err is the tool's error, or its panic and stack
	Check         Kind = "check"          // Text reports on a gate or an evaluation; Err if it failed
	Pause         Kind = "pause"          // the run has stopped for the calls in Waiting; Call, Effect, PauseID and Text are those of the first
	Approval      Kind = "approval"       // Call was approved or, with Err, refused; By, and PauseID if it had paused the run
	HandOff       Kind = "hand_off"       // Agent hands the conversation to the agent that Text names
	Warning       Kind = "warning"        // Text
)

var kinds = []Kind{
	SessionStart, PreLLMCall, PostLLMCall, PreToolUse, PostToolUse, PostEdit, ContextCompress, BudgetWarning, AgentComplete, OnError, SessionEnd,
	UserMessage, Text, Reasoning, ToolArguments, Retry, Failover, Spend, ToolStart, ToolProgress, ToolResult, Check, Pause, Approval, HandOff, Warning,
}

// An Event is one thing that happened in a run.
//
// A hook may set Call.Args on [PreToolUse], the fields of Request on [PreLLMCall], and those of Result on [PostToolUse]
// and [ToolResult].
// Request.Messages is the session's own history: to change it for one call, assign a changed copy.
type Event struct {
	Kind Kind `json:"event"`
	// Seq numbers the events of a run and its sub-agents, from 1. In architect.Stream and package runs it has no gaps.
	Seq     int64     `json:"seq,omitempty"`
	Time    time.Time `json:"time"`
	Session string    `json:"session_id,omitempty"`
	Run     string    `json:"run_id,omitempty"`
	// Agent is the name of the agent at work. A sub-agent with no name has its tool's.
	Agent string `json:"agent,omitempty"`
	// Parent is the run that started this one, if this one is a sub-agent's or a child session's.
	Parent string `json:"parent_id,omitempty"`
	// ParentCall is the id of the call in that run whose tool started this one.
	ParentCall string `json:"parent_call,omitempty"`
	// Subagent says that a tool started this run, or one around it.
	Subagent bool `json:"subagent,omitempty"`
	// Step counts the steps since the user's request, from 1.
	Step int `json:"step,omitempty"`

	Message *provider.Message `json:"message,omitempty"`
	// MessageID names a message that came through package runs.
	MessageID string `json:"message_id,omitempty"`

	Source   provider.Source    `json:"source,omitempty"`
	Model    provider.Model     `json:"model,omitzero"`
	Request  *provider.Request  `json:"-"`
	Response *provider.Response `json:"response,omitempty"`
	Usage    *provider.Usage    `json:"usage,omitempty"`
	// Cost is in US dollars. It is nil for a model with no price.
	Cost *float64 `json:"cost_usd,omitempty"`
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
	Waiting  []Waiting     `json:"waiting,omitempty"`
	// By names who approved or refused a call, if that is known.
	By string `json:"by,omitempty"`
	// Status and Stop say how a run ended, in the words of agent.Outcome.
	Status string `json:"status,omitempty"`
	Stop   string `json:"stop,omitempty"`

	// Notes is where a hook appends text for the model to read.
	Notes []string `json:"-"`
	// Ask is where a hook, on [PreToolUse], says why the call needs the user's approval in every mode.
	Ask string `json:"-"`

	// secrets are hidden in Effect when the event is copied or encoded. Hooks see the real content, as guardrails do.
	secrets *redact.Masker
}

// A Waiting is one call that has paused its run. It waits for approval or, if it has a Schema, for a value.
type Waiting struct {
	// ID stands for this exact call and effect. If the effect differs on resuming, as when its file has changed,
	// the approval lapses and the run pauses again with a new ID.
	ID     string      `json:"id"`
	Call   tool.Call   `json:"call"`
	Effect tool.Effect `json:"effect"`
	Reason string      `json:"reason"`
	// Observed says that the call has run, and that Effect holds what it changed. Those changes have been taken back.
	// An approval makes them again, without running the call a second time.
	Observed bool `json:"observed,omitempty"`
	// Request is what the tool gave to agent.Await, and Schema describes the value that it wants.
	Request json.RawMessage `json:"request,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
	// Session and Agent say who made the call, which may be a sub-agent.
	Session string `json:"session_id,omitempty"`
	Agent   string `json:"agent,omitempty"`
}

func (e Event) edited() bool {
	return e.Effect != nil && len(e.Effect.Changes) > 0 && e.Result != nil && !e.Result.Failed
}

// Clone returns a copy that the run will not change, so that it can be kept and read by other goroutines.
func (e Event) Clone() Event {
	e.Message, e.Usage, e.Cost, e.Tool = copyOf(e.Message), copyOf(e.Usage), copyOf(e.Cost), copyOf(e.Tool)
	e.Request, e.Response, e.Call, e.Result = copyOf(e.Request), copyOf(e.Response), copyOf(e.Call), copyOf(e.Result)
	e.Waiting, e.Notes = slices.Clone(e.Waiting), slices.Clone(e.Notes)
	if e.Request != nil {
		e.Request.Tools, e.Request.OnProgress = slices.Clone(e.Request.Tools), nil
	}
	if e.Response != nil {
		e.Response.Message.Parts = slices.Clone(e.Response.Message.Parts)
	}
	if e.Call != nil {
		e.Call.Args = slices.Clone(e.Call.Args)
	}
	if e.Result != nil {
		e.Result.Parts = slices.Clone(e.Result.Parts)
	}
	if e.Effect != nil {
		e.Effect = new(hide.Effect(e.secrets, *e.Effect))
	}
	return e
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
