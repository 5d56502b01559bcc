package claudefile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
)

// Guardrails returns the deny and ask rules. Call [Settings.Locate] first.
func (s *Settings) Guardrails() (guardrails []guard.Guardrail) {
	for _, r := range s.Deny {
		guardrails = append(guardrails, &denial{r, s.Name})
	}
	for _, r := range s.Ask {
		guardrails = append(guardrails, &question{r, s.Name})
	}
	return guardrails
}

type denial struct {
	Rule
	file string
}

// Unwrap has a rule about files hide or protect them, as the guardrail that it is built on does.
func (d *denial) Unwrap() guard.Guardrail {
	if d.sparesBuilds { // Check hides them, call by call
		return nil
	}
	inner, _ := d.files.(guard.Guardrail)
	return inner
}

func (d *denial) Check(ctx context.Context, action guard.Action) guard.Verdict {
	refused := d.touches(ctx, action)
	if inner, ok := d.files.(guard.Guardrail); ok && !refused && !d.spares(action) {
		refused = inner.Check(ctx, action).Decision == guard.Deny // it knows the names that links give a file
	}
	if !refused {
		return guard.Verdict{Decision: guard.Allow}
	}
	return guard.Verdict{Rule: d.file, Reason: fmt.Sprintf("it denies %s. Go on without that, or tell the user", d.Source)}
}

type question struct {
	Rule
	file string
}

func (q *question) Check(ctx context.Context, action guard.Action) guard.Verdict {
	if q.touches(ctx, action) {
		return guard.Verdict{Decision: guard.Ask, Rule: q.file, Reason: q.file + " asks about " + q.Source}
	}
	if hider, ok := q.files.(guard.Guardrail); ok && q.about == reads && !q.spares(action) {
		guard.Announce(ctx, hider) // or a search would show what nobody was asked about
	}
	return guard.Verdict{Decision: guard.Allow}
}

var (
	// joiner parts the commands of a list or a pipe. Inside quotes it leaves halves that are not plain.
	joiner = regexp.MustCompile(`&&|\|\||[|;]`)
	// plain is one program with literal arguments: no redirect, variable or substitution.
	plain = regexp.MustCompile(`^[\w./-]+(?: (?:[\w@%+=:,./ -]|'[^']*'|"[^"$\x60\\!]*")*)?$`)
)

// Allows reports whether the rules cover all that an action does. More access for a command is never covered.
func Allows(ctx context.Context, rules []Rule, action guard.Action) bool {
	covered := func(test func(Rule) bool) bool { return slices.ContainsFunc(rules, test) }
	effect := action.Effect
	c := effect.Command
	switch {
	case action.Observed, c != nil && len(c.Hosts)+len(c.Paths) > 0, c != nil && action.Call.Name != "run_command":
		return false
	case covered(func(r Rule) bool { return (r.about == wholeTool || r.about == hosts) && r.touches(ctx, action) }):
		return true
	case c != nil:
		for _, part := range joiner.Split(c.Line, -1) {
			part = strings.TrimSuffix(strings.TrimSpace(part), " 2>&1")
			if !plain.MatchString(part) || !covered(func(r Rule) bool { return r.about == commands && r.pattern.MatchString(part) }) {
				return false
			}
		}
		return len(c.Env) == 0
	}
	for _, change := range effect.Changes {
		if !covered(func(r Rule) bool { return r.about == writes && r.files.Protected(ctx)(change.Path) }) {
			return false
		}
	}
	return len(effect.Changes) > 0 && !effect.Opaque && effect.URL == ""
}
