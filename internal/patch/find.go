package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/lookalike"
	"github.com/architect-sdk/architect/internal/text"
)

// occurrences returns each index at which want starts in lines, in linear time (Knuth, Morris and Pratt).
func occurrences(lines, want []string) []int {
	fallback := make([]int, len(want)+1)
	extend := func(matched int, line string) int {
		for matched > 0 && (matched == len(want) || want[matched] != line) {
			matched = fallback[matched]
		}
		if want[matched] == line {
			matched++
		}
		return matched
	}
	for i := 1; i < len(want); i++ {
		fallback[i+1] = extend(fallback[i], want[i])
	}
	var starts []int
	matched := 0
	for i, line := range lines {
		if matched = extend(matched, line); matched == len(want) {
			starts = append(starts, i+1-matched)
		}
	}
	return starts
}

// lineList words line indexes as numbers for a message.
func lineList(indexes []int) string {
	var numbers []string
	for _, index := range indexes[:min(len(indexes), 8)] {
		numbers = append(numbers, strconv.Itoa(index+1))
	}
	if len(indexes) > 8 {
		numbers = append(numbers, "…")
	}
	return strings.Join(numbers, ", ")
}

// nearest shows the part of the file that is most like want, so that the model can retry without another read.
func nearest(lines, want []string) string {
	const shownLines, shownBytes, margin = 30, 200, 2
	unseen := lookalike.Explain(strings.Join(lines, "\n"), strings.Join(want, "\n"))
	start, ok := mostSharedLines(lines, want)
	if !ok {
		start, ok = mostSimilarLine(lines, want)
	}
	if !ok {
		return cmp.Or(strings.TrimSpace(unseen), "No similar text is in the file: read the file again.")
	}
	// In a long block, what the model needs is the first line that differs.
	same := 0
	for same < len(want) && start+same >= 0 && start+same < len(lines) && squeeze(lines[start+same]) == squeeze(want[same]) {
		same++
	}
	from := max(0, start-margin, start+same-shownLines/2)
	var out strings.Builder
	out.WriteString(unseen + "The nearest lines are:")
	for i := from; i < min(len(lines), start+len(want)+margin, from+shownLines); i++ {
		fmt.Fprintf(&out, "\n%6d\t%s", i+1, text.Head(lines[i], shownBytes))
	}
	return out.String()
}

// mostSharedLines lets each line that the two have in common vote for where want starts. Long lines count for more.
func mostSharedLines(lines, want []string) (start int, ok bool) {
	offsets := map[string]int{}
	for i, line := range slices.Backward(want) {
		offsets[squeeze(line)] = i
	}
	votes := make([]int32, len(lines)+len(want))
	for i, line := range lines {
		if offset, ok := offsets[squeeze(line)]; ok && len(squeeze(line)) > 2 {
			votes[i-offset+len(want)] += int32(min(len(squeeze(line)), 40))
		}
	}
	best := slices.Max(votes)
	return slices.Index(votes, best) - len(want), best > 0
}

// mostSimilarLine finds the line that shares the most pairs of bytes with want's longest.
func mostSimilarLine(lines, want []string) (start int, ok bool) {
	longest := slices.MaxFunc(want, func(a, b string) int { return len(squeeze(a)) - len(squeeze(b)) })
	target := squeeze(longest)
	var pairs [1 << 16]bool
	for i := 1; i < len(target); i++ {
		pairs[int(target[i-1])<<8|int(target[i])] = true
	}
	best := 0.2
	for n, line := range lines {
		line = squeeze(line)
		shared := 0
		for i := 1; i < len(line); i++ {
			if pairs[int(line[i-1])<<8|int(line[i])] {
				shared++
			}
		}
		if score := 2 * float64(min(shared, len(target))) / float64(len(line)+len(target)+1); score > best {
			best, start, ok = score, n-slices.Index(want, longest), true
		}
	}
	return start, ok
}
