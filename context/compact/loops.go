package compact

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	loopWindow = 20 // calls
	warnAt     = 3
	stopAt     = 5
)

type recentCalls struct {
	Calls []seenCall `json:"calls"`
	Edits int        `json:"edits"` // the tally of files and lines at the last look
}

type seenCall struct {
	Sum    uint64 `json:"sum"`
	Edited bool   `json:"edited,omitempty"`
}

var recentKey = tool.Key[recentCalls]{Name: "compact.recent", Scope: tool.PerRequest}

// DetectLoops goes inside the loop. It warns a model that has made the same call with the same result three times in its
// last twenty calls, and at five stops the run with [agent.ErrLoop].
//
// A new edit starts the count afresh for the calls around it, so running the same build after each edit is no loop.
func DetectLoops() agent.Middleware {
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			before := len(s.Messages())
			if err := next.Run(ctx, s); err != nil {
				return err
			}
			name, count, err := countRepeats(ctx, s.Messages()[before:])
			switch {
			case count >= stopAt:
				return fmt.Errorf("%w: %s was called %d times with the same result", agent.ErrLoop, name, count)
			case count == warnAt:
				s.Note("loop", fmt.Sprintf("You have made the same %s call %d times with the same result. "+
					"Repeating it will stop the run: try something different, or say what is in your way.", name, count))
			}
			return err
		})
	}
}

// countRepeats adds a step's calls to the window, and returns the one that is there most often.
func countRepeats(ctx context.Context, step []provider.Message) (name string, most int, err error) {
	tally, err := guard.Done(ctx)
	if err != nil {
		return "", 0, err
	}
	err = tool.Update(ctx, recentKey, func(recent *recentCalls) {
		edited := tally.Files+tally.Lines != recent.Edits
		recent.Edits = tally.Files + tally.Lines
		added := 0
		eachCall(step, func(call *tool.Call, result *tool.Result) {
			if result.Poll {
				return
			}
			sum := signature(call, result)
			same := func(c seenCall) bool { return c.Sum == sum }
			if slices.ContainsFunc(recent.Calls[max(0, len(recent.Calls)-added):], same) {
				return // the model cannot learn from a result within one step
			}
			if edited && !slices.ContainsFunc(recent.Calls, same) {
				recent.Calls = slices.DeleteFunc(recent.Calls, func(c seenCall) bool { return !c.Edited })
			}
			if len(recent.Calls) == loopWindow {
				recent.Calls = slices.Delete(recent.Calls, 0, 1)
			}
			recent.Calls = append(recent.Calls, seenCall{sum, edited})
			added++
			count := 0
			for _, c := range recent.Calls {
				if same(c) {
					count++
				}
			}
			if count > most {
				name, most = call.Name, count
			}
		})
	})
	return name, most, err
}

// eachCall pairs calls with their results, which follow them in order.
func eachCall(messages []provider.Message, visit func(*tool.Call, *tool.Result)) {
	for i, message := range messages {
		next := i + 1
		for _, part := range message.Parts {
			if part.Call != nil && next < len(messages) && messages[next].Role == provider.Tool {
				visit(part.Call, messages[next].Parts[0].Result)
				next++
			}
		}
	}
}

func signature(call *tool.Call, result *tool.Result) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(call.Name))
	for _, part := range result.Parts {
		hash.Write([]byte(part.Text))
		if part.Image != nil {
			hash.Write(part.Image.Data)
		}
	}
	return hash.Sum64() + argumentsSum(call.Args)
}

// argumentsSum hashes a JSON object, whatever its spacing and the order of its members.
func argumentsSum(args []byte) (sum uint64) {
	const prime = 1099511628211 // FNV's
	member, depth, quoted, escaped := uint64(1), 0, false, false
	for _, c := range args {
		switch {
		case quoted:
			quoted, escaped = escaped || c != '"', !escaped && c == '\\'
		case c <= ' ':
			continue
		case depth == 1 && (c == ',' || c == '}'):
			sum, member = sum+(member^member>>29)*prime, 1
			continue
		case c == '{' || c == '[':
			if depth++; depth == 1 {
				continue
			}
		case c == '}' || c == ']':
			depth--
		case c == '"':
			quoted = true
		}
		member = (member ^ uint64(c)) * prime
	}
	return sum
}
