package wire

import (
	"errors"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Decoder assembles one reply in one API's format.
type Decoder interface {
	// Decode takes an event, or the whole body of a reply that is not streamed. It must not keep data.
	Decode(data []byte) error
	// Reply returns what has arrived so far.
	Reply() Reply
}

// A Reply is what a server sent, whether or not that is an answer.
type Reply struct {
	Parts  []tool.Part
	Usage  provider.Usage
	Ending Ending
	// Reason is the server's word for the ending.
	Reason string
	// ID is the server's id for the reply.
	ID string
}

// Ending is how a reply ended.
type Ending int

// The endings.
const (
	Cut      Ending = iota // the server never said that it was done
	Complete               // the model stopped by itself
	Limit                  // it ran out of tokens
	Failed                 // the server gave up, and may not next time
	Refused                // any other reason
)

// Conclude turns a reply, and the error that ended it if there was one, into a response or an error.
func (c *Client) Conclude(request *provider.Request, reply Reply, err error) (*provider.Response, error) {
	promisedCalls := slices.Contains([]string{"tool_calls", "tool_use", "function_call"}, strings.ToLower(reply.Reason))
	if reply.Ending == Complete && promisedCalls && len(provider.Message{Parts: reply.Parts}.Calls()) == 0 {
		reply.Ending, reply.Reason = Failed, reply.Reason+" but held none" // its text only leads up to calls that were lost
	}
	if reply.Ending == Complete && ignoredChoice(request, reply.Parts) {
		reply.Ending, reply.Reason = Refused, "no call of the tool that was required"
	}
	if err == nil {
		switch reply.Ending {
		case Complete, Limit:
			return respond(c.Model, reply), nil
		case Cut:
			err = c.Fail(provider.ErrUnavailable, "the reply ended before it was complete")
		case Failed:
			err = c.Fail(provider.ErrUnavailable, "the reply ended with "+reply.Reason)
		case Refused:
			err = c.Fail(provider.ErrRefused, "the reply ended with "+reply.Reason)
		}
	}
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		failure.Usage = plausible(reply.Usage)
		// Usage comes last in most streams, but what was generated before a cut is billed all the same.
		if failure.Usage == (provider.Usage{}) && len(reply.Parts) > 0 {
			output := provider.Message{Parts: reply.Parts}.EstimateTokens()
			failure.Usage = provider.Usage{Input: request.EstimateTokens(), Output: output, Estimated: true}
		}
	}
	return nil, err
}

func respond(model provider.Model, reply Reply) *provider.Response {
	message := provider.Message{Role: provider.Assistant, Partial: reply.Ending == Limit}
	if slices.ContainsFunc(reply.Parts, substantial) {
		message.Parts = slices.DeleteFunc(reply.Parts, func(part tool.Part) bool { return part == tool.Part{} })
	}
	return &provider.Response{Message: message, Usage: plausible(reply.Usage), Model: model, ID: reply.ID}
}

func substantial(part tool.Part) bool {
	return part.Reasoning == nil && (part.Call != nil || part.IsMedia() || part.Result != nil || strings.TrimSpace(part.Text) != "")
}

// MostTokens bounds a count of tokens, far above any call and far below what would overflow its price.
const MostTokens = 1e9

// plausible keeps a server's negative or overflowing figures from refunding a budget.
func plausible(u provider.Usage) provider.Usage {
	for _, count := range []*int{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Reasoning} {
		*count = min(max(*count, 0), MostTokens)
	}
	if u.Input < u.CacheRead+u.CacheWrite { // a proxy that counts cached tokens beside the input
		u.Input += u.CacheRead + u.CacheWrite
	}
	u.LongCacheWrite = min(max(u.LongCacheWrite, 0), u.CacheWrite)
	if u.Cost < 0 {
		u.Cost, u.Billed = 0, false
	}
	return u
}

// Emit reports a piece of text or reasoning, unless it is empty.
func Emit(request *provider.Request, kind provider.ProgressKind, text string) {
	if text != "" {
		request.Report(provider.Progress{Kind: kind, Text: text})
	}
}

// EmitArguments reports a piece of a call's arguments, unless it is empty.
func EmitArguments(request *provider.Request, id, name, piece string) {
	if piece != "" {
		request.Report(provider.Progress{Kind: provider.ArgumentsDelta, CallID: id, CallName: name, Text: piece})
	}
}
