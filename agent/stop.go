package agent

import "errors"

// A Stop is a reason for a run to end with its task unfinished. Test for one with [errors.Is], or get its name with
// [errors.As]. The session stays valid, and can be run again.
type Stop string

// The stops.
const (
	ErrMaxSteps    Stop = "max_steps"       // the step limit was reached
	ErrLoop        Stop = "loop_detected"   // the model kept repeating a call
	ErrBudget      Stop = "budget_exceeded" // the next call would pass the budget
	ErrMaxTokens   Stop = "max_tokens"      // the token limit cut the answer
	ErrContextFull Stop = "context_full"    // the history cannot be made to fit
	ErrCheckFailed Stop = "check_failed"    // a gate, a judge or a schema did not accept the result
	ErrBlocked     Stop = "blocked"         // a hook vetoed a model call, or a budget had no price for it
	ErrUnfinished  Stop = "unfinished"      // the model said that it cannot finish; see [GiveUp]
	ErrPaused      Stop = "paused"          // a call waits for approval or for a value; the error is a [*Pause]
)

// Error is empty for the zero Stop, which an [Outcome] has unless its run stopped.
func (s Stop) Error() string {
	if s == "" {
		return ""
	}
	return "stopped (" + string(s) + ")"
}

// Errors about the session itself.
var (
	// ErrBusy means that another run, in this process or another, holds the session.
	ErrBusy = errors.New("the session is in use by another run")
	// ErrStale means that the stored session has moved on since this copy was loaded.
	ErrStale = errors.New("the session was changed elsewhere: load it again")
	// ErrWorkspace means that the session belongs to another workspace, that its work does not fit the one it was moved
	// to, or that it would change between a dry run and a real one.
	ErrWorkspace = errors.New("the session cannot continue in this workspace")
	// ErrNotPaused means that no call waits under the id given to [Session.Approve] or [Session.Deny].
	ErrNotPaused = errors.New("no call waits for approval under that id")
	// ErrVersion means that a newer release stored the session.
	ErrVersion = errors.New("the session was stored by a newer version of architect")
)
