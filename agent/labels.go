package agent

import (
	"fmt"
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/sessionid"
)

// Labels say whose a session is or what it is for, such as {"tenant": "acme"}. A store can list sessions by them.
type Labels map[string]string

// NewSessionWith returns an empty session with your own id, or with a random one for "". An id is at most 64 lower-case
// letters, digits, - and _. If a store has a session with that id already, the first save fails with [ErrStale].
//
// A session may have 32 labels, which never change. A name or a value is at most 256 bytes of text, on one line.
func NewSessionWith(id string, labels Labels) (*Session, error) {
	const most, longest = 32, 256
	s := NewSession()
	if id != "" {
		s.head.ID, s.state.Session = id, id
	}
	if err := sessionid.Check(s.head.ID); err != nil {
		return nil, fmt.Errorf("%q cannot be a session's id: %w", id, err)
	}
	if len(labels) > most {
		return nil, fmt.Errorf("a session may have %d labels", most)
	}
	for name, value := range labels {
		isText := utf8.ValidString(name) && utf8.ValidString(value) && !strings.ContainsFunc(name+value, unicode.IsControl)
		if name == "" || len(name) > longest || len(value) > longest || !isText {
			return nil, fmt.Errorf("the label %.40q: its name and its value must be text on one line, of at most %d bytes", name, longest)
		}
	}
	s.head.Labels = maps.Clone(labels)
	return s, nil
}

// Labels returns a copy of the session's labels. A fork has the same.
func (s *Session) Labels() Labels {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.head.Labels)
}
