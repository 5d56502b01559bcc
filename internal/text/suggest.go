package text

import (
	"fmt"
	"slices"
	"strings"
)

const longestName = 64

// Suggest names the valid word that a wrong one may be a slip for. If none is that near, it lists them all.
func Suggest(wrong string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	wrong = strings.ToLower(Head(wrong, longestName))
	from := func(word string) int { return distance(wrong, strings.ToLower(word)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return from(a) - from(b) })
	// In a short word, two other letters make another word, unless they have only changed places.
	letters := len(strings.TrimLeft(wrong, "/-"))
	if from(nearest) <= 1 || from(nearest) == 2 && (letters > 6 || sorted(wrong) == sorted(strings.ToLower(nearest))) {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	longer := slices.DeleteFunc(slices.Clone(valid), func(word string) bool { return !strings.HasPrefix(word, wrong) })
	if len(longer) == 1 && letters > 2 {
		return fmt.Sprintf("Did you mean %q?", longer[0])
	}
	return "The choices are " + strings.Join(valid, ", ") + "."
}

func sorted(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
