package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A toolbox is the tools of a step, in the order given.
type toolbox struct {
	tools []tool.Tool
	specs []tool.Spec
}

func newToolbox(tools []tool.Tool) (*toolbox, error) {
	if err := tool.Validate(tools...); err != nil {
		return nil, err
	}
	box := &toolbox{tools: tools, specs: make([]tool.Spec, len(tools))}
	for i, t := range tools {
		box.specs[i] = t.Spec()
	}
	return box, nil
}

func (b *toolbox) find(name string) int {
	for i := range b.specs {
		if b.specs[i].Name == name {
			return i
		}
	}
	return -1
}

// offered returns the tools that apply to this run.
func (b *toolbox) offered(ctx context.Context) *toolbox {
	if !slices.ContainsFunc(b.specs, func(s tool.Spec) bool { return s.Offered != nil }) {
		return b
	}
	kept := &toolbox{}
	for i, spec := range b.specs {
		if spec.Offered == nil || spec.Offered(ctx) {
			kept.tools, kept.specs = append(kept.tools, b.tools[i]), append(kept.specs, spec)
		}
	}
	kept.specs = slices.Clip(kept.specs)
	return kept
}

// expanded puts the present members of each [tool.Set] in its place. It returns b itself if it holds no set.
func (b *toolbox) expanded(ctx context.Context) *toolbox {
	if !slices.ContainsFunc(b.tools, func(t tool.Tool) bool { _, ok := unwrap.As[tool.Set](t); return ok }) {
		return b
	}
	all := &toolbox{}
	for i, t := range b.tools {
		set, ok := unwrap.As[tool.Set](t)
		if !ok {
			all.tools, all.specs = append(all.tools, t), append(all.specs, b.specs[i])
			continue
		}
		for _, member := range set.Tools(ctx) {
			// Providers refuse a request with a bad name in it, or the same name twice.
			if spec := member.Spec(); tool.Validate(member) == nil && b.find(spec.Name) < 0 && all.find(spec.Name) < 0 {
				all.tools, all.specs = append(all.tools, member), append(all.specs, spec)
			}
		}
	}
	all.specs = slices.Clip(all.specs)
	return all
}

// runOpenCalls gives each open call its result, in the order asked. A stop leaves the later calls open.
func (b *toolbox) runOpenCalls(ctx context.Context, r *run, parallel int) error {
	s := r.session
	void := s.whyCallsAreVoid()
	for open := s.OpenCalls(); len(open) > 0; open = s.OpenCalls() {
		batch := make([]attempt, 0, b.together(open, parallel))
		var stop error
		for _, call := range open[:cap(batch)] {
			a := b.attempt(r, call, void)
			if stop = a.admit(ctx); stop != nil {
				break
			}
			batch = append(batch, a)
		}
		if err := executeAll(ctx, batch, parallel); err != nil {
			return err
		}
		for i := range batch {
			result := batch[i].finish(ctx)
			if result.Name != open[i].Name { // it was dispatched, and providers pair a result with the call that they made
				result = new(*result)
				result.Name = open[i].Name
			}
			s.appendResult(result)
		}
		if stop != nil {
			return stop
		}
	}
	return nil
}

// together returns how many of the first calls may run at once.
func (b *toolbox) together(calls []tool.Call, parallel int) int {
	n := 0
	for parallel > 1 && n < len(calls) {
		if i := b.find(calls[n].Name); i < 0 || !b.specs[i].ReadOnly {
			break
		}
		n++
	}
	return max(n, 1)
}

func (b *toolbox) attempt(r *run, call tool.Call, void string) attempt {
	a := attempt{run: r, call: call}
	switch i := b.find(call.Name); {
	case void != "":
		a.refuse(void)
	case i >= 0:
		a.tool, a.spec = b.tools[i], &b.specs[i]
	default:
		names := make([]string, len(b.specs))
		for i := range b.specs {
			names[i] = b.specs[i].Name
		}
		a.refuse(fmt.Sprintf("There is no tool %q here. The tools are: %s.", call.Name, strings.Join(names, ", ")))
	}
	return a
}

func executeAll(ctx context.Context, batch []attempt, parallel int) error {
	if len(batch) == 1 {
		return batch[0].execute(ctx)
	}
	var group errgroup.Group
	group.SetLimit(parallel)
	for i := range batch {
		group.Go(func() error { return batch[i].execute(ctx) })
	}
	return group.Wait()
}

// whyCallsAreVoid says why none of the open calls may run, or returns "".
func (s *Session) whyCallsAreVoid() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range slices.Backward(s.messages) {
		if message.Partial {
			return "Not run: your reply reached the token limit, so this call may be incomplete. If it was long, send it in smaller pieces."
		}
		if message.Role != provider.Tool {
			break
		}
	}
	// Someone who stops a run and then asks for something else does not want the old calls made first.
	if slices.ContainsFunc(s.head.Queue, provider.Message.IsRequest) && !s.ruled() {
		if s.child != nil {
			s.head.Flight.Started, s.child = true, nil
		}
		return "Not run: the run was stopped before this call, and the user has sent a new message."
	}
	return ""
}

func (s *Session) appendResult(result *tool.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push(provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: result}}})
}
