package runs

import (
	"context"
	"encoding/json"
	"iter"
)

// A Log keeps the events of sessions, numbered from 1 in each. It must be safe for concurrent use, by several processes
// too. Package runstest checks one.
type Log interface {
	// Head returns where a session's log stands. For an unknown session that is the zero value.
	Head(ctx context.Context, session string) (Head, error)
	// Lasts returns [Head.Last] for each of the sessions. It is called many times a second.
	Lasts(ctx context.Context, sessions []string) ([]int64, error)
	// Append adds at least one event and replaces the head, all or nothing. It fails with agent.ErrStale unless the
	// stored Last is head.Last less the number of events.
	Append(ctx context.Context, session string, head Head, events []json.RawMessage) error
	// Read yields the stored events whose number is above after, in order. The reader may be slow.
	Read(ctx context.Context, session string, after int64) iter.Seq2[json.RawMessage, error]
	// Due lists the sessions whose head says Due. It may leave out one that is locked, or that it has listed just now.
	Due(ctx context.Context) ([]string, error)
	// Delete removes a session's log, if it has one.
	Delete(ctx context.Context, session string) error
}

// A Head is the end of a session's log.
type Head struct {
	// Last is the number of the newest event.
	Last int64 `json:"last"`
	// Due says that the session has work for a worker.
	Due bool `json:"due,omitempty"`
	// State belongs to this package. A log keeps it as it is.
	State json.RawMessage `json:"state"`
	// Critical marks a change that must outlast a power cut, because a client is told that it is stored. It is not stored.
	Critical bool `json:"-"`
}

// A Scheduler has sessions worked on, by whichever process is free.
type Scheduler interface {
	// Wake has the work function called for a session at least once from now on, in some process. It does not wait for that.
	Wake(ctx context.Context, session string) error
	// Serve offers this process for work until stop is called, and stop returns when every call of work has.
	// It is harmless to call work too often. If it fails, or its process dies, [Scheduler.Wake] is called again in time.
	Serve(work func(ctx context.Context, session string) error) (stop func(), err error)
}
