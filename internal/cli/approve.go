package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// approvals asks the person about calls, or refuses them at once if there is nobody.
type approvals struct {
	*app
	person console // nil if there is no terminal
	mode   guard.Mode

	mu     sync.Mutex
	always map[string]bool
	missed bool // a confirm mode needed an answer that nobody could give
}

func (p *approvals) approve(ctx context.Context, action guard.Action, why guard.Verdict) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.person == nil {
		return p.refuseUnattended(action)
	}
	scope, label := alwaysScope(action)
	if p.always[scope] {
		return nil
	}
	p.show(action, why)
	for {
		line, err := p.person.ask(ctx, fmt.Sprintf("Allow? [y]es, [n]o and why, [a]lways %s, [q]uit: ", label))
		word, reason, _ := strings.Cut(line, " ")
		if err != nil {
			word, reason = "q", ""
		}
		if word = strings.ToLower(strings.TrimRight(word, ",.:")); reason != "" && word != "n" && word != "no" {
			continue // a sentence that happens to start with "a" or "yes" approves nothing
		}
		switch word {
		case "a", "always":
			if p.always == nil {
				p.always = map[string]bool{}
			}
			p.always[scope] = true
			return nil
		case "y", "yes":
			return nil
		case "n", "no":
			return errors.New(strings.TrimSpace("The user said no. " + reason))
		case "q", "quit":
			p.quit()
			return errQuit
		}
	}
}

// failIfMissed denies success to a run that missed an approval. It is middleware, so that logs and hooks agree with the exit code.
func (p *approvals) failIfMissed(next agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		p.missed = false
		err := next.Run(ctx, s)
		if err == nil && p.missed {
			return errNoApprover
		}
		return err
	})
}

func (p *approvals) refuseUnattended(action guard.Action) error {
	if action.Effect.Confirm == "" || p.mode != guard.Yolo {
		p.missed = true
	}
	if command := action.Effect.Command; command != nil && action.Effect.Confirm != "" {
		p.stderr.line(yellow, "refused with no terminal to ask on: %s (%s; --allow-dangerous with --mode yolo would run it)",
			clip(command.Line, subjectShown), action.Effect.Confirm)
		return fmt.Errorf("%s. That needs the user's approval, and nobody is there to give it. Use a plainer command or a file tool, or say what is left", action.Effect.Confirm)
	}
	return errors.New("it needs the user's approval, and nobody is there to give it. Do what you can without it, and say what is left")
}

// alwaysScope keeps "always" narrow: for a command it covers that command only.
func alwaysScope(action guard.Action) (scope, label string) {
	if c := action.Effect.Command; c != nil {
		return fmt.Sprintf("%q %q %q", c.Line, c.Dir, c.Env), "this command"
	}
	return action.Call.Name, "this tool"
}

func (p *approvals) show(action guard.Action, why guard.Verdict) {
	p.stderr.line(bold, "%s needs approval (%s)", action.Call.Name, why.Reason)
	switch effect := action.Effect; {
	case effect.Command != nil:
		p.showCommand(effect.Command)
	case len(effect.Changes) > 0:
		p.stderr.diff(workspace.FormatChanges(effect.Changes))
	default:
		p.stderr.line(plain, "%s", visible(string(action.Call.Args)))
	}
}

func (p *approvals) showCommand(c *tool.Command) {
	if c.Dir != "" && c.Dir != "." {
		p.stderr.line(dim, "in %s", visible(c.Dir))
	}
	for _, pair := range c.Env {
		p.stderr.line(dim, "with %s", visible(pair))
	}
	p.stderr.line(yellow, "$ %s", visible(c.Line))
}

// diff prints a unified diff in colour.
func (s *stream) diff(patch string) {
	for line := range strings.Lines(patch) {
		look := plain
		switch {
		case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			look = bold
		case line[0] == '+':
			look = green
		case line[0] == '-':
			look = red
		case line[0] == '@':
			look = cyan
		}
		s.line(look, "%s", visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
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
