package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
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
			spec := member.Spec()
			if other := b.find(spec.Name); tool.Validate(member) == nil && (other < 0 || other == i) && all.find(spec.Name) < 0 {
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
	for open := s.OpenCalls(); len(open) > 0; open = s.OpenCalls() {
		work.From(ctx).FindSecrets(ctx) // the user may have added one while the model wrote
		batch := make([]attempt, b.together(open, parallel))
		for i := range batch {
			batch[i] = b.attempt(r, open[i], s.whyVoid(open[i].ID))
			batch[i].stop = batch[i].admit(ctx)
		}
		executeAll(ctx, batch, parallel)
		work.From(ctx).FindSecrets(ctx) // and so may a tool
		stop := finishAll(ctx, batch, open)
		if errors.Is(stop, ErrPaused) {
			b.lookAhead(ctx, r)
			return s.pauseError()
		}
		if stop != nil {
			return stop
		}
	}
	return nil
}

// finishAll adds the results to the history. Those behind a call that has none wait in their flights.
func finishAll(ctx context.Context, batch []attempt, asked []tool.Call) (stop error) {
	behind := false
	for i := range batch {
		a, s := &batch[i], batch[i].session()
		if reason := cmp.Or(a.stop, a.fatal); stop == nil || reason != nil && errors.Is(stop, ErrPaused) {
			stop = reason
		}
		if a.stop != nil {
			behind = true
			continue
		}
		result := a.finish(ctx)
		if result.Name != asked[i].Name { // it was translated or dispatched, and providers pair a result with the call that they made
			result = new(*result)
			result.Name = asked[i].Name
		}
		s.addResult(result, behind)
	}
	return stop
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
	call = b.translate(call)
	a := attempt{run: r, call: call, key: call.ID}
	i := b.find(call.Name)
	if i >= 0 {
		a.tool, a.spec = b.tools[i], &b.specs[i]
	}
	switch {
	case void != "":
		a.refuse(void)
	case i < 0:
		names := make([]string, len(b.specs))
		for i := range b.specs {
			names[i] = b.specs[i].Name
		}
		a.refuse(fmt.Sprintf("There is no tool %q here. The tools are: %s.", call.Name, strings.Join(names, ", ")))
	case r.session.inFlight(call.ID).Withheld:
		a.forbid(fmt.Sprintf("Not run: the tool %s was not on offer in this step.", call.Name))
	}
	return a
}

// translate returns the call that is run for one that the model made.
func (b *toolbox) translate(call tool.Call) tool.Call {
	own := b.find(call.Name)
	if own < 0 || b.specs[own].Translate == nil || call.Malformed != "" {
		return call
	}
	for _, reading := range b.specs[own].Translate(call) {
		// The calls of a read-only tool run side by side, so they must stay read-only.
		if i := b.find(reading.Name); i >= 0 && (b.specs[i].ReadOnly || !b.specs[own].ReadOnly) {
			return normalizeArgs(tool.Call{ID: call.ID, Name: reading.Name, Args: reading.Args})
		}
	}
	return call
}

func executeAll(ctx context.Context, batch []attempt, parallel int) {
	if len(batch) == 1 && batch[0].stop == nil {
		batch[0].stop = batch[0].execute(ctx)
		return
	}
	var group errgroup.Group
	group.SetLimit(parallel)
	for i := range batch {
		if a := &batch[i]; a.stop == nil {
			group.Go(func() error { a.stop = a.execute(ctx); return nil })
		}
	}
	_ = group.Wait() // each attempt keeps its own error
}

// whyVoid says why an open call may not run, or returns "".
func (s *Session) whyVoid(callID string) string {
	s.mu.Lock()
	cutOff := false
	for _, message := range slices.Backward(s.messages) {
		if message.Role != provider.Tool {
			cutOff = message.Partial
			break
		}
	}
	superseded := slices.ContainsFunc(s.head.Queue, provider.Message.IsRequest)
	s.mu.Unlock()
	switch {
	case cutOff:
		return "Not run: your reply reached the token limit, so this call may be incomplete. If it was long, send it in smaller pieces."
	case superseded && !s.anyWithin(callID, flight.hasNews): // someone who asks for something else does not want the old calls made first
		return "Not run: the run was stopped before this call, and the user has sent a new message."
	}
	return ""
}

// withhold marks the open calls whose tools the request did not have, as a hook took them out.
func (s *Session) withhold(sent []tool.Spec) {
	for _, call := range s.OpenCalls() {
		if !slices.ContainsFunc(sent, func(spec tool.Spec) bool { return spec.Name == call.Name }) {
			s.updateFlight(call.ID, func(f *flight) { f.Withheld = true })
		}
	}
}

func (s *Session) addResult(result *tool.Result, behindOthers bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !behindOthers {
		s.push(provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: result}}})
		return
	}
	s.land(result.CallID)
	s.head.Flights = append(s.head.Flights, flight{Key: result.CallID, Result: result})
}
