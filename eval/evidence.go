package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Evidence is what a judge sees.
type Evidence struct {
	// Task is the user's current request, with any steering.
	Task string
	// Earlier holds the session's requests before that one, which a task such as "go on" refers to.
	Earlier []string
	Answer  string
	// Diff holds what the session changed.
	Diff string
	// Calls lists the calls made for the task, in order.
	Calls []Exchange
}

// An Exchange is a call and its result.
type Exchange struct {
	Call   tool.Call
	Result tool.Result
}

func gather(ctx context.Context, s *agent.Session) (e Evidence, err error) {
	history := s.Messages()
	start := max(0, len(history)-1)
	for start > 0 && !history[start].IsRequest() {
		start--
	}
	for _, message := range history[:start] {
		if message.Role == provider.User && message.Origin == "" {
			e.Earlier = append(e.Earlier, message.Text())
		}
	}
	calls := map[string]tool.Call{}
	for _, message := range history[start:] {
		if message.Role == provider.User && message.Origin == "" {
			e.Task = strings.TrimSpace(e.Task + "\n\n" + message.Text())
		}
		for _, part := range message.Parts {
			if part.Call != nil {
				calls[part.Call.ID] = *part.Call
			} else if part.Result != nil {
				e.Calls = append(e.Calls, Exchange{calls[part.Result.CallID], *part.Result})
			}
		}
	}
	e.Answer = s.Answer()
	if ws := workspace.From(ctx); ws != nil {
		e.Diff, err = ws.Diff(ctx)
		if incomplete, ok := errors.AsType[*workspace.IncompleteDiffError](err); ok {
			e.Diff = "(" + incomplete.Error() + ")\n" + e.Diff
		} else if err != nil {
			return e, fmt.Errorf("make the diff for the judge: %w", err)
		}
	}
	return e, nil
}

// These bound, in bytes, what a model is shown: about 20,000 tokens in all.
const (
	proseShown   = 12_000
	earlierShown = 6_000
	diffShown    = 36_000
	callsShown   = 20_000
	outputShown  = 2_000
	callShown    = 300
)

func (e Evidence) brief(hasFiles bool) string {
	var calls strings.Builder
	for _, x := range e.Calls {
		outcome, shown := "ok", callShown
		if x.Result.Failed {
			outcome = "FAILED"
		}
		if x.Call.Name == "run_command" {
			shown = outputShown
		}
		fmt.Fprintf(&calls, "%s %s -> %s\n%s\n\n", x.Call.Name, text.Head(string(x.Call.Args), callShown), outcome, text.Ends(x.Result.Text(), shown))
	}
	earlier := ""
	if len(e.Earlier) > 0 {
		earlier = "<earlier_requests>\n" + text.Ends(strings.Join(e.Earlier, "\n\n"), earlierShown) + "\n</earlier_requests>\n"
	}
	diff := ""
	if hasFiles {
		diff = "<diff>\n" + cmp.Or(text.Ends(e.Diff, diffShown), "(no file was changed)") + "\n</diff>\n"
	}
	return earlier + fmt.Sprintf("<task>\n%s\n</task>\n<answer>\n%s\n</answer>\n%s<calls>\n%s</calls>",
		text.Ends(e.Task, proseShown), text.Ends(e.Answer, proseShown), diff, text.Ends(calls.String(), callsShown))
}
