package cli

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
)

var (
	errMaxTime    = errors.New("the run reached --max-time")
	errQuit       = errors.New("stopped by the user")
	errNoApprover = errors.New("an action needed approval and there is no terminal to ask on: " +
		"pass --mode yolo to allow changes, or --dry-run to see them as a diff")
)

// An ending is how a run's outcome is reported.
type ending struct {
	status, reason string
	exit           int
}

func endingOf(err error) ending {
	stop, stopped := errors.AsType[agent.Stop](err)
	_, fromModel := errors.AsType[provider.Fault](err)
	switch {
	case err == nil:
		return ending{"success", "llm_done", 0}
	case errors.Is(err, errMaxTime):
		return ending{"partial", "timeout", 5}
	case errors.Is(err, context.Canceled):
		return ending{"partial", "user_interrupt", 130}
	case isUsage(err), errors.Is(err, cost.ErrNoPrice), errors.Is(err, agent.ErrWorkspace):
		return ending{"failed", "config_error", 3}
	case stopped:
		return ending{"partial", string(stop), 2}
	case errors.Is(err, errNoApprover):
		return ending{"partial", "approval_unavailable", 2}
	case errors.Is(err, provider.ErrAuth):
		return ending{"failed", "auth_error", 4}
	case errors.Is(err, provider.ErrTimeout):
		return ending{"failed", "timeout", 5}
	case fromModel:
		return ending{"failed", "llm_error", 1}
	}
	return ending{"failed", "error", 1}
}
