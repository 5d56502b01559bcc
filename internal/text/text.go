// Package text holds the handling of text that several packages share.
package text

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most limit bytes from the start of s, without splitting a character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// Ends keeps about limit bytes of s, half from each end, and says how much it left out.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := Head(s, limit/2), s[len(Head(s, len(s)-limit/2)):]
	return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, len(s)-len(head)-len(tail), tail)
}

// Printable removes what a terminal would obey rather than show: control characters other than line feed and tab,
// and the marks that reorder text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if Unprintable(r) {
			return -1
		}
		return r
	}, s)
}

// Unprintable reports whether [Printable] removes r.
func Unprintable(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Unfence returns what the last Markdown code fence of s holds, or all of s if it is JSON or has no fence.
func Unfence(s string) string {
	s = strings.TrimSpace(s)
	end := strings.LastIndex(s, "```")
	if end < 0 || json.Valid([]byte(s)) {
		return s
	}
	start := strings.LastIndex("\n"+s[:end], "\n```")
	if start < 0 {
		if start = strings.Index(s[:end], "```"); start < 0 {
			return s
		}
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(s[start+3:end], "json"), "JSON"))
}

// Line returns s as one printable line.
func Line(s string) string { return Printable(strings.Join(strings.Fields(s), " ")) }
