package agent

import (
	"errors"
	"slices"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const summaryOrigin = "summary"

// A cut is the latest compaction: the message at Marker stands for those before From.
type cut struct {
	Marker int `json:"marker"`
	From   int `json:"from"`
}

// size is what the history's own estimate leaves out of a request's tokens.
type size struct {
	Fixed int `json:"fixed"` // the system prompt and the tools
	Drift int `json:"drift"` // how far the provider's last count was above the estimate
}

// View returns the messages that the next request sends: the history, less what compaction has replaced.
// Do not change them.
func (s *Session) View() []provider.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.viewLocked())
}

func (s *Session) viewLocked() []provider.Message {
	if s.view != nil {
		return s.view
	}
	return s.messages
}

// Tokens returns the expected size of the next request: the provider's last count, and an estimate of what came since.
// Until the first step it leaves out the system prompt and the tools.
func (s *Session) Tokens() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Size.Fixed + s.viewTokens + s.head.Size.Drift
}

// Bytes estimates the size of the next request in bytes. A token is at least one byte, so this is also an upper limit
// on the request's tokens.
func (s *Session) Bytes() int {
	const bytesPerToken = 4 // as the estimates assume
	s.mu.Lock()
	defer s.mu.Unlock()
	return (s.head.Size.Fixed + s.viewTokens) * bytesPerToken
}

// Compact replaces all but the last keep messages of the view with summary, by appending a marker to the history.
// The user's current request stays word for word, and a result is never parted from its call: if the kept messages
// would start with one, that round goes too.
func (s *Session) Compact(summary string, keep int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) > 0 {
		return errors.New("cannot compact while a call has no result")
	}
	if summary == "" {
		return errors.New("cannot compact without a summary or a notice to replace the steps")
	}
	from, floor := len(s.messages), 0
	if s.head.Cut != nil {
		floor = s.head.Cut.From
	}
	for keep > 0 && from > floor {
		if from--; s.messages[from].Origin != summaryOrigin {
			keep--
		}
	}
	for from < len(s.messages) && s.messages[from].Role == provider.Tool {
		from++
	}
	before := s.head.Size.Fixed + s.viewTokens
	s.head.Cut = &cut{Marker: len(s.messages), From: from}
	s.messages = append(s.messages, provider.Message{Role: provider.User, Origin: summaryOrigin, Parts: []tool.Part{{Text: summary}}})
	s.rebuildView()
	if before > 0 {
		s.head.Size.Drift = s.head.Size.Drift * (s.head.Size.Fixed + s.viewTokens) / before
	}
	return nil
}

func (s *Session) rebuildView() {
	c := s.head.Cut
	request := c.Marker
	for request > 0 && !s.messages[request].IsRequest() {
		request--
	}
	s.view = nil
	for _, message := range s.messages[min(request, c.From):c.From] {
		if message.Role == provider.User && message.Origin == "" {
			s.view = append(s.view, message)
		}
	}
	s.view = append(s.view, s.messages[c.Marker])
	for _, message := range s.messages[c.From:] {
		if message.Origin != summaryOrigin {
			s.view = append(s.view, message)
		}
	}
	s.viewTokens = 0
	for _, message := range s.view {
		s.viewTokens += message.EstimateTokens()
	}
}
