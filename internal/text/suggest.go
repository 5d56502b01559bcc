package text

import (
	"fmt"
	"slices"
	"strings"
)

const longestName = 64

// Suggest names the valid word nearest to a wrong one, and lists them all if even that one is far off.
func Suggest(wrong string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	wrong = strings.ToLower(Head(wrong, longestName))
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(wrong, a) - distance(wrong, b) })
	hint := fmt.Sprintf("Did you mean %q?", nearest)
	if distance(wrong, nearest) > 2 {
		hint += " The choices are " + strings.Join(valid, ", ") + "."
	}
	return hint
}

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
