// Package cachemiss is a session's list of the calls that a provider's cache did not serve. Package agent adds to it,
// and package report prices it.
package cachemiss

import (
	"time"

	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A Miss is a call that paid in full for input that the call before it had sent too.
// Spend is agent.Spend, which lies above this package.
type Miss[Spend any] struct {
	Cause Cause `json:"cause"`
	// Step is the step of its request, and Idle the time since the call before.
	Step int           `json:"step"`
	Idle time.Duration `json:"idle"`
	// Paid is that input, as it was paid for.
	Paid Spend `json:"paid"`
	// Calls is 1, unless the session has had so many misses that later ones of a kind are added together.
	Calls int `json:"calls"`
}

// A Cause says why the cache did not have a prompt.
type Cause string

// The causes.
const (
	Expired    Cause = "expired"     // the session was idle for longer than the cache's lifetime
	Model      Cause = "model"       // another model, or another effort
	Summary    Cause = "summary"     // older steps were summarised
	LeftOut    Cause = "left_out"    // old bulk was left out
	Tools      Cause = "tools"       // the tools changed
	Prompt     Cause = "prompt"      // the system prompt changed
	ToolChoice Cause = "tool_choice" // calls were forced or forbidden
	Unknown    Cause = "unknown"     // the provider dropped it, or a hook changed an earlier message
)

var keyName = state.Unforked("agent.cache_misses")

// Key holds the misses of a session and its sub-agents, the oldest first.
func Key[Spend any]() tool.Key[[]Miss[Spend]] {
	return tool.Key[[]Miss[Spend]]{Name: keyName, Scope: tool.Shared}
}
