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
	head.Flights, head.Called, head.Returned = forkFlights(head.Flights), false, false
	fork.head = head
	for _, message := range messages {
		fork.index(message)
	}
	_ = fork.restoreView()     // the same header fits the same messages
	values, _ := s.state.All() // a value that cannot be encoded starts afresh, and saving the original reports it
	maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool {
		_, key, _ := strings.Cut(name, ":")
		return state.IsUnforked(key) || ledger.Owns(key) || strings.HasPrefix(key, callPrefix) || strings.HasPrefix(key, stepPrefix)
	})
	fork.state.Apply(values, false)
	return fork
}

// forkFlights keeps only what stops a fork from repeating a call.
func forkFlights(flights []flight) (kept []flight) {
	for _, f := range flights {
		mayHaveRun := f.Started || f.Held != nil || f.wasCalled()
		if !strings.Contains(f.Key, below) && (mayHaveRun || f.Result != nil || f.Withheld) {
			kept = append(kept, flight{Key: f.Key, Started: mayHaveRun, Result: f.Result, Withheld: f.Withheld})
		}
	}
	return kept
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
		s.putChild(name, child)
	}
	return s.children[name]
}

// setChild stores a child under a name, or deletes the name for nil.
func (s *Session) setChild(name string, child *Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.putChild(name, child)
}

func (s *Session) putChild(name string, child *Session) {
	children := map[string]*Session{}
	maps.Copy(children, s.children) // a save may be reading the old map
	children[name] = child
	if child == nil {
		delete(children, name)
	}
	s.children = children
}

// DropChildren deletes each child session for whose name drop returns true.
func (s *Session) DropChildren(drop func(name string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropChildren(func(name string) bool { return !strings.HasPrefix(name, callPrefix) && drop(name) })
}

// The caller of the rest holds s.mu.

func (s *Session) dropChildren(drop func(name string) bool) {
	s.children = maps.Clone(s.children) // as in putChild
	maps.DeleteFunc(s.children, func(name string, _ *Session) bool { return drop(name) })
}

func (s *Session) childNames() []string { return slices.Sorted(maps.Keys(s.children)) }

// inner returns the sessions that are stored inside s, in a fixed order.
func (s *Session) inner() (all []*Session) {
	for _, name := range s.childNames() {
		all = append(all, s.children[name])
	}
	return all
}
