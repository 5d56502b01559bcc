package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A flight is what a session remembers of a call until its result is in the history. Any call of a step may have one.
//
// Its key is the call's id. What a tool does inside its call, such as another call or a question, has a key below that.
type flight struct {
	Key string `json:"call_id"`

	// Started says that the call may be changing things now. Token names its transaction.
	Started  bool       `json:"started,omitempty"`
	Token    host.Token `json:"token,omitempty"`
	Foreseen foreseen   `json:"foreseen,omitzero"`

	// Pause is what someone was asked, Rules names the guardrails that asked, and Ruling is the answer.
	Pause  *hook.Waiting `json:"pause,omitempty"`
	Rules  []string      `json:"rules,omitempty"`
	Ruling *ruling       `json:"ruling,omitempty"`
	Held   *heldChanges  `json:"held,omitempty"`
	// Args are the arguments as an approval has edited them.
	Args json.RawMessage `json:"args,omitempty"`

	// Suspended says that the tool stopped at a pause inside it, and is to be called again. See [invocation].
	Suspended bool `json:"suspended,omitempty"`
	// Runs counts the agents that the tool has run, and Overlapped says that some of them ran at the same time.
	Runs       int  `json:"runs,omitempty"`
	Overlapped bool `json:"overlapped,omitempty"`
	// Remembers says that the session's state has values for this call.
	Remembers bool `json:"remembers,omitempty"`

	// Withheld says that a hook kept the tool out of the request that led to the call.
	Withheld bool `json:"withheld,omitempty"`
	// Result is that of a call which has finished while an earlier one waits. The history keeps them in the order asked.
	Result *tool.Result `json:"result,omitempty"`
}

const (
	// below joins a call's key to that of something inside the call.
	below = " > "
	// callPrefix begins the names of the sessions and values that belong to a call. The call's key follows.
	callPrefix = "agent.call:"
)

// isWithin reports whether key is outer, or below it.
func isWithin(key, outer string) bool {
	rest, ok := strings.CutPrefix(key, outer)
	return ok && (rest == "" || strings.HasPrefix(rest, below))
}

func isNameWithin(name, key string) bool {
	rest, ok := strings.CutPrefix(name, callPrefix)
	return ok && isWithin(rest, key)
}

// wasCalled reports whether the tool has been called, and so was approved.
func (f flight) wasCalled() bool { return f.Suspended || f.Runs > 0 }

func (f flight) waits() bool { return f.Pause != nil && f.Ruling == nil }

// hasNews reports whether someone has settled the pause, and no run has acted on that yet.
func (f flight) hasNews() bool { return f.Ruling != nil && !f.Ruling.Heard }

// inFlight returns the zero value for a call with no flight.
func (s *Session) inFlight(key string) flight {
	if s == nil || key == "" {
		return flight{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.head.Flights, func(f flight) bool { return f.Key == key }); i >= 0 {
		return s.head.Flights[i]
	}
	return flight{}
}

// updateFlight changes a call's flight. It does nothing for the empty key, which is that of a call outside any turn.
func (s *Session) updateFlight(key string, change func(*flight)) {
	if s == nil || key == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if call, _, _ := strings.Cut(key, below); !s.isOpen(call) && !s.isOpen(key) {
		return // a tool that was given up on has gone on working
	}
	flights := append(make([]flight, 0, len(s.head.Flights)+1), s.head.Flights...) // a save may be reading the old list
	i := slices.IndexFunc(flights, func(f flight) bool { return f.Key == key })
	if i < 0 {
		i, flights = len(flights), append(flights, flight{Key: key})
	}
	change(&flights[i])
	s.head.Flights = flights
}

// isOpen reports whether the model asked for the call and it has no result. The caller holds s.mu.
func (s *Session) isOpen(callID string) bool {
	return slices.ContainsFunc(s.open, func(c tool.Call) bool { return c.ID == callID })
}

// land forgets a call that is over, and all that was kept for it. The caller holds s.mu.
func (s *Session) land(key string) {
	var others []flight
	hasRuns, remembers := false, false
	for _, f := range s.head.Flights {
		if isWithin(f.Key, key) {
			hasRuns, remembers = hasRuns || f.Runs > 0, remembers || f.Remembers
		} else {
			others = append(others, f)
		}
	}
	s.head.Flights = others
	if hasRuns {
		s.dropChildren(func(name string) bool { return isNameWithin(name, key) })
	}
	if remembers {
		prefix := callPrefix + key + below
		for _, rest := range s.state.Keys(prefix) {
			s.state.Delete(state.Name{Life: state.Session, Key: prefix + rest})
		}
	}
}

// anyWithin reports whether a call's flight, or one of those inside the call, passes the test.
func (s *Session) anyWithin(key string, test func(flight) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.head.Flights, func(f flight) bool { return isWithin(f.Key, key) && test(f) }) {
		return true
	}
	for name, inner := range s.children {
		if isNameWithin(name, key) && slices.ContainsFunc(inner.allFlights(), test) {
			return true
		}
	}
	return false
}

// allFlights returns the flights of a session and of those inside it, in the order of their calls.
func (s *Session) allFlights() (all []flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.childNames()
	for _, call := range s.open {
		for _, f := range s.head.Flights {
			if isWithin(f.Key, call.ID) {
				all = append(all, f)
			}
		}
		for _, name := range names {
			if isNameWithin(name, call.ID) {
				all = append(all, s.children[name].allFlights()...)
			}
		}
	}
	for _, name := range names {
		if child := s.children[name]; child.kept && !child.belongsToCall() {
			all = append(all, child.allFlights()...)
		}
	}
	return all
}

// flightOf returns the call in flight whose transaction has this token.
func (s *Session) flightOf(token host.Token) (tool.Call, flight, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.head.Flights {
		i := slices.IndexFunc(s.open, func(call tool.Call) bool { return isWithin(f.Key, call.ID) })
		if i >= 0 && f.Token == token {
			return s.open[i], f, true
		}
	}
	return tool.Call{}, flight{}, false
}
