package agent

import (
	"errors"
	"fmt"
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

// View returns the messages that the next request sends: the history, less what compaction has replaced or left out.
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

const bytesPerToken = 4 // as the estimates assume

// Bytes estimates the size of the next request in bytes. A token is at least one byte, so this is also an upper limit
// on the request's tokens.
func (s *Session) Bytes() int {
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
	s.head.Cut = &cut{Marker: len(s.messages), From: from}
	s.messages = append(s.messages, provider.Message{Role: provider.User, Origin: summaryOrigin, Parts: []tool.Part{{Text: summary}}})
	s.shrinkView()
	return nil
}

// shrinkView rebuilds the view, and scales what the estimate is known to miss.
func (s *Session) shrinkView() {
	before := s.head.Size.Fixed + s.viewTokens
	s.rebuildView()
	if before > 0 {
		s.head.Size.Drift = s.head.Size.Drift * (s.head.Size.Fixed + s.viewTokens) / before
	}
}

func (s *Session) rebuildView() {
	s.view, s.savings = make([]provider.Message, 0, len(s.messages)-s.wholeFrom()), nil
	from := 0
	if c := s.head.Cut; c != nil {
		from = c.From
		s.viewSummary(c)
	}
	left := s.head.LeftOut
	for i := from; i < len(s.messages); i++ {
		if (i == left.Before || i == left.Earlier) && len(s.view) > 0 {
			s.view[len(s.view)-1].CachePoint = true
		}
		switch {
		case s.messages[i].Origin == summaryOrigin:
		case i < left.Before:
			s.view = append(s.view, s.stubbed(i, left.Before))
		default:
			s.view = append(s.view, s.messages[i])
		}
	}
	s.viewTokens = 0
	for _, message := range s.view {
		s.viewTokens += message.EstimateTokens()
	}
}

// viewSummary starts the view with the user's words for the request that a cut fell in, and then the summary.
func (s *Session) viewSummary(c *cut) {
	request := c.Marker
	for request > 0 && !s.messages[request].IsRequest() {
		request--
	}
	for _, message := range s.messages[min(request, c.From):c.From] {
		if message.Role == provider.User && message.Origin == "" {
			s.view = append(s.view, message)
		}
	}
	summary := s.messages[c.Marker]
	summary.CachePoint = true
	s.view = append(s.view, summary)
}

// restoreView checks a stored header against the history, and builds the view that it describes.
func (s *Session) restoreView() error {
	c, left := s.head.Cut, s.head.LeftOut
	if c != nil && (c.From < 0 || c.From > c.Marker || c.Marker >= len(s.messages)) || left.Before < 0 || left.Before > len(s.messages) {
		return fmt.Errorf("session %s is damaged: its compaction points outside its history", s.head.ID)
	}
	if c != nil || left.Before > 0 {
		s.rebuildView()
	}
	return nil
}
