package lookalike

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Explain looks in content for a text that reads the same as wanted, and names the characters in which the two differ.
// It returns "" if there is none, or if only ASCII differs.
func Explain(content, wanted string) string {
	if !strings.ContainsFunc(content, isOdd) && !strings.ContainsFunc(wanted, isOdd) {
		return ""
	}
	start, end, found := locate(content, wanted)
	if !found {
		return ""
	}
	surplus := map[rune]int{}
	for _, r := range content[start:end] {
		surplus[r]++
	}
	for _, r := range wanted {
		surplus[r]--
	}
	var inFile, inWanted []string
	for _, r := range slices.Sorted(maps.Keys(surplus)) {
		if isOdd(r) && surplus[r] > 0 {
			line := 1 + strings.Count(content[:start+strings.IndexRune(content[start:], r)], "\n")
			inFile = append(inFile, fmt.Sprintf("%s on line %d", describe(r), line))
		} else if isOdd(r) && surplus[r] < 0 {
			inWanted = append(inWanted, describe(r))
		}
	}
	const most = 5
	explanation := ""
	if len(inFile) > 0 {
		explanation = "It looks the same, but the file has " + strings.Join(inFile[:min(most, len(inFile))], ", ") + ". Write that character, or leave it out of the text to match. "
	}
	if len(inWanted) > 0 {
		explanation += "Your text has " + strings.Join(inWanted[:min(most, len(inWanted))], ", ") + ", which the file has not there. "
	}
	return explanation
}

// isOdd reports a character that a model may not see, or may take for another.
func isOdd(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' && r != '\r' }

// locate finds wanted by how it reads. The range takes in the blank and invisible characters beside it, within their lines.
func locate(content, wanted string) (start, end int, found bool) {
	target := strings.Map(shape, wanted)
	at := strings.Index(strings.Map(shape, content), target)
	if target == "" || at < 0 {
		return 0, 0, false
	}
	shaped := 0
	for i, r := range content {
		s := shape(r)
		switch {
		case shaped >= at+len(target) && (s >= 0 || r == '\n'):
			return start, i, true
		case s >= 0:
			shaped += utf8.RuneLen(s)
		}
		if shaped <= at && (s >= 0 || r == '\n') {
			_, size := utf8.DecodeRuneInString(content[i:])
			start = i + size
		}
	}
	return start, len(content), true
}

// These are Cyrillic and Greek letters, and the Latin ones that they look like.
var (
	foreignLetters = []rune("аеорсухіАВЕКМНОРСТХοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ")
	latinLetters   = []rune("aeopcyxiABEKMHOPCTXoABEZHIKMNOPTYX")
)

// shape maps characters that read alike to one, and drops those that are blank or invisible.
func shape(r rune) rune {
	if r <= '~' && r > ' ' {
		return r
	}
	if i := slices.Index(foreignLetters, r); i >= 0 {
		return latinLetters[i]
	}
	if r <= ' ' || unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Mn) {
		return -1
	}
	base, _ := utf8.DecodeRuneInString(norm.NFKD.String(string(r)))
	return plainMark(base)
}

var names = map[rune]string{
	0xa0: "a no-break space", 0x202f: "a narrow no-break space", 0x200b: "a zero-width space", 0x200c: "a zero-width non-joiner",
	0x200d: "a zero-width joiner", 0xad: "a soft hyphen", 0xfeff: "a byte order mark", '\f': "a form feed",
}

func describe(r rune) string {
	kind := "the look-alike " + string(r)
	switch {
	case names[r] != "":
		kind = names[r]
	case unicode.IsSpace(r):
		kind = "an unusual space"
	case unicode.Is(unicode.Mn, r):
		kind = "a combining mark"
	case !unicode.IsPrint(r):
		kind = "an invisible character"
	}
	return fmt.Sprintf("%U (%s)", r, kind)
}
