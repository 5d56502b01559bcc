package guard

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A Mode is a [Guardrail] that says which calls need approval.
type Mode string

// The confirm modes. In each of them a call whose effect says Confirm, such as a dangerous command, still asks.
const (
	ConfirmAll       Mode = "confirm-all"       // every call asks
	ConfirmSensitive Mode = "confirm-sensitive" // every call that may change something asks
	Yolo             Mode = "yolo"              // no call asks
	// Autonomous is Yolo, and a dangerous command runs too, as the sandbox confines it and its changes can be undone.
	// It asks only for what neither covers, such as git push. Commands may delete files if the workspace allows that.
	Autonomous Mode = "autonomous"
)

const modeRule = "confirm_mode"

// Check implements [Guardrail].
func (m Mode) Check(ctx context.Context, action Action) Verdict {
	switch {
	case m == Autonomous:
		return checkDeletion(ctx, action)
	case m == Yolo, m == ConfirmSensitive && action.Effect.ReadOnly():
		return Verdict{Decision: Allow}
	case m == ConfirmAll, m == ConfirmSensitive:
		return Verdict{Decision: Ask, Rule: modeRule, Reason: string(m)}
	}
	return Verdict{Rule: modeRule, Reason: fmt.Sprintf("unknown mode %q", m)}
}

// Validate reports a mode that is none of the four.
func (m Mode) Validate() error {
	if verdict := m.Check(context.Background(), Action{}); verdict.Decision == Deny {
		return fmt.Errorf("%s: use confirm-all, confirm-sensitive, yolo or autonomous", verdict.Reason)
	}
	return nil
}

// IsAutonomous reports whether [Autonomous] is among the guardrails in ctx, and no stricter mode is.
func IsAutonomous(ctx context.Context) (autonomous bool) {
	for _, g := range rulesIn(ctx).guardrails {
		mode, isMode := unwrap.As[Mode](g)
		if isMode && mode != Autonomous {
			return false
		}
		autonomous = autonomous || isMode
	}
	return autonomous
}

// checkDeletion holds commands to a workspace that allows no deletion. The file tools refuse by themselves.
func checkDeletion(ctx context.Context, action Action) Verdict {
	if ws := work.From(ctx); ws == nil || ws.AllowsDelete() || !action.Observed {
		return allow()
	}
	for _, change := range action.Effect.Changes {
		if change.Op == tool.Delete {
			return Verdict{Rule: "allow_delete", Reason: "files may not be deleted or moved here, and the command removed " + change.Path}
		}
	}
	return allow()
}

// ReadOnly denies every call that may change something.
func ReadOnly() Guardrail {
	return Func(func(_ context.Context, action Action) Verdict {
		if action.Effect.ReadOnly() {
			return Verdict{Decision: Allow}
		}
		return Verdict{Rule: "read_only", Reason: "this agent may not change anything"}
	})
}

// An Approver settles a call for which a guardrail said Ask. Nil approves it. An error refuses it, and the model
// is told the error. To end the whole run, cancel its context.
type Approver func(ctx context.Context, action Action, why Verdict) error

// WithApprover sets who approves calls. The first one set stays, even if it is nil, so that a sub-agent cannot
// approve what its parent's guardrails ask about. With no approver, a run pauses.
func WithApprover(ctx context.Context, approver Approver) context.Context {
	if ctx.Value(approverKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, approverKey{}, approver)
}

type approverKey struct{}

// ApproverFrom returns the approver in ctx, or nil if there is none and a call that needs one will pause the run.
func ApproverFrom(ctx context.Context) Approver {
	approver, _ := ctx.Value(approverKey{}).(Approver)
	return approver
}

// DecidedBy records who approved or refused a call. Call it inside an [Approver], with the context that it was given.
// The name is stored in the session and sent in the approval event.
func DecidedBy(ctx context.Context, who string) {
	if name := runinfo.DeciderFrom(ctx); name != nil {
		*name = who
	}
}
