package terminal

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Approvals asks the person about calls, or refuses them at once if there is nobody.
type approvals struct {
	*UI
	person *Editor // nil if there is no terminal
	mode   guard.Mode

	missed atomic.Bool // a confirm mode needed an answer that nobody could give
}

// Approvals returns the approver that asks person, who may be nil, and the middleware that fails a run which missed an approval.
func (u *UI) Approvals(person *Editor, mode guard.Mode) (guard.Approver, agent.Middleware) {
	p := &approvals{UI: u, person: person, mode: mode}
	if person == nil {
		return p.refuseUnattended, p.failIfMissed
	}
	return guard.Remember(p.ask), p.failIfMissed
}

func (p *approvals) ask(ctx context.Context, action guard.Action, why guard.Verdict) (guard.Consent, error) {
	if account, err := user.Current(); err == nil {
		guard.DecidedBy(ctx, account.Username)
	}
	p.show(action, why)
	prompt, consents := "Allow? Any other reply is a refusal.\n  y  yes\n  n  no", map[string]guard.Consent{"y": guard.Once, "yes": guard.Once}
	for _, offer := range guard.Offers(ctx, action) {
		word := "always"
		switch offer.Consent {
		case guard.TurnEdits:
			word = "turn"
		case guard.Prefix:
			word = "prefix"
		default:
		}
		consents[word], consents[word[:1]] = offer.Consent, offer.Consent
		prompt += fmt.Sprintf("\n  %s  yes, and %s", word[:1], offer.Covers)
	}
	for {
		line, err := p.person.ask(ctx, prompt+"\n  q  no, and stop\n")
		// Only the whole reply counts: a sentence that happens to start with "a" or "yes" approves nothing.
		word := strings.ToLower(strings.TrimRight(line, ".!"))
		switch consent, given := consents[word]; {
		case err != nil, word == "q", word == "quit":
			p.Quit()
			return guard.Once, report.ErrQuit
		case given:
			p.display.approved(action)
			return consent, nil
		case word == "n", word == "no":
			return guard.Once, errors.New("the user said no")
		case line != "":
			return guard.Once, errors.New("the user refused, and said: " + line)
		}
	}
}

// failIfMissed denies success to a run that missed an approval. It is middleware, so that logs and hooks agree with the exit code.
func (p *approvals) failIfMissed(next agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		p.missed.Store(false)
		err := next.Run(ctx, s)
		if err == nil && p.missed.Load() {
			return report.ErrNoApprover
		}
		return err
	})
}

func (p *approvals) refuseUnattended(_ context.Context, action guard.Action, _ guard.Verdict) error {
	if action.Effect.Confirm == "" || p.mode != guard.Yolo && p.mode != guard.Autonomous {
		p.missed.Store(true)
	}
	if command := action.Effect.Command; command != nil && action.Effect.Confirm != "" {
		hint, advice := "", "Do what you can without it, and say what is left"
		if strings.HasPrefix(action.Effect.Confirm, "dangerous command") {
			hint, advice = "; --mode autonomous runs such commands", "Use a plainer command or a file tool, or say what is left"
		}
		p.Stderr.Line(Yellow, "refused with no terminal to ask on: %s (%s%s)", Clip(command.Line, subjectShown), action.Effect.Confirm, hint)
		return fmt.Errorf("%s. That needs the user's approval, and nobody is there to give it. %s", action.Effect.Confirm, advice)
	}
	return errors.New("it needs the user's approval, and nobody is there to give it. Do what you can without it, and say what is left")
}

func (p *approvals) show(action guard.Action, why guard.Verdict) {
	p.Stderr.Line(Bold, "%s needs approval (%s)", action.Name(), why.Reason)
	switch effect := action.Effect; {
	case effect.Command != nil:
		p.showCommand(effect.Command)
	case len(effect.Changes) > 0:
		p.Stderr.Diff(workspace.FormatChanges(effect.Changes))
	default:
		p.Stderr.exact(Plain, visible(string(action.Call.Args)))
	}
}

func (p *approvals) showCommand(c *tool.Command) {
	if c.Dir != "" && c.Dir != "." {
		p.Stderr.Line(Dim, "in %s", visible(c.Dir))
	}
	for _, pair := range c.Env {
		p.Stderr.Line(Dim, "with %s", visible(pair))
	}
	p.Stderr.exact(Yellow, "$ "+visible(c.Line))
}

// visible spells out what a terminal would hide, as a person must see all that they approve.
func visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if text.Unprintable(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
