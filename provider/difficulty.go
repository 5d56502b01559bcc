package provider

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	longRequest = 600 // characters
	codeLines   = 3

	// Beginnings of words, in lower case and without accents. A space at the end asks for the whole word.
	hardStems = "refactor|architect|arquitect|redesign|redisen|design|disen|debug|depur|migra|optimi|implement|rewrit|reescrib|" +
		"concurren|deadlock|interbloqueo|race |races |condicion de carrera|leak|fuga|secur|seguridad|vulnerab|audit|" +
		"algorit|performance|rendimiento|root cause|causa raiz|investiga|diagnos|analy|analiz|analisis|" +
		"complex|complej|difficult|dificil|distributed|distribuid|prove |demuestr|codebase|trade off"
)

func signsOfDifficulty(request string) (signs []string) {
	if n := utf8.RuneCountInString(request); n > longRequest {
		// That settles it, and a pasted log is not searched again at every step.
		return []string{fmt.Sprintf("is long (%d characters)", n)}
	}
	if holdsCode(request) {
		signs = append(signs, "holds code")
	}
	if words := hardWords(request); len(words) > 0 {
		signs = append(signs, "has words of difficulty ("+strings.Join(words, ", ")+")")
	}
	return signs
}

func holdsCode(request string) bool {
	lines := 0
	for line := range strings.Lines(request) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && (strings.ContainsAny(trimmed[len(trimmed)-1:], "{};") || line[0] == '\t' || strings.HasPrefix(line, "    ")) {
			lines++
		}
	}
	return lines >= codeLines || strings.Contains(request, "```")
}

func hardWords(request string) (found []string) {
	plain := " " + strings.Map(fold, request) + " "
	for stem := range strings.SplitSeq(hardStems, "|") {
		if _, rest, ok := strings.Cut(plain, " "+stem); ok {
			if !strings.HasSuffix(stem, " ") {
				stem += rest[:strings.IndexByte(rest, ' ')]
			}
			found = append(found, strings.TrimSpace(stem))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// fold drops case and Spanish accents, composed or not, and turns what is not a letter into a space.
func fold(r rune) rune {
	r = unicode.ToLower(r)
	if i := slices.Index([]rune("áéíóúüñ"), r); i >= 0 {
		return rune("aeiouun"[i])
	}
	switch {
	case unicode.Is(unicode.Mn, r):
		return -1
	case unicode.IsLetter(r):
		return r
	}
	return ' '
}
