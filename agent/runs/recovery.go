package runs

import (
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
)

// leftBehind is what a dead worker logged after its last save.
type leftBehind struct {
	// voidStep is the step whose reply was not saved, and so is asked for again. It is 0 if there is none.
	voidStep int
	// results holds, by session, the calls of the last reply whose result is in the log already.
	results map[string][]string
}

func (w *worker) findLeftBehind(ctx context.Context, session *agent.Session) (leftBehind, error) {
	left, step := leftBehind{results: map[string][]string{}}, 0
	for event, err := range w.stored(ctx, w.id, w.known.Turn, w.known.last) {
		if err != nil {
			return leftBehind{}, err
		}
		own := event.Parent == "" && event.Source == provider.SourceAgent
		switch {
		case event.Kind == hook.ToolResult:
			left.results[event.Session] = append(left.results[event.Session], event.Call.ID)
		case isReply(&event):
			delete(left.results, event.Session)
		}
		switch {
		case own && event.Kind == hook.Retry && event.Step == step:
			step = 0
		case own && (event.Kind == hook.Text || event.Kind == hook.Reasoning || isReply(&event)):
			step = event.Step
		}
	}
	if step > session.Steps() {
		left.voidStep = step
	}
	return left, nil
}

// events tells clients to drop what is void. A retry with no error can only be a crash's.
func (l leftBehind) events() []hook.Event {
	if l.voidStep == 0 {
		return nil
	}
	return []hook.Event{{Kind: hook.Retry, Source: provider.SourceAgent, Step: l.voidStep, Text: "the run's process was lost, so this step begins again"}}
}

// isReply reports whether an event holds a whole reply of an agent, and not of a summariser or a judge.
func isReply(event *hook.Event) bool {
	return event.Kind == hook.PostLLMCall && event.Response != nil && isAgents(event)
}

func isAgents(event *hook.Event) bool {
	return event.Source == provider.SourceAgent || event.Source == provider.SourceSubagent
}
