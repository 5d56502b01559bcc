package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
)

// Fork returns a new session with the same conversation, so that it can go on in another direction.
// The two are independent from then on. The fork's changed files, limits and spend start at zero.
// A call that waits for approval is asked about again.
func (s *Session) Fork() *Session {
	fork := NewSession()
	s.mu.Lock()
	head, messages := s.head, slices.Clip(s.messages)
	fork.secrets = s.secrets
	s.mu.Unlock()

	head.ID, head.Queue, head.Outcome, head.Steps = fork.head.ID, slices.Clone(head.Queue), Outcome{}, 0
	was := head.Flight
	head.Flight = flight{}
	if was.Started || was.Held != nil {
		head.Flight = flight{CallID: was.CallID, Started: true}
	}
	fork.head = head
	for _, message := range messages {
		fork.index(message)
	}
	if head.Cut != nil {
		fork.rebuildView()
	}
	values, _ := s.state.All() // a value that cannot be encoded starts afresh, and saving the original reports it
	maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool {
		_, key, _ := strings.Cut(name, ":")
		return state.IsUnforked(key) || ledger.Owns(key)
	})
	fork.state.Apply(values, false)
	return fork
}

// Child returns the child session of this name. If there is none yet, it calls begin and stores the result; if begin is
// nil, it returns nil. An agent that runs other agents uses children, so that it can pause and resume:
//
//	child := session.Child("draft", session.Fork)
//	err := writer.Run(ctx, child)
//
// A child is stored inside its parent, until [Session.DropChildren]. Run under its parent's context, it
// shares the budget, guardrails, hooks and approver, and a pause of its own is settled on the parent. In the parent's
// workspace its changes are the parent's. In another, such as a fork, it has changes and limits of its own.
func (s *Session) Child(name string, begin func() *Session) *Session {
	s.mu.Lock()
	child := s.children[name]
	if s.running && begin != nil {
		s.reopenLocked()
	}
	s.mu.Unlock()
	if child != nil || begin == nil {
		return child
	}
	child = begin()
	child.kept = true
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.children[name] == nil {
		s.children = maps.Clone(s.children) // a save may be reading the old map
		if s.children == nil {
			s.children = map[string]*Session{}
		}
		s.children[name] = child
	}
	return s.children[name]
}

// DropChildren deletes each child session for whose name drop returns true.
func (s *Session) DropChildren(drop func(name string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.children = maps.Clone(s.children) // as in Child
	maps.DeleteFunc(s.children, func(name string, _ *Session) bool { return drop(name) })
}

// inner returns the sessions that are stored inside s, in a fixed order. The caller holds s.mu.
func (s *Session) inner() (all []*Session) {
	if s.child != nil {
		all = append(all, s.child)
	}
	for _, name := range slices.Sorted(maps.Keys(s.children)) {
		all = append(all, s.children[name])
	}
	return all
}

// dropPaused deletes the child in which a pause arose, when the call that ran it is over.
func (s *Session) dropPaused(pause *Pause) {
	s.mu.Lock()
	children := s.children
	s.mu.Unlock()
	s.DropChildren(func(name string) bool { return children[name].Paused() == pause })
}
