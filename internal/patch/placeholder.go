package patch

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/diff"
)

// Placeholder returns the line, such as "// ... rest unchanged", that a change puts in the place of code, or "".
// Added is the text that the model wrote.
func Placeholder(before, after, added string) string {
	const fewestLost = 3 // lines. Fewer may be a comment that was reworded
	if !slices.ContainsFunc(diff.Split(added), standsForCode) {
		return ""
	}
	gained, lost := diff.Lines([]byte(before), []byte(after))
	lost = slices.DeleteFunc(lost, func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lost) < fewestLost {
		return ""
	}
	for _, line := range gained {
		if line = strings.TrimSpace(line); standsForCode(line) && !strings.Contains(before, line) {
			return line
		}
	}
	return ""
}

// The patterns are for a comment's words, in lower case.
const (
	placeholderStart = `((keep|keeping|leave|the|all|your|el|los|las) )*(rest|remainder|remaining|existing|previous|original|other|everything else|same|unchanged|resto|demás)`
	placeholderThing = `(file|code|class|module|component|implementation|functions?|methods?|tests?|imports|content|logic|lines|config|archivo|código)`
	placeholderEnd   = `(unchanged|untouched|the same|as before|as is|as above|omitted|for brevity|sin cambios|igual)`
)

var placeholderForms = sync.OnceValues(func() (plain, withDots *regexp.Regexp) {
	plain = regexp.MustCompile(`^(` +
		placeholderStart + `( (of|the|del|this))* ` + placeholderThing + `( (goes|go))?( here)?` + `|` +
		placeholderStart + `( (of|the|del|this))*( ` + placeholderThing + `( \S+){0,3})?( (is|are|remains?|stays?))? ` + placeholderEnd + `|` +
		`(` + placeholderThing + ` )?(unchanged|omitted|same as before|truncated)( for brevity)?` + `|` +
		`no changes (below|above|here))$`)
	withDots = regexp.MustCompile(`^` + placeholderStart + `\b|\b` + placeholderEnd + `$|^and so on$|^\d+ (more )?` + placeholderThing + `$`)
	return plain, withDots
})

// standsForCode reports whether a line says only that something is left out there.
func standsForCode(line string) bool {
	const longest, marks = 120, "/#*-;%<!>{}[]()'\".… \t"
	line = strings.TrimSpace(line)
	first, _ := utf8.DecodeRuneInString(line)
	isComment := strings.ContainsRune("/#;%<{[(.…", first) || strings.HasPrefix(line, "--") || strings.HasPrefix(line, `"""`)
	if len(line) > longest || !isComment {
		return false
	}
	words := strings.ToLower(strings.Join(strings.Fields(strings.Trim(line, marks)), " "))
	plain, withDots := placeholderForms()
	hasDots := strings.Contains(line, "... ") || strings.Contains(line, " ...") || strings.HasSuffix(line, "...") || strings.Contains(line, "…")
	return plain.MatchString(words) || hasDots && withDots.MatchString(words)
}
