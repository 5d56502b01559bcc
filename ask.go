package architect

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// Ask runs a on a new session that begins with prompt. It returns the session even with an error,
// so that you can see how far the work got, or continue it with [Agent.Run].
func Ask(ctx context.Context, a Agent, prompt string, images ...tool.Image) (*Session, error) {
	session := agent.NewSession()
	session.Say(prompt, images...)
	return session, managed(a).Run(ctx, session)
}

// AskFor is [Ask] for an answer of type T, checked against the schema that [tool.SchemaFor] derives.
// To have the session too, for its cost or to resume it, use [RunFor].
func AskFor[T any](ctx context.Context, a Agent, prompt string, images ...tool.Image) (T, error) {
	session := agent.NewSession()
	session.Say(prompt, images...)
	return RunFor[T](ctx, a, session)
}

// RunFor is [Agent.Run] for an answer of type T. What is wrong with an answer goes back to the model, three times at most.
func RunFor[T any](ctx context.Context, a Agent, session *Session) (answer T, err error) {
	if err := agent.Chain(a, eval.SchemaFor[T]()).Run(ctx, session); err != nil {
		return answer, err
	}
	err = json.Unmarshal(eval.JSON(session), &answer)
	return answer, err
}

// ToolFor is [agent.AsTool] for a sub-agent with a typed input and output. The model's arguments must fit In, and are
// the sub-agent's request, as JSON. Its answer must fit Out, as for [AskFor], and is the call's result.
func ToolFor[In, Out any](name, description string, sub Agent, options ...tool.Option) Tool {
	options = append([]tool.Option{func(spec *tool.Spec) { spec.Delegates = true }}, options...)
	return tool.Func(name, description, func(ctx context.Context, in In) (out Out, err error) {
		request, err := json.Marshal(in)
		if err != nil {
			return out, err
		}
		out, err = AskFor[Out](guard.WithApprover(ctx, nil), sub, description+"\n\nThe input:\n"+string(request))
		if err != nil {
			return out, fmt.Errorf("the sub-agent did not finish: %w", err)
		}
		return out, nil
	}, options...)
}

// Stream runs a on session and yields each event as it happens. If the run fails, its error comes last.
// The events are numbered from 1, and are yours to keep, share and encode.
// The run waits while the loop's body does. Leaving the loop cancels the run, and waits for it to stop.
func Stream(ctx context.Context, a Agent, session *Session) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		r := &relay{events: make(chan Event), seen: make(chan struct{}), abandoned: make(chan struct{})}
		finished := make(chan struct{})
		var err error
		var panicked any
		go func() {
			defer close(finished)
			defer func() { panicked = recover() }()
			err = managed(a).Run(hook.With(ctx, r), session)
		}()
		defer func() {
			cancel()
			close(r.abandoned)
			<-finished
			if panicked != nil {
				panic(panicked) // in the caller's goroutine, where a server can recover it
			}
		}()
		for seq := int64(1); ; seq++ {
			select {
			case event := <-r.events:
				event.Seq = seq
				if !yield(event, nil) {
					return
				}
				r.seen <- struct{}{}
			case <-finished:
				if err != nil {
					yield(Event{}, err)
				}
				return
			}
		}
	}
}

// A relay hands events from a run's goroutines to the one that ranges over them.
type relay struct {
	events    chan Event
	seen      chan struct{}
	abandoned chan struct{}
}

func (r *relay) Handle(_ context.Context, event *Event) error {
	select {
	case r.events <- event.Clone():
		select {
		case <-r.seen:
		case <-r.abandoned:
		}
	case <-r.abandoned:
	}
	return nil
}

// managed gives an agent written from scratch a session of its own to count in, and the events that open and close a run.
func managed(a Agent) Agent {
	if _, ok := a.(*assembled); ok {
		return a
	}
	return agent.Chain(a)
}
