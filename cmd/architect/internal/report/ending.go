package report

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

var (
	// ErrQuit is the cause when the person ends a run from a question.
	ErrQuit = errors.New("stopped by the user")
	// ErrNoApprover fails a run in which a confirm mode asked and nobody could answer.
	ErrNoApprover = errors.New("an action needed approval and there is no terminal to ask on: " +
		"pass --mode autonomous or --mode yolo to allow changes, or --dry-run to see them as a diff")
)

// An Ending is how a run's outcome is reported.
type Ending struct {
	Status, Reason string
	Exit           int
}

// EndingOf returns the status, stop reason and exit code for the error of a run.
func EndingOf(err error) Ending {
	stop, stopped := errors.AsType[agent.Stop](err)
	_, fromModel := errors.AsType[provider.Fault](err)
	switch {
	case err == nil:
		return Ending{"success", "llm_done", 0}
	case errors.Is(err, config.ErrMaxTime):
		return Ending{"partial", "timeout", 5}
	case errors.Is(err, context.Canceled):
		return Ending{"partial", "user_interrupt", 130}
	case isUsage(err), errors.Is(err, cost.ErrNoPrice), errors.Is(err, agent.ErrWorkspace), errors.Is(err, workspace.ErrTooLarge), errors.Is(err, shell.ErrUnconfined),
		errors.Is(err, shell.ErrRunnerElsewhere):
		return Ending{"failed", "config_error", 3}
	case stopped:
		return Ending{"partial", string(stop), 2}
	case errors.Is(err, ErrNoApprover):
		return Ending{"partial", "approval_unavailable", 2}
	case errors.Is(err, provider.ErrAuth):
		return Ending{"failed", "auth_error", 4}
	case errors.Is(err, provider.ErrTimeout):
		return Ending{"failed", "timeout", 5}
	case fromModel:
		return Ending{"failed", "llm_error", 1}
	}
	return Ending{"failed", "error", 1}
}
