package compact

import (
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
)

// summaryOrigin is the origin that a session gives its compaction markers.
const summaryOrigin = "summary"

// A plan splits the view into what is to be summarised and what stays.
type plan struct {
	older   []provider.Message
	earlier string   // the summary that the view has now, without its quotes
	quoted  string   // those quotes
	said    []string // quotes of all the user's messages that the view will no longer hold
	keep    int      // messages
	freed   int      // tokens, not counting the earlier summary
	// These are in tokens.
	free      int // what is left for the summary and the quotes together
	room      int // what the new summary may take
	wordsRoom int // what the quotes may take, if there is a summary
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
		if m := view[i]; m.Origin == summaryOrigin || i >= request && isUsers(m) {
			return 0
		}
		return view[i].EstimateTokens()
	}
	var p plan
	movable := 0
	for i, message := range view {
		movable += weight(i)
		if message.Origin == summaryOrigin {
			p.earlier, p.quoted, _ = strings.Cut(message.Text(), wordsLead)
		}
	}
	fixed := believedTokens(s) - movable - tokensIn(p.earlier) - tokensIn(p.quoted)
	// The user's earlier words come before the agent's recent steps.
	p.wordsRoom = min(max(limit/2-fixed, limit/8), (limit-fixed)/2)
	quotesBefore := func(i int) []string { return quotes(s.Messages(), countUsers(view[i:])) }
	floor := fixed + tokensIn(wordsSection(fitting(quotesBefore(max(0, request)), p.wordsRoom)))

	keep := c.stepsToKeep(view)
	cut, kept, steps, size := len(view), 0, 0, 0
	for i := range slices.Backward(view) {
		if view[i].Origin == summaryOrigin {
			break
		}
		size += weight(i)
		if view[i].Role != provider.Assistant && (steps > 0 || view[i].Role == provider.Tool) {
			continue // a step runs from one reply to the next
		}
		if steps > 0 && (steps >= keep || floor+size > limit/2) || floor+size > limit-limit/16 {
			break
		}
		if view[i].Role == provider.Assistant {
			steps++
		}
		cut, kept = i, size
	}
	p.older, p.keep, p.said = view[:cut], len(view)-cut, quotesBefore(max(0, min(cut, request)))
	p.freed = max(0, movable-kept+tokensIn(p.quoted)-tokensIn(wordsSection(fitting(p.said, p.wordsRoom))))
	p.free = limit - fixed - kept - framing
	p.room = min(limit/4, p.free)
	return p
}

// stepsToKeep counts replies. By default the answers between the recent steps with calls are kept besides those.
func (c *compactor) stepsToKeep(view []provider.Message) int {
	if c.keep != usualKeep {
		return c.keep
	}
	replies, withCalls := 0, 0
	for _, message := range slices.Backward(view) {
		if message.Role != provider.Assistant {
			continue
		}
		replies++
		if len(message.Calls()) > 0 {
			withCalls++
		}
		if withCalls == recentSteps || replies == 2*recentSteps {
			break
		}
	}
	return replies
}

func countUsers(messages []provider.Message) (n int) {
	for _, message := range messages {
		if isUsers(message) {
			n++
		}
	}
	return n
}
