// Package diff compares texts by line, in time that stays near linear however large and different they are.
package diff

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/architect-sdk/architect/internal/textfile"
)

// Lines returns the lines, without their ends, that turning before into after adds and removes.
func Lines(before, after []byte) (added, removed []string) {
	before, after = textfile.ToUTF8(before), textfile.ToUTF8(after)
	// Most changes are small, so only the lines between the first and the last difference are split.
	head, tail := 0, 0
	for head < min(len(before), len(after)) && before[head] == after[head] {
		head++
	}
	head = bytes.LastIndexByte(before[:head], '\n') + 1
	before, after = before[head:], after[head:]
	for tail < min(len(before), len(after)) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	_, shared, _ := bytes.Cut(before[len(before)-tail:], []byte{'\n'})
	a, b := Split(string(before[:len(before)-len(shared)])), Split(string(after[:len(after)-len(shared)]))
	for _, edit := range Edits(a, b) {
		for _, line := range a[edit.Start:edit.End] {
			removed = append(removed, Bare(line))
		}
		for _, line := range b[edit.ReplStart:edit.ReplEnd] {
			added = append(added, Bare(line))
		}
	}
	return added, removed
}

// Split returns the lines of text, each with its end.
func Split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Bare returns a line without its LF or CRLF.
func Bare(line string) string {
	if line, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// An Edit replaces the lines from Start to End with the other text's lines from ReplStart to ReplEnd.
type Edit = lcs.Diff

// smallDiff is the number of lines that the library compares exactly. Beyond it the library may give up and report
// unchanged lines as changed, so larger texts are first cut at the lines that each of them has once.
const smallDiff = 64

// Edits returns, in order, the edits that turn a into b.
func Edits(a, b []string) []Edit {
	whole := trim(a, b, Edit{End: len(a), ReplEnd: len(b)})
	var edits []Edit
	gap := whole
	for _, anchor := range append(anchors(a, b, whole), pair{whole.End, whole.ReplEnd}) {
		gap.End, gap.ReplEnd = anchor.a, anchor.b
		edits = append(edits, compare(a, b, trim(a, b, gap))...)
		gap.Start, gap.ReplStart = anchor.a+1, anchor.b+1
	}
	return edits
}

func compare(a, b []string, e Edit) []Edit {
	switch {
	case e.Start == e.End && e.ReplStart == e.ReplEnd:
		return nil
	case e.Start == e.End || e.ReplStart == e.ReplEnd:
		return []Edit{e}
	}
	edits := lcs.DiffLines(a[e.Start:e.End], b[e.ReplStart:e.ReplEnd])
	for i, d := range edits {
		edits[i] = Edit{Start: e.Start + d.Start, End: e.Start + d.End, ReplStart: e.ReplStart + d.ReplStart, ReplEnd: e.ReplStart + d.ReplEnd}
	}
	return edits
}

// trim narrows e to leave out equal lines at both ends.
func trim(a, b []string, e Edit) Edit {
	for e.Start < e.End && e.ReplStart < e.ReplEnd && a[e.Start] == b[e.ReplStart] {
		e.Start, e.ReplStart = e.Start+1, e.ReplStart+1
	}
	for e.Start < e.End && e.ReplStart < e.ReplEnd && a[e.End-1] == b[e.ReplEnd-1] {
		e.End, e.ReplEnd = e.End-1, e.ReplEnd-1
	}
	return e
}

type pair struct{ a, b int }

// anchors returns the longest series of lines within e that occur once in each text, in the same order.
func anchors(a, b []string, e Edit) []pair {
	if e.End-e.Start+e.ReplEnd-e.ReplStart <= smallDiff || e.Start == e.End || e.ReplStart == e.ReplEnd {
		return nil
	}
	type seen struct{ inA, inB, atB int32 }
	counts := map[string]seen{}
	for _, line := range a[e.Start:e.End] {
		counts[line] = seen{inA: counts[line].inA + 1}
	}
	for j := e.ReplStart; j < e.ReplEnd; j++ {
		if s, ok := counts[b[j]]; ok {
			counts[b[j]] = seen{s.inA, s.inB + 1, int32(j)}
		}
	}
	var unique []pair
	var previous, tails []int // indexes into unique: what precedes each, and what ends the best series of each length
	for i := e.Start; i < e.End; i++ {
		s := counts[a[i]]
		if s.inA != 1 || s.inB != 1 {
			continue
		}
		length := sort.Search(len(tails), func(k int) bool { return unique[tails[k]].b > int(s.atB) })
		previous = append(previous, -1)
		if length > 0 {
			previous[len(unique)] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, 0)
		}
		tails[length] = len(unique)
		unique = append(unique, pair{i, int(s.atB)})
	}
	series := make([]pair, len(tails))
	for k := len(tails) - 1; k >= 0; k-- {
		series[k] = unique[tails[k]]
		if k > 0 {
			tails[k-1] = previous[tails[k]]
		}
	}
	return series
}
