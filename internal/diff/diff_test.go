package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/diff"
)

func scattered(lines int) (before, after []byte) {
	for n := range lines {
		before = fmt.Appendf(before, "line %d\r\n}\r\n", n)
		if n%10 == 0 {
			n = -n - 1
		}
		after = fmt.Appendf(after, "line %d\r\n}\r\n", n)
	}
	return before, after
}

func TestManySmallChangesAreCountedExactly(t *testing.T) {
	is := is.New(t)
	added, removed := diff.Lines(scattered(10_000))
	is.Equal([]int{len(added), len(removed)}, []int{1000, 1000})
	is.Equal(removed[1]+added[1], "line 10line -11")
}

func TestEditsTurnOneTextIntoTheOther(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var texts [2][]string
		for i := range texts {
			for range r.IntN(300) {
				texts[i] = append(texts[i], fmt.Sprint(r.IntN(2+int(seed))))
			}
		}
		got := slices.Clone(texts[0])
		for _, edit := range slices.Backward(diff.Edits(texts[0], texts[1])) {
			got = slices.Replace(got, edit.Start, edit.End, texts[1][edit.ReplStart:edit.ReplEnd]...)
		}
		is.New(t).True(slices.Equal(got, texts[1]))
	}
}

func BenchmarkLines(b *testing.B) {
	before, after := scattered(100_000)
	for b.Loop() {
		diff.Lines(before, after)
	}
}
