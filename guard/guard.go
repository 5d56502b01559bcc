package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A Guardrail judges tool calls. It must be safe for concurrent use. A panic counts as Deny.
type Guardrail interface {
	Check(ctx context.Context, action Action) Verdict
}

// Func adapts a function to [Guardrail].
type Func func(ctx context.Context, action Action) Verdict

// Check calls f.
func (f Func) Check(ctx context.Context, action Action) Verdict { return f(ctx, action) }

// An Action is a tool call and what it would do.
type Action struct {
	// Call is the zero value for work that is no call.
	Call   tool.Call   `json:"call"`
	Effect tool.Effect `json:"effect"`
	// Observed says that the call has run, and that the effect holds only the changes that it really made. That is the
	// second time that guardrails see such a call. Unless they allow it now, the changes are reverted.
	Observed bool `json:"observed,omitempty"`
	// Cause names work that is no call: a quality gate, a job, or a run that was killed.
	Cause string `json:"cause,omitempty"`
}

// Name returns the name of the tool, or else the cause.
func (a Action) Name() string { return cmp.Or(a.Call.Name, a.Cause) }

// A Verdict is a guardrail's answer. The zero Verdict denies.
type Verdict struct {
	Decision Decision `json:"decision"`
	// Rule names the guardrail.
	Rule string `json:"rule,omitempty"`
	// Reason is shown to the model or the approver. With Allow it is a warning that comes with the result.
	Reason string `json:"reason,omitempty"`
}

// Decision is what a guardrail wants done with a call.
type Decision int

// The decisions, strictest first.
const (
	Deny Decision = iota
	Ask
	Allow
)

// With adds guardrails to those in ctx. They hold for every call made under the result, in sub-agents too,
// and nothing removes them.
func With(ctx context.Context, guardrails ...Guardrail) context.Context {
	if len(guardrails) == 0 {
		return ctx
	}
	rules := rulesIn(ctx)
	rules.guardrails = slices.Concat(rules.guardrails, guardrails)
	return restrict(context.WithValue(ctx, rulesKey{}, rules), guardrails...)
}

// ruleSet is what a context holds.
type ruleSet struct {
	guardrails  []Guardrail // whose verdicts count
	restricting []Guardrail // whose files are hidden and protected: those and what they wrap
}

type rulesKey struct{}

func rulesIn(ctx context.Context) ruleSet {
	rules, _ := ctx.Value(rulesKey{}).(ruleSet)
	return rules
}

// Check asks every guardrail in ctx. It returns the strictest verdict, and the warnings of those that allow.
func Check(ctx context.Context, action Action) (verdict Verdict, warnings []string) {
	verdict = checkMarks(ctx, action)
	if verdict.Decision == Deny {
		return verdict, nil
	}
	if name := configuring(ctx, action); name != "" {
		return Verdict{Rule: "protected_files", Reason: name + " is read-only: it configures this agent"}, nil
	}
	if action.Effect.Confirm != "" {
		verdict = Verdict{Decision: Ask, Reason: action.Effect.Confirm}
	}
	hearing := runinfo.HearingFrom(ctx)
	for _, g := range rulesIn(ctx).guardrails {
		switch v := checkOne(ctx, g, action); {
		case v.Decision == Allow && v.Reason != "":
			warnings = append(warnings, v.String())
		case v.Decision == Allow:
		case v.Decision != Ask:
			v.Decision = Deny
			return v, nil
		case action.Observed && isSettled(hearing, v):
		default:
			hearing.Update(func() {
				hearing.Asked, hearing.Rules = append(hearing.Asked, v.String()), append(hearing.Rules, v.Rule)
			})
			if verdict.Decision == Allow || verdict.Rule == modeRule {
				verdict = v // a rule of its own explains more than the confirm mode does
			} else if verdict.Rule == "" && v.Rule != modeRule { // so that no consent to the tool's own question covers this one
				verdict.Rule, verdict.Reason = v.Rule, verdict.Reason+"; "+v.Reason
			}
		}
	}
	return verdict, warnings
}

// isSettled reports whether a question about observed changes had its answer before the work ran.
// The confirm mode's always had: it is about whether to run, and not about what came of that.
func isSettled(hearing *runinfo.Hearing, question Verdict) bool {
	return question.Rule == modeRule || hearing != nil && slices.Contains(hearing.Settled, question.String())
}

// configuring returns an observed file that the workspace itself keeps read-only, or "".
func configuring(ctx context.Context, action Action) string {
	for _, change := range action.Effect.Changes {
		if ws := work.From(ctx); action.Observed && ws != nil && ws.TouchesReadOnly(change.Path) {
			return change.Path
		}
	}
	return ""
}

func checkOne(ctx context.Context, g Guardrail, action Action) (verdict Verdict) {
	defer func() {
		if p := recover(); p != nil {
			verdict = Verdict{Reason: fmt.Sprintf("a guardrail panicked: %v", p)}
		}
	}()
	return g.Check(ctx, action)
}

// String returns the rule and the reason.
func (v Verdict) String() string {
	return strings.Trim(v.Rule+": "+v.Reason, ": ")
}
