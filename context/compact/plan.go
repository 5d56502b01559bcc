package compact

import (
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
)

// summaryOrigin is the origin that a session gives its compaction markers.
const summaryOrigin = "summary"

// A plan splits the view into what is to be summarised and what stays.
type plan struct {
	older   []provider.Message
	earlier string // the summary that the view has now
	keep    int    // messages
	freed   int    // tokens, not counting the earlier summary
	room    int    // tokens that the new summary may take
}

// plan keeps the recent steps that fit in half the limit, so that the next compaction is some way off.
// The last step, which the model has not seen yet, stays if it fits at all.
func (c *compactor) plan(s *agent.Session, limit int) plan {
	view := s.View()
	request := len(view) - 1
	for request > 0 && !view[request].IsRequest() {
		request--
	}
	// The session keeps the user's words for the current request wherever the cut falls.
	weight := func(i int) int {
		if m := view[i]; m.Origin == summaryOrigin || i >= request && m.Role == provider.User && m.Origin == "" {
			return 0
		}
		return view[i].EstimateTokens()
	}
	var p plan
	movable := 0
	for i, message := range view {
		movable += weight(i)
		if message.Origin == summaryOrigin {
			p.earlier = message.Text()
		}
	}
	floor := believedTokens(s) - movable - len(p.earlier)/bytesPerToken

	cut, kept, steps, size := len(view), 0, 0, 0
	for i := range slices.Backward(view) {
		if view[i].Origin == summaryOrigin {
			break
		}
		size += weight(i)
		if view[i].Role != provider.Assistant && (steps > 0 || view[i].Role == provider.Tool) {
			continue // a step runs from one reply to the next
		}
		if steps > 0 && (steps >= c.keep || floor+size > limit/2) || floor+size > limit-limit/16 {
			break
		}
		if view[i].Role == provider.Assistant {
			steps++
		}
		cut, kept = i, size
	}
	p.older, p.keep, p.freed = view[:cut], len(view)-cut, movable-kept
	p.room = min(limit/4, limit-floor-kept-framing)
	return p
}
