package guard

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
)

// A Wrapper is a [Guardrail] that stands in front of another, to log or adjust its verdicts. Through Unwrap the agent
// finds the other's optional abilities: [Hider], [WorkspaceHider], [Protector], [Validator] and being a [Mode].
type Wrapper interface {
	Unwrap() Guardrail
}

// A Hider is a [Guardrail] that also keeps files out of searches and listings, which preview a folder and not each file.
type Hider interface {
	Hides(path string) bool
}

// A WorkspaceHider is a [Hider] that needs the workspace to decide, as when it must follow links.
type WorkspaceHider interface {
	// Hidden returns a test for paths in the workspace of ctx.
	Hidden(ctx context.Context) func(path string) bool
}

// A Protector is a [Guardrail] that also names files for the sandbox to make read-only, since a command does not
// preview all that it writes.
type Protector interface {
	// Protected returns a test for paths in the workspace of ctx. A folder that passes it is protected with all it holds.
	Protected(ctx context.Context) func(path string) bool
}

// A Validator is a [Guardrail] or a hook that can report a bad setting before the first run. Every built-in one is.
type Validator interface {
	Validate() error
}

// Validate reports the bad settings of those guardrails that are a [Validator], or wrap one.
func Validate(guardrails ...Guardrail) error { return unwrap.Validate(guardrails) }

// restrict has the workspace hide and protect what the guardrails name.
func restrict(ctx context.Context, guardrails ...Guardrail) context.Context {
	rules := rulesIn(ctx)
	var restrictions []work.Restriction
	for _, outer := range guardrails {
		for _, g := range unwrap.All[Guardrail](outer) {
			rules.restricting = append(slices.Clip(rules.restricting), g)
			if r := restrictionOf(ctx, g); r.Hides != nil || r.Protects != nil {
				restrictions = append(restrictions, r)
			}
		}
	}
	return work.Restrict(context.WithValue(ctx, rulesKey{}, rules), restrictions...)
}

func restrictionOf(ctx context.Context, g Guardrail) (r work.Restriction) {
	switch hider := g.(type) {
	case WorkspaceHider:
		r.Hides = hider.Hidden(ctx)
	case Hider:
		r.Hides = hider.Hides
	}
	if protector, ok := g.(Protector); ok {
		r.Protects = protector.Protected
	}
	return r
}

// Announce applies the hidden and protected paths of g to the call that is being checked. If you write a [Hider] or a
// [Protector], call it in your Check method and pass the guardrail itself, as a pointer. Its files then stay safe even
// if someone wraps it without an Unwrap method, as [Func] does.
func Announce(ctx context.Context, g Guardrail) {
	if slices.Contains(rulesIn(ctx).restricting, g) {
		return
	}
	hearing := runinfo.HearingFrom(ctx)
	hearing.Update(func() {
		hearing.Restrict = append(hearing.Restrict, func(call context.Context) context.Context { return restrict(call, g) })
	})
}
