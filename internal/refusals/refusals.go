// Package refusals describes the calls that a rule or a person has stopped. A session's history has those of its own
// agent. A sub-agent's history is dropped with the call that ran it, so its refusals are kept here for the report.
package refusals

import (
	"github.com/architect-sdk/architect/internal/state"
)

// A Refusal is one such call. Its JSON is part of the session format.
type Refusal struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject,omitempty"`
	Reason  string `json:"reason"`
}

func nameFor(callID string) state.Name {
	return state.Name{Life: state.Session, Key: "refusals.inside:" + callID}
}

// AddInside notes a refusal that came while the session's own call with this id was running.
func AddInside(session *state.Bag, callID string, refusal Refusal) error {
	return state.Update(session, nameFor(callID), func(all *[]Refusal) { *all = append(*all, refusal) })
}

// Inside returns what [AddInside] has noted.
func Inside(session *state.Bag, callID string) []Refusal {
	all, _, _ := state.Get[[]Refusal](session, nameFor(callID)) // nothing else is stored under this name
	return all
}
