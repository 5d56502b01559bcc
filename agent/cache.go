package agent

import (
	"context"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/provider"
)

// The cache lifetimes that a step picks from. A provider takes the nearest that it has.
const (
	briefLifetime = 5 * time.Minute
	longLifetime  = time.Hour
)

// WithCacheLifetime sets how long providers should keep the prompt in their caches. See [provider.Request.CacheLifetime].
//
// By default it starts at an hour where a person may take their time, which is if architect.New has an approver or
// a mode that asks, and else at five minutes. From there it follows which of the two would have cost the session less.
func WithCacheLifetime(lifetime time.Duration) StepOption {
	return func(st *step) { st.cacheLifetime = max(0, lifetime) }
}

func (st *step) lifetimeFor(ctx context.Context, s *Session) time.Duration {
	if st.cacheLifetime > 0 {
		return st.cacheLifetime
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	credit := s.head.Cached.Credit
	if runinfo.MayWait(ctx) && !currentRun(ctx).Subagent { // a sub-agent is not spoken to again
		credit += personsCredit
	}
	if credit > 0 {
		return longLifetime
	}
	return briefLifetime
}

// These are in input tokens' worth.
const (
	// personsCredit is what a few waits are expected to cost, before any has been seen.
	personsCredit = 150_000
	// mostCredit bounds the credit both ways, so that a session whose pace changes is followed.
	mostCredit = 200_000
)

// creditFor returns what the long lifetime gains on one call: it spares the writing of tokens that outlive a wait,
// and costs more for those that are written. The factors are Claude's.
func creditFor(outlived, written int) int {
	const read, write, longWrite = 0.1, 1.25, models.LongWriteFactor
	return int(float64(outlived)*(write-read) - float64(written)*(longWrite-write))
}

// cached is what the latest step left in its provider's cache.
type cached struct {
	Model provider.Model `json:"model,omitzero"`
	// System and Tools are checksums.
	System uint32 `json:"system,omitempty"`
	Tools  uint32 `json:"tools,omitempty"`
	Choice string `json:"choice,omitempty"`
	// Marker and Border are those of the latest summary, and of what was left out.
	Marker int           `json:"marker,omitempty"`
	Border int           `json:"border,omitempty"`
	Tokens int           `json:"tokens,omitempty"`
	Time   time.Time     `json:"time,omitzero"`
	Life   time.Duration `json:"life,omitempty"` // 0 if it is not known
	// Works says that the model has reported the use of a cache.
	Works bool `json:"works,omitempty"`
	// Credit is how much less the session would have cost with the long lifetime than with the brief one.
	Credit int `json:"credit,omitempty"`
}

// rememberRequest keeps what a step's request has besides its messages.
func (s *Session) rememberRequest(request provider.Request) {
	request.Messages, request.ToolsOff = nil, false
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = &request
}

// NextRequest returns the view with the system prompt, the tools and the settings of the latest step. A request that
// adds to it reads from the provider's cache. It is nil until the session has taken a step in this process.
func (s *Session) NextRequest() *provider.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked == nil {
		return nil
	}
	request := *s.asked
	request.Messages = slices.Clip(s.viewLocked())
	return &request
}
