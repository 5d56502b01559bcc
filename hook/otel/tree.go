package otel

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/trace"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// A tree is the open spans of a run and its sub-agents. It lives in the top session, unsaved, so the hook has nothing to leak.
type tree struct {
	runs  map[string]*run
	heard map[*hook.Event]int
}

type run struct {
	operation     // zero for calls that are made outside any run
	starts    int // one for each level of the chain that has this hook
	calls     []*call
}

type call struct {
	operation
	of       *tool.Call // the same pointer in each event of one call, whose id may be empty
	readOnly bool
	unwatch  func() bool
}

func keyFor(r *reporter) string { return fmt.Sprintf("otel.%p", r) }

func (r *reporter) withTree(ctx context.Context, use func(*tree)) error {
	return tool.Update(ctx, tool.Key[tree]{Name: r.key, Scope: tool.SharedRun}, func(t *tree) {
		if t.runs == nil {
			t.runs, t.heard = map[string]*run{}, map[*hook.Event]int{}
		}
		use(t)
	})
}

// once handles an event one time though the hook is in the context twice, as when an agent and its sub-agent both have it.
func (r *reporter) once(handle func(context.Context, *tree, *hook.Event)) func(context.Context, *tree, *hook.Event) {
	return func(ctx context.Context, t *tree, event *hook.Event) {
		if t.heard[event] == 0 {
			for _, h := range hook.From(ctx) {
				if other, ok := h.(*reporter); ok && other == r {
					t.heard[event]++
				}
			}
			handle(ctx, t, event)
		}
		if t.heard[event]--; t.heard[event] <= 0 {
			delete(t.heard, event)
		}
	}
}

func (t *tree) run(id string) *run {
	if t.runs[id] == nil {
		t.runs[id] = &run{}
	}
	return t.runs[id]
}

// within returns ctx with the span of the call that is under way, or else the run's. Read-only calls run together,
// so one of them is the parent only if it is alone and the child is not a sibling.
func (n *run) within(ctx context.Context, forReadOnlyCall bool) context.Context {
	if n == nil {
		return ctx
	}
	span, shared := n.span, forReadOnlyCall
	for i, c := range n.calls {
		shared = shared || c.readOnly && i+1 < len(n.calls) && n.calls[i+1].readOnly
		if !c.readOnly || !shared {
			span = c.span
		}
	}
	if span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, span)
}
