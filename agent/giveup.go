package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const giveUpName = "give_up"

// GiveUp returns the give_up tool, with which a model says that it cannot finish. The [Step] that ran it then returns
// [ErrUnfinished], and the model's reason is the session's [Session.Answer].
func GiveUp() tool.Tool {
	type input struct {
		Reason string `json:"reason" jsonschema:"What stops you, and what is and is not done"`
	}
	return tool.Func(giveUpName, "End the run as unfinished, when the task cannot be completed.", func(ctx context.Context, in input) (string, error) {
		s, reason := Current(ctx), strings.TrimSpace(in.Reason)
		if s == nil {
			return "", errors.New("there is no run to end")
		}
		if reason == "" {
			return "", errors.New("the reason is empty: tell the user what stops you")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.head.GaveUp = reason
		return "Noted.", nil
	}, tool.ReadOnly())
}

// Finish lets a tool end the run, as one that submits the result does. Once the other calls of this step have their
// results, answer becomes the session's answer, with no further model call. Gates and judges check it like any other.
func Finish(ctx context.Context, answer string) error {
	s := Current(ctx)
	if s == nil || strings.TrimSpace(answer) == "" {
		return errors.New("agent.Finish must be called during a run, with an answer that is not empty")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.head.Finished = answer
	return nil
}

// concede ends the step in which a tool finished the run or the model gave up, once all its calls have their results.
func (s *Session) concede() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	reason, answer := s.head.GaveUp, s.head.Finished
	s.head.GaveUp, s.head.Finished = "", ""
	if reason == "" && answer != "" {
		s.push(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: answer}}})
	}
	// What the user has written meanwhile may be just what the model lacked.
	if reason == "" || slices.ContainsFunc(s.head.Queue, func(m provider.Message) bool { return m.Origin == "" }) {
		return nil
	}
	s.deliverLocked()
	s.push(provider.Message{Role: provider.Assistant, Partial: true, Parts: []tool.Part{{Text: reason}}})
	return fmt.Errorf("%w: %s", ErrUnfinished, reason)
}

// IsReadOnly reports whether the model in this run has tools, and all of them only read. A gate or judge uses it after
// the agent has answered, so that it does not ask for a fix that the agent cannot make.
func IsReadOnly(ctx context.Context) bool {
	r := currentRun(ctx)
	if r == nil {
		return false
	}
	offered := false
	for _, o := range r.offers {
		for _, spec := range o.tools.specs {
			// An agent that works only through sub-agents has give_up if those may change things.
			if !spec.ReadOnly && !spec.Delegates || spec.Name == giveUpName {
				return false
			}
			offered = true
		}
	}
	return offered
}
