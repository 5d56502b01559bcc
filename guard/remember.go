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

// The kinds of consent. [Offers] says which of them suit an action.
const (
	Once      Consent = iota // this call
	Always                   // also every later call of the same tool in this session; for a command, that exact command only
	TurnEdits                // also every call that creates or changes files, until the user's next request
	AllEdits                 // the same, for the rest of this session
	Prefix                   // also every plain command of the same class that starts with the same words, such as "go test"
	Saved                    // as the widest of the other offers, and in later sessions too. See [RememberIn]
)

var (
	consentsKey     = tool.Key[[]string]{Name: "guard.consents", Scope: tool.Shared}
	turnConsentsKey = tool.Key[[]string]{Name: "guard.turn_consents", Scope: tool.PerRequest}
)

// Remember makes an [Approver] of a function that asks a person. What an answer's [Consent] covers is not asked about
// again. An error from ask refuses the call. A command that wants more hosts or paths is asked about each time.
// A consent for edits or a prefix covers only the questions of the guardrail that asked for it.
//
// Answers are kept in the session, so they hold for its sub-agents and after a resume, and never for another session.
// [TurnEdits] holds only for the agent that asked. Within one session, ask is called for one question at a time.
func Remember(ask func(ctx context.Context, action Action, why Verdict) (Consent, error)) Approver {
	return RememberIn(nil, ask)
}

// A ConsentStore keeps the consents that outlast a session. Keep it where the agent cannot write.
type ConsentStore interface {
	// Has reports whether a consent with this key was added.
	Has(ctx context.Context, key string) (bool, error)
	// Add keeps a consent. Covers describes it to a person.
	Add(ctx context.Context, key, covers string) error
}

type savingKey struct{}

// RememberIn is [Remember] with a place for lasting consents. In the context that ask gets, [Offers] then includes [Saved].
// Such a consent covers only the questions of the guardrail that asked for it.
func RememberIn(saved ConsentStore, ask func(ctx context.Context, action Action, why Verdict) (Consent, error)) Approver {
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

		ctx = context.WithValue(ctx, savingKey{}, saved != nil)
		offers := Offers(ctx, action)
		if len(offers) == 0 {
			_, err := ask(ctx, action, why)
			return err
		}
		offers = append(offers, Offer{Consent: Always, subject: consentSubject(action)})
		for _, offer := range offers {
			if given, err := offer.isGiven(ctx, saved, why); err != nil || given {
				return err
			}
		}
		consent, err := ask(ctx, action, why)
		chosen := slices.IndexFunc(offers, func(offer Offer) bool { return offer.Consent == consent })
		if err != nil || chosen < 0 {
			return err
		}
		key, subject := offers[chosen].record(why)
		if consent == Saved {
			return saved.Add(ctx, subject, offers[chosen].saved)
		}
		return tool.Update(ctx, key, func(given *[]string) { *given = append(*given, subject) })
	}
}

func (o Offer) isGiven(ctx context.Context, saved ConsentStore, why Verdict) (bool, error) {
	key, subject := o.record(why)
	if o.Consent == Saved {
		return saved.Has(ctx, subject)
	}
	given, err := tool.Get(ctx, key)
	return slices.Contains(given, subject), err
}

// record returns where an offer is kept once it is taken, and as what.
func (o Offer) record(why Verdict) (key tool.Key[[]string], subject string) {
	if o.Consent == Always {
		return consentsKey, o.subject
	}
	subject = o.subject + " for " + why.Rule
	if o.Consent == TurnEdits {
		return turnConsentsKey, subject
	}
	return consentsKey, subject
}

func consentSubject(action Action) string {
	if c := action.Effect.Command; c != nil {
		return fmt.Sprintf("command %q %q %q", c.Line, c.Dir, c.Env)
	}
	return "tool " + action.Name()
}
