package hook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/unwrap"
)

// A Hook hears of every event of a run. It must be safe for concurrent use, and may keep only a
// copy of the event, from [Event.Clone].
//
// On [PreToolUse] and [PreLLMCall] an error or a panic vetoes the call. On any other event it becomes a [Warning].
type Hook interface {
	Handle(ctx context.Context, event *Event) error
}

// Func adapts a function to [Hook].
type Func func(ctx context.Context, event *Event) error

// Handle calls f.
func (f Func) Handle(ctx context.Context, event *Event) error { return f(ctx, event) }

// A Selective is a [Hook] that says which kinds of event it wants, so that the agent can skip events that no hook wants.
// It is not a filter: the hook still gets any event that another hook wants.
type Selective interface {
	Hears(kind Kind) bool
}

// A Wrapper is a [Hook] that stands in front of another. Through Unwrap, architect.New finds that the other is also a
// [guard.Guardrail] or a [guard.Validator], as the hooks from [Shell] are.
type Wrapper interface {
	Unwrap() Hook
}

// Validate reports the bad settings of those hooks that are a [guard.Validator], or wrap one.
func Validate(hooks ...Hook) error { return unwrap.Validate(hooks) }

// Guardrails returns those of the hooks, or of what they wrap, that are guardrails too.
func Guardrails(hooks ...Hook) (guardrails []guard.Guardrail) {
	for _, h := range hooks {
		if g, ok := unwrap.As[guard.Guardrail](h); ok {
			guardrails = append(guardrails, g)
		}
	}
	return guardrails
}

// On returns a hook that calls handle for one kind of event.
func On(kind Kind, handle Func) Hook { return &only{kind, handle} }

type only struct {
	kind   Kind
	handle Func
}

func (o *only) Handle(ctx context.Context, event *Event) error {
	if !o.Hears(event.Kind) || o.kind == PostEdit && !event.edited() {
		return nil
	}
	return o.handle(ctx, event)
}

// Validate reports a hook that would never be called.
func (o *only) Validate() error {
	if o.handle == nil {
		return fmt.Errorf("the hook on %s has no function", o.kind)
	}
	if slices.Contains(kinds, o.kind) {
		return nil
	}
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return fmt.Errorf("there is no event %q to hook. %s", o.kind, text.Suggest(string(o.kind), names))
}

func (o *only) Hears(kind Kind) bool {
	return o.kind == kind || o.kind == PostEdit && kind == PostToolUse
}

// A List is several hooks as one. They hear of an event in order, and a veto ends its round.
type List []Hook

// Hears reports whether any hook may want this kind of event, so that one which nobody wants need not be made.
func (l List) Hears(kind Kind) bool {
	for _, h := range l {
		if o, ok := h.(Selective); !ok || o.Hears(kind) {
			return true
		}
	}
	return false
}

// Handle stamps the event with its time and run, and passes it to each hook.
func (l List) Handle(ctx context.Context, event *Event) error {
	if len(l) == 0 {
		return nil
	}
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	if run := runinfo.RunFrom(ctx); run != nil {
		event.Session, event.Run, event.Parent, event.Step = run.Session, run.ID, run.Parent, int(run.Step.Load())
		event.Subagent, event.ParentCall, event.Agent, event.Seq = run.Subagent, run.ParentCall, run.Agent(), run.Events.Add(1)
	}
	secrets := redact.From(ctx)
	event.Text, event.Err, event.secrets = secrets.Mask(event.Text), secrets.MaskError(event.Err), secrets
	for _, h := range l {
		switch err := handle(ctx, h, event); {
		case err == nil, event.Kind == Warning:
		case event.Kind == PreToolUse, event.Kind == PreLLMCall:
			return err
		default:
			Warn(ctx, "a hook failed on %s: %v", event.Kind, err)
		}
	}
	return nil
}

func handle(ctx context.Context, h Hook, event *Event) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the hook panicked: %v", p)
		}
	}()
	return h.Handle(ctx, event)
}

type hooksKey struct{}

// With adds hooks to those in ctx. They hear of everything that happens under the result, in sub-agents too,
// and nothing removes them.
func With(ctx context.Context, hooks ...Hook) context.Context {
	if len(hooks) == 0 {
		return ctx
	}
	return context.WithValue(ctx, hooksKey{}, slices.Concat(From(ctx), hooks))
}

// From returns the hooks in ctx, oldest first.
func From(ctx context.Context) List {
	hooks, _ := ctx.Value(hooksKey{}).(List)
	return hooks
}

// Emit tells the hooks in ctx of an event that cannot be vetoed.
func Emit(ctx context.Context, event *Event) {
	_ = From(ctx).Handle(ctx, event) // only pre_ events give errors
}

// Warn emits a [Warning].
func Warn(ctx context.Context, format string, args ...any) {
	Emit(ctx, &Event{Kind: Warning, Text: fmt.Sprintf(format, args...)})
}
