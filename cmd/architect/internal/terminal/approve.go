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
	return func(ctx context.Context, action guard.Action, why guard.Verdict) error {
		saved, err := u.Config.Consents(ctx)
		if err != nil {
			return err
		}
		return guard.RememberIn(saved, p.ask)(ctx, action, why)
	}, p.failIfMissed
}

func (p *approvals) ask(ctx context.Context, action guard.Action, why guard.Verdict) (guard.Consent, error) {
	if account, err := user.Current(); err == nil {
		guard.DecidedBy(ctx, account.Username)
	}
	p.show(action, why)
	p.Stderr.Ring()
	prompt, keys := "Allow? Or type what to do instead.\n  y  yes", "ynq"
	consents := map[string]guard.Consent{}
	// A wider consent has a digit, as a letter could be the start of a sentence. Its word, and that word's letter, need Enter.
	words := map[guard.Consent]string{guard.Always: "always", guard.AllEdits: "always", guard.TurnEdits: "turn", guard.Prefix: "prefix", guard.Saved: "save"}
	for i, offer := range guard.Offers(ctx, action) {
		digit, word := strconv.Itoa(i+1), words[offer.Consent]
		consents[digit], consents[word], consents[word[:1]] = offer.Consent, offer.Consent, offer.Consent
		covers := offer.Covers
		if offer.Consent != guard.TurnEdits && offer.Consent != guard.Saved {
			covers = strings.TrimSuffix(covers, " always") + " in this session"
		}
		prompt, keys = prompt+fmt.Sprintf("\n  %s  yes, and %s", digit, covers), keys+digit
	}
	for {
		line, err := p.person.put(ctx, &question{prompt: prompt + "\n  n  no\n  q  no, and stop\n", keys: keys})
		// Only the whole reply counts: a sentence that happens to start with "a" or "yes" approves nothing.
		word := strings.ToLower(strings.TrimRight(line, ".!"))
		switch consent, given := consents[word]; {
		case err != nil, word == "q", word == "quit":
			p.Quit()
			return guard.Once, report.ErrQuit
		case given, agrees(word):
			p.display.approved(action)
			return consent, nil
		case word == "n", word == "no":
			return guard.Once, errors.New("the user said no")
		case line != "":
			return guard.Once, errors.New("the user refused, and said: " + line)
		}
	}
}

// agrees reports a reply that says yes, and nothing more than courtesy.
func agrees(reply string) bool {
	const yes, courtesy = " y yes yeah yep yup ok okay sure approve approved allow proceed lgtm ahead sí ", " please pls thanks thank you go do it that fine "
	saidYes := reply == "do it"
	for word := range strings.FieldsFuncSeq(reply, func(r rune) bool { return strings.ContainsRune(" ,.!", r) }) {
		if !strings.Contains(yes+courtesy, " "+word+" ") {
			return false
		}
		saidYes = saidYes || strings.Contains(yes, " "+word+" ")
	}
	return saidYes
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

func (p *approvals) refuseUnattended(_ context.Context, action guard.Action, why guard.Verdict) error {
	if why.Rule != "" && why.Rule != "confirm_mode" { // no mode would have spared this question
		p.Stderr.Line(Yellow, "refused with no terminal to ask on: %s %s (%s)", action.Name(), Clip(action.Call.Subject(), subjectShown), why.Reason)
	}
	if action.Effect.Confirm == "" || p.mode != guard.Yolo && p.mode != guard.Autonomous {
		p.missed.Store(true)
	}
	if command := action.Effect.Command; command != nil && action.Effect.Confirm != "" && why.Rule == "" {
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
