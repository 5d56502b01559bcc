// Package format holds what package agent shares of the session format, and reads how a stored session has ended
// without restoring it. To decode every record takes many times as long.
package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/architect-sdk/architect/internal/state"
)

const (
	// Version is that of the session format.
	Version = 3
	// SpendKey names the state value that holds what a session has spent.
	SpendKey = "agent.spend"
)

// An Ending is how a session stands after its last record.
type Ending struct {
	// Outcome is the JSON of an agent.Outcome, and Spend that of a list of agent.Spend. Either may be null.
	Outcome, Spend json.RawMessage
	HasChildren    bool
}

// A Skimmer is a store that can tell a session's ending by itself.
type Skimmer interface {
	Skim(id string) (Ending, error)
}

// record is the part of an agent.Record that an ending needs. It is the same in every version so far.
type record struct {
	Version int `json:"version"`
	Seq     int `json:"seq"`
	Changes struct {
		Header struct {
			Outcome json.RawMessage `json:"outcome"`
		} `json:"header"`
		State    state.Encoded       `json:"state"`
		Children map[string]struct{} `json:"children"`
	} `json:"changes"`
}

// Skim finds the ending in a session's records, one to a line. It fails if a record is missing, or if one that it
// needs is damaged or of a newer format.
func Skim(lines iter.Seq2[[]byte, error]) (Ending, error) {
	const spendName = string(state.Session) + ":" + SpendKey
	var last []byte
	var naming [][]byte // the lines that name the spend, if only in a child or in a call's arguments
	count := 0
	for line, err := range lines {
		if err != nil {
			return Ending{}, err
		}
		if bytes.Contains(line, []byte(SpendKey+`":`)) {
			naming = append(naming, line)
		}
		last = line
		count++
	}
	var newest record
	if err := json.Unmarshal(last, &newest); err != nil {
		return Ending{}, err
	}
	if newest.Version < 1 || newest.Version > Version || newest.Seq != count-1 {
		return Ending{}, fmt.Errorf("line %d holds record %d, of format %d", count, newest.Seq, newest.Version)
	}
	ending := Ending{Outcome: orNull(newest.Changes.Header.Outcome), Spend: orNull(nil), HasChildren: len(newest.Changes.Children) > 0}
	for _, line := range slices.Backward(naming) {
		var earlier record
		if err := json.Unmarshal(line, &earlier); err != nil {
			return Ending{}, err
		}
		if spend, found := earlier.Changes.State[spendName]; found {
			ending.Spend = spend
			break
		}
	}
	return ending, nil
}

func orNull(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return json.RawMessage("null")
	}
	return value
}
