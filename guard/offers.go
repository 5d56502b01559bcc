package guard

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// An Offer is a choice to show beside "yes" and "no" when asking for approval, such as "allow all edits".
type Offer struct {
	Consent Consent
	// Covers says what is then allowed, as in "all edits" or "every go test …".
	Covers string

	saved   string // what a list of saved consents calls it
	subject string // the same for all the actions that it covers
}

// Offers returns the choices that suit an action, the narrowest first. Return the chosen one's Consent to [Remember].
// There are none for a command that asks to reach more hosts or paths.
func Offers(ctx context.Context, action Action) []Offer {
	offers := sessionOffers(ctx, action)
	if saving, _ := ctx.Value(savingKey{}).(bool); !saving || len(offers) == 0 {
		return offers
	}
	c := action.Effect.Command
	// Nobody should find, weeks later, that a push or a deletion no longer asks.
	risky := action.Observed || c != nil && scanned(ctx, *c).Irreversible != "" || len(action.Effect.Changes) > 0 && offers[0].Consent == Always
	if risky {
		return offers
	}
	widest := offers[len(offers)-1]
	lasting := Offer{Consent: Saved, Covers: strings.TrimSuffix(widest.Covers, " always") + " in this project, from now on", saved: widest.Covers, subject: widest.subject}
	if widest.Consent == Always && c != nil {
		lasting.saved = text.Ends(text.Line(c.Line), 200)
	} else if widest.Consent == Always {
		lasting.saved = action.Name()
	}
	return append(offers, lasting)
}

func sessionOffers(ctx context.Context, action Action) []Offer {
	effect := action.Effect
	if c := effect.Command; c != nil {
		if len(c.Hosts)+len(c.Paths) > 0 {
			return nil
		}
		offers := []Offer{{Consent: Always, Covers: "this command always", subject: consentSubject(action)}}
		if prefix := commandPrefix(ctx, *c); prefix != "" {
			offers = append(offers, Offer{Consent: Prefix, Covers: "every " + prefix + " …", subject: fmt.Sprintf("prefix %q %q %s", prefix, c.Dir, c.Class)})
		}
		return offers
	}
	deletes := slices.ContainsFunc(effect.Changes, func(change tool.Change) bool { return change.Op == tool.Delete })
	if len(effect.Changes) > 0 && !deletes && !action.Observed && !effect.Opaque && effect.Confirm == "" && effect.URL == "" {
		return []Offer{{Consent: TurnEdits, Covers: "this turn's edits", subject: "edits"}, {Consent: AllEdits, Covers: "all edits", subject: "edits"}}
	}
	return []Offer{{Consent: Always, Covers: "this tool always", subject: consentSubject(action)}}
}

// plainCommand matches one program with literal arguments: no pipe, list, redirect, variable or substitution.
var plainCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\w./-]+(?: (?:[\w@%+=:,./ -]|'[^']*'|"[^"$\x60\\!]*")*)?$`)
})

// Programs that matter for a prefix, with a space around each name.
const (
	withSubcommands = " bun bundle cargo deno docker dotnet git go gradle just make mix mvn npm pip pip3 pnpm poetry swift uv yarn "
	// Each further word is another task, as in "make test deploy".
	withTargets = " gradle just make mvn "
	// What these do depends wholly on their arguments.
	openEnded    = " bash command dash env exec fish nice node nohup npx perl php rm ruby sh stdbuf sudo time timeout xargs zsh "
	dockerGroups = " builder compose container context image network system volume "
)

func isAmong(names, name string) bool { return strings.Contains(names, " "+name+" ") }

// commandPrefix returns the words that say what kind of thing a command does, such as "go test", or "" if no words do.
// That is so for rm, env or sh, also behind another program, as in "uv run sh".
func commandPrefix(ctx context.Context, c tool.Command) string {
	if len(c.Env) > 0 || !plainCommand().MatchString(c.Line) || scanned(ctx, c).Irreversible != "" {
		return ""
	}
	words, length := strings.Fields(c.Line), 1
	program, second := words[0], ""
	if len(words) > 1 {
		second = words[1]
	}
	switch listed := isAmong(withSubcommands, program); {
	case listed && (second == "run" || second == "exec"), strings.HasPrefix(program, "python") && second == "-m",
		program == "docker" && isAmong(dockerGroups, second):
		length = 3
	case listed:
		length = 2
	case c.Class != tool.Safe && c.Class != tool.Dev:
		return ""
	}
	if len(words) < length || strings.HasPrefix(words[length-1], "-") || strings.ContainsAny(strings.Join(words[:length], ""), `'"`) {
		return ""
	}
	last := path.Base(words[length-1])
	if length != 2 && (isAmong(openEnded, last) || isAmong(withSubcommands, last) || strings.HasPrefix(last, "python")) {
		return ""
	}
	isTarget := func(word string) bool { return !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") }
	if isAmong(withTargets, program) && slices.ContainsFunc(words[length:], isTarget) {
		return ""
	}
	return strings.Join(words[:length], " ")
}
