package agent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Append adds messages to the history, for an agent written from scratch or a conversation begun elsewhere.
// It refuses a result that answers no open call, and anything else while a call is open.
func (s *Session) Append(messages ...provider.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range messages {
		if err := s.admits(message); err != nil {
			return err
		}
		if message.Role == provider.Assistant {
			message = normalize(message, s.callIDs, len(s.messages))
		}
		s.push(message)
	}
	return nil
}

func (s *Session) admits(message provider.Message) error {
	switch {
	case len(message.Parts) == 0:
		return errors.New("the message has no parts")
	case message.Role != provider.Tool && len(s.open) > 0:
		return fmt.Errorf("call %s needs its result first", s.open[0].ID)
	case message.Role == provider.Tool:
		for _, part := range message.Parts {
			if part.Result == nil || !s.isOpen(part.Result.CallID) {
				return errors.New("a tool message must hold only results of open calls")
			}
		}
	}
	return nil
}

// push appends a message and does what a new request or a result implies.
func (s *Session) push(message provider.Message) {
	message.Parts, _ = s.secrets.MaskParts(message.Parts)
	s.index(message)
	s.reopenLocked()
	if message.IsRequest() {
		s.head.Steps = 0
		s.state.Forget(state.Request)
	}
	for _, part := range message.Parts {
		if part.Result != nil {
			s.land(part.Result.CallID)
		}
	}
}

// index appends a message and keeps the derived fields in step.
func (s *Session) index(message provider.Message) {
	s.messages = append(s.messages, message)
	if s.view != nil {
		s.view = append(s.view, message)
	}
	s.viewTokens += message.EstimateTokens()
	for _, part := range message.Parts {
		switch {
		case part.Call != nil:
			if s.callIDs == nil {
				s.callIDs = map[string]struct{}{}
			}
			s.callIDs[part.Call.ID] = struct{}{}
			s.open = append(s.open, *part.Call)
		case part.Result == nil:
		case len(s.open) > 0 && s.open[0].ID == part.Result.CallID:
			s.open = s.open[1:]
		default:
			s.open = slices.DeleteFunc(slices.Clone(s.open), func(c tool.Call) bool { return c.ID == part.Result.CallID })
		}
	}
}
