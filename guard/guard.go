// Package guard decides which tool calls may run. A [Guardrail] judges a call's previewed effect before it happens,
// whichever tool causes it, and no model can turn one off.
package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/scope"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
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
	Call   tool.Call   `json:"call"`
	Effect tool.Effect `json:"effect"`
}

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

// A Hider is a [Guardrail] that also keeps files out of searches and listings, which preview a folder and not each file.
type Hider interface {
	Hides(path string) bool
}

// With adds guardrails to those in ctx. They hold for every call made under the result, in sub-agents too,
// and nothing removes them.
func With(ctx context.Context, guardrails ...Guardrail) context.Context {
	if len(guardrails) == 0 {
		return ctx
	}
	for _, g := range guardrails {
		switch g := g.(type) {
		case sensitive: // it also hides what its links lead to
			ctx = workspace.Hide(ctx, g.files.matcher(ctx))
		case Hider:
			ctx = workspace.Hide(ctx, g.Hides)
		}
	}
	return context.WithValue(ctx, scope.GuardrailsKey{}, slices.Concat(from(ctx), guardrails))
}

func from(ctx context.Context) []Guardrail {
	guardrails, _ := ctx.Value(scope.GuardrailsKey{}).([]Guardrail)
	return guardrails
}

// Check asks every guardrail in ctx. It returns the strictest verdict, and the warnings of those that allow.
func Check(ctx context.Context, action Action) (verdict Verdict, warnings []string) {
	verdict = Verdict{Decision: Allow}
	if action.Effect.Confirm != "" {
		verdict = Verdict{Decision: Ask, Reason: action.Effect.Confirm}
	}
	for _, g := range from(ctx) {
		switch v := checkOne(ctx, g, action); {
		case v.Decision == Allow && v.Reason != "":
			warnings = append(warnings, v.String())
		case v.Decision == Allow:
		case v.Decision != Ask:
			v.Decision = Deny
			return v, nil
		case verdict.Decision == Allow || verdict.Rule == modeRule:
			verdict = v // a rule of its own explains more than the confirm mode does
		}
	}
	return verdict, warnings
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
