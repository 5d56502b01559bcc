package memory

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A longer message is mostly pasted material, such as a log or an issue, and so not the user's own words.
const messageLimit = 2000

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	// A correction opens its sentence: "why does it never finish" is none.
	correction = pattern(`(?i)^(?:¡|please,? |por favor,? |remember[,:] |recuerda[,:] |you (?:should|must) )?(?:` + strings.Join([]string{
		`(?:no|nope)(?:[,:;.!]| [-–—])|no (?:uses|utilices|pongas|hagas)|(?:don't|do not|stop) (?:use|using|put|do|doing|ever)`,                      // direct
		`(?:eso|esto) (?:no es (?:correcto|as[ií])|est[aá] mal|es incorrecto)|(?:that's|(?:that|this) is) (?:wrong|incorrect|not (?:right|correct))`, // denial
		`en realidad|de hecho|actually|in fact`, // clarification
		`deber[ií]a ser|(?:el|la|lo)(?: \pL+)? correct[oa] es|(?:(?:it|that|this) )?should be|the (?:correct|right) \pL+ is`,             // should be
		`no funciona as[ií]|as[ií] no|not like that|(?:it|that) (?:doesn't|does not) work (?:like that|that way)|that(?:'s| is) not how`, // wrong approach
		`siempre|nunca|jam[aá]s|always|never|from now on|a partir de ahora`,                                                              // standing rule
	}, "|") + `)(?:[^\pL\d-]|$)`)
	falseStart = pattern(`(?i)^(?:(?:actually|no)\W+)?(?:never ?mind|thanks|thank you|gracias)|^siempre (?:falla|me |se )|^always (?:fails|returns|crashes|throws|hangs|times out)|^should be (?:easy|simple|quick|trivial)`)
	filler     = pattern(`(?i)^(?:no|nope|actually|in fact|en realidad|de hecho|always|never|siempre|nunca)\PL*$`)
	bullet     = pattern(`^(?:[-*•]|\d+[.)]) `)
	sentence   = pattern(`(?:(?i:\b(?:e\.g|i\.e|vs|p\. ?ej)\.)|.)+?(?:[.!?]+(?:\s|$)|$)`)
	secret     = pattern(`\b(?:sk-|sk_live_|gsk_|xai-|gh[pousr]_|github_pat_|xox[bp]-|tvly-|AKIA|AIza|eyJ)[\w-]{16,}|://[^/\s:@]+:[^/\s@]+@|` +
		`(?i:password|contraseña|secret|token|key)(?: is | es | ?[=:] ?)["']?\S{5,}\d`)

	// scanned counts the session's messages that were looked at, so that a note that was deleted by hand stays deleted.
	scanned = tool.Key[int]{Name: "memory.scanned"}
)

// Handle keeps, with [WithDetection], the corrections and standing rules that the user has said since the last model call,
// in English or Spanish.
// It takes nothing from tools, checks, a sub-agent's task or [tool.Part.Quoted] text.
func (m *Memory) Handle(ctx context.Context, event *hook.Event) error {
	if event.Kind != hook.PreLLMCall || !m.detects || event.Parent != "" {
		return nil
	}
	session := agent.Current(ctx)
	if session == nil || workspace.From(ctx).IsDryRun() {
		return nil
	}
	messages := session.Messages()
	from := len(messages)
	_ = tool.Update(ctx, scanned, func(n *int) { from, *n = min(*n, from), from }) // an error would veto the call
	for _, message := range messages[from:] {
		if message.Role != provider.User || message.Origin != "" {
			continue
		}
		for _, words := range corrections(ownWords(message)) {
			if err := m.add(ctx, "Correction", words); err != nil {
				hook.Warn(ctx, "a correction was not saved: %v", err)
			}
		}
	}
	return nil
}

func ownWords(message provider.Message) string {
	var words strings.Builder
	for _, part := range message.Parts {
		if !part.Quoted {
			words.WriteString(part.Text)
		}
	}
	return words.String()
}

func corrections(message string) (found []string) {
	if len(message) > messageLimit {
		return nil
	}
	for _, line := range passages(message) {
		sentences := sentence().FindAllString(line, -1)
		for i := 0; i < len(sentences); i++ {
			words := strings.TrimSpace(sentences[i])
			plain := strings.ReplaceAll(words, "’", "'")
			opening := correction().FindString(plain)
			if opening == "" || strings.HasSuffix(words, "?") {
				continue
			}
			if len(plain) <= len(opening)+1 && i+1 < len(sentences) { // "That's wrong." says nothing without what follows
				i++
				words += " " + strings.TrimSpace(sentences[i])
			}
			if !filler().MatchString(words) && !falseStart().MatchString(words) {
				found = append(found, words)
			}
		}
	}
	return found
}

// passages returns the lines that are the user's own. One that goes on below, after a comma or as a list after a colon,
// is joined with the rest, as half a rule would mislead.
func passages(message string) (lines []string) {
	fenced, open, listing := false, false, false
	for line := range strings.Lines(message) {
		line = text.Line(line)
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if fenced || strings.HasPrefix(line, "```") || strings.HasPrefix(line, ">") {
			open, listing = false, false
			continue
		}
		if line == "" {
			continue
		}
		bare := bullet().ReplaceAllString(line, "")
		isItem := bare != line
		switch last := len(lines) - 1; {
		case correction().MatchString(bare) || !open && (!listing || !isItem):
			lines, listing = append(lines, bare), false
		case open:
			lines[last], listing = lines[last]+" "+bare, isItem
		default:
			lines[last] += "; " + bare
		}
		open = strings.HasSuffix(line, ",") || strings.HasSuffix(line, ":")
	}
	return lines
}
