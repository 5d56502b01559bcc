package guard

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/tool"
)

// Consent is how far an approval reaches.
type Consent int

// The kinds of consent.
const (
	Once   Consent = iota // this call
	Always                // also every later call of the same tool in this session; for a command, that exact command only
)

var consentsKey = tool.Key[[]string]{Name: "guard.consents", Scope: tool.Shared}

// Remember makes an [Approver] of a function that asks a person. When ask answers [Always], the same question is not
// asked again. An error from ask refuses the call. A command that wants more hosts or paths is asked about each time.
//
// Answers are kept in the session, so they hold for its sub-agents and after a resume, and never for another session.
// Within one session, ask is called for one question at a time.
func Remember(ask func(ctx context.Context, action Action, why Verdict) (Consent, error)) Approver {
	turnKey := tool.Key[*sync.Mutex]{Name: "guard.asking", Scope: tool.SharedRun}
	return func(ctx context.Context, action Action, why Verdict) error {
		turn := new(sync.Mutex)
		if err := tool.Update(ctx, turnKey, func(held **sync.Mutex) {
			if *held == nil {
				*held = turn
			}
			turn = *held
		}); err != nil {
			return err
		}
		turn.Lock()
		defer turn.Unlock()

		if c := action.Effect.Command; c != nil && len(c.Hosts)+len(c.Paths) > 0 {
			_, err := ask(ctx, action, why)
			return err
		}
		subject := consentSubject(action)
		given, err := tool.Get(ctx, consentsKey)
		if err != nil || slices.Contains(given, subject) {
			return err
		}
		consent, err := ask(ctx, action, why)
		if err != nil || consent != Always {
			return err
		}
		return tool.Update(ctx, consentsKey, func(given *[]string) { *given = append(*given, subject) })
	}
}

func consentSubject(action Action) string {
	if c := action.Effect.Command; c != nil {
		return fmt.Sprintf("command %q %q %q", c.Line, c.Dir, c.Env)
	}
	return "tool " + action.Call.Name
}
