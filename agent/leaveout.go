package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/stub"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// leftOut says how far old bulk is left out of the view: in the messages before the index Before.
// Earlier is where that border was until the latest batch.
type leftOut struct {
	Before  int `json:"before"`
	Earlier int `json:"earlier,omitempty"`
}

// Bulk is what [Session.LeaveOut] would take out of the view. Its tokens are reckoned from sizes.
type Bulk struct {
	// Tokens is by how much each later request would shrink.
	Tokens int
	// Resent adds up those tokens over the requests that have carried them since they became old.
	Resent int
	// Rewritten is what the next request would hold from the first change on. No cache has that part.
	// It is 0 if the cache is known to have expired, as the change is then free.
	Rewritten int
}

// Bulk measures what [Session.LeaveOut] would do.
func (s *Session) Bulk(keep int) (bulk Bulk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	border := s.recentFrom(keep)
	age, after := 0, 0
	for i := len(s.messages) - 1; i >= s.wholeFrom(); i-- {
		message := s.messages[i]
		after += message.EstimateTokens()
		if i >= border {
			continue
		}
		if saved := s.savingAt(i); saved > 0 {
			after -= saved
			bulk.Tokens += saved
			bulk.Resent += saved * age
			bulk.Rewritten = after
		}
		if message.Role == provider.Assistant {
			age++
		}
	}
	if c := s.head.Cached; c.Life > 0 && time.Since(c.Time) > c.Life {
		bulk.Rewritten = 0
	}
	return bulk
}

// LeaveOut puts stubs in the view in place of old bulk: long results, images, and the long arguments of calls.
// The user's words, the model's own text and the last keep steps that made calls stay whole, and so does the history.
// From then on the model has the tool recall, which gives back what a stub stands for.
func (s *Session) LeaveOut(keep int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if border := s.recentFrom(keep); border > s.wholeFrom() {
		s.head.LeftOut = leftOut{Before: border, Earlier: s.head.LeftOut.Before}
		s.shrinkView()
	}
}

// recentFrom returns the index of the reply that begins the last so many steps with calls, or 0 if there are fewer.
// The last step always counts as recent, as the model has not seen its results yet.
func (s *Session) recentFrom(steps int) int {
	for i, message := range slices.Backward(s.messages) {
		if message.Role == provider.Assistant && hasCalls(message) {
			steps--
			if steps <= 0 {
				return i
			}
		}
	}
	return 0
}

// wholeFrom returns the index of the first message from which the view holds all as it is.
func (s *Session) wholeFrom() int {
	if s.head.Cut == nil {
		return s.head.LeftOut.Before
	}
	return max(s.head.LeftOut.Before, s.head.Cut.From)
}

// savingAt returns how many tokens a message's stubs save. It is asked at each step, so the answers are kept.
func (s *Session) savingAt(i int) int {
	saved, known := s.savings[i]
	if !known {
		saved = s.messages[i].EstimateTokens() - s.stubbed(i, len(s.messages)).EstimateTokens()
		if s.savings == nil {
			s.savings = map[int]int{}
		}
		if s.messages[i].Role != provider.User { // whether that keeps its images depends on what follows
			s.savings[i] = saved
		}
	}
	return saved
}

// stubbed returns a message without its bulk. The user's images stay unless a new request came before the index end.
func (s *Session) stubbed(i, end int) provider.Message {
	message := s.messages[i]
	if message.Role == provider.User {
		hasMedia := slices.ContainsFunc(message.Parts, tool.Part.IsMedia)
		if !hasMedia || !slices.ContainsFunc(s.messages[i+1:end], provider.Message.IsRequest) {
			return message
		}
	}
	message.Parts = stub.Parts(message.Parts, i)
	return message
}

type recallInput struct {
	ID int `json:"id"`
}

// recallTool gives back what a stub stands for. A step offers it once its session has left something out.
var recallTool = tool.Func(stub.Tool, "Show again what a [left out: ...] note stands for, as it was then. For how it is now, make that call again.",
	func(ctx context.Context, in recallInput) (tool.Result, error) {
		var parts []tool.Part
		if s := Current(ctx); s != nil && in.ID >= 0 && in.ID < len(s.Messages()) {
			parts = stub.Recall(s.Messages()[in.ID].Parts)
		}
		if len(parts) == 0 {
			return tool.Result{}, fmt.Errorf("no note has the id %d", in.ID)
		}
		return tool.Result{Parts: parts}, nil
	}, tool.ReadOnly(), func(spec *tool.Spec) { spec.Paged = true })

// hasStubs reports whether the session has ever left out bulk. S may be nil.
func (s *Session) hasStubs() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.LeftOut.Before > 0
}

// withRecall returns the tools and recall, unless one of them has its name.
func (b *toolbox) withRecall() *toolbox {
	if b.find(stub.Tool) >= 0 {
		return b
	}
	return &toolbox{tools: append(slices.Clip(b.tools), recallTool), specs: slices.Clip(append(slices.Clip(b.specs), recallTool.Spec()))}
}

// refuseStub keeps a model from copying a stub into a file or a command, as if it were the text that it stands for.
func (a *attempt) refuseStub() error {
	if a.spec.ReadOnly || !a.session().hasStubs() {
		return nil
	}
	if found := stub.Find(a.call.Args); found != "" {
		return fmt.Errorf("nothing was run: %s is a note that stands for older text, and not that text. Write the real text in full", found)
	}
	return nil
}

// notePlace tells the tools where in the history their results will be, and what the view no longer holds whole.
func (r *run) notePlace() {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Place.Store(int64(len(s.messages)))
	r.WholeFrom.Store(int64(s.wholeFrom()))
}
