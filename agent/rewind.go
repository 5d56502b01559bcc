package agent

import "fmt"

// ForkBefore returns a new session with the conversation as it was before one of the user's requests, so that it can
// go on in another direction. Index is that request's place in [Session.Messages].
//
// The session itself and the files stay as they are. The fork takes no state with it, such as spend or remembered
// approvals, because that may have come from the part that is left out.
func (s *Session) ForkBefore(index int) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index < 0 || index >= len(s.messages) || !s.messages[index].IsRequest() {
		return nil, fmt.Errorf("message %d is not a request of the user", index)
	}
	fork := NewSession()
	fork.secrets, fork.head.DryRun = s.secrets, s.head.DryRun
	fork.head.Dir, fork.head.WorkspaceID = s.head.Dir, s.head.WorkspaceID
	compacted := s.head.Cut != nil && s.head.Cut.Marker < index
	for _, message := range s.messages[:index] {
		// Only the latest summary is known to stand for certain messages. Without it, the whole history is sent.
		if compacted || message.Origin != summaryOrigin {
			fork.index(message)
		}
	}
	if compacted {
		fork.head.Cut = s.head.Cut
	}
	if len(fork.messages) == index && s.head.LeftOut.Before < index { // the messages have kept their places
		fork.head.LeftOut = s.head.LeftOut
	}
	return fork, fork.restoreView()
}
