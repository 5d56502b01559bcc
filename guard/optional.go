package guard

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/tool/workspace"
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
func Validate(guardrails ...Guardrail) error {
	var faults []error
	for _, g := range guardrails {
		if v, ok := unwrap.As[Validator](g); ok {
			faults = append(faults, v.Validate())
		}
	}
	return errors.Join(faults...)
}

// Protected returns a test for the paths that any [Protector] in ctx protects.
func Protected(ctx context.Context) func(path string) bool {
	var tests []func(string) bool
	for _, p := range rulesIn(ctx).protectors {
		tests = append(tests, p.Protected(ctx))
	}
	return func(path string) bool {
		return slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(path) })
	}
}

// restrict has the workspace hide and protect what the guardrails name.
func restrict(ctx context.Context, guardrails []Guardrail) context.Context {
	rules := rulesIn(ctx)
	for _, outer := range guardrails {
		for _, g := range unwrap.All[Guardrail](outer) {
			rules.restricting = append(slices.Clip(rules.restricting), g)
			if h, ok := g.(WorkspaceHider); ok {
				ctx = workspace.Hide(ctx, h.Hidden(ctx))
			} else if h, ok := g.(Hider); ok {
				ctx = workspace.Hide(ctx, h.Hides)
			}
			if p, ok := g.(Protector); ok {
				rules.protectors = append(slices.Clip(rules.protectors), p)
				ctx = workspace.Protect(ctx, p.Protected)
			}
		}
	}
	return context.WithValue(ctx, rulesKey{}, rules)
}

// Announce applies the hidden and protected paths of g to the call that is being checked. If you write a [Hider] or a
// [Protector], call it in your Check method and pass the guardrail itself, as a pointer. Its files then stay safe even
// if someone wraps it without an Unwrap method, as [Func] does.
func Announce(ctx context.Context, g Guardrail) {
	heard, _ := ctx.Value(announcedKey{}).(*announced)
	if heard == nil || slices.Contains(rulesIn(ctx).restricting, g) {
		return
	}
	heard.mu.Lock()
	defer heard.mu.Unlock()
	heard.guardrails = append(heard.guardrails, g)
}

type announcedKey struct{}

type announced struct {
	mu         sync.Mutex
	guardrails []Guardrail
}

// Admit is [Check] for code that goes on to run the call. It also returns the context to run it in, which hides and
// protects what the guardrails gave to [Announce].
func Admit(ctx context.Context, action Action) (callCtx context.Context, verdict Verdict, warnings []string) {
	if len(rulesIn(ctx).guardrails) == 0 {
		verdict, warnings = Check(ctx, action)
		return ctx, verdict, warnings
	}
	heard := &announced{}
	verdict, warnings = Check(context.WithValue(ctx, announcedKey{}, heard), action)
	heard.mu.Lock()
	defer heard.mu.Unlock()
	if len(heard.guardrails) > 0 {
		ctx = restrict(ctx, heard.guardrails)
	}
	return ctx, verdict, warnings
}
