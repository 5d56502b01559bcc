package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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

// The two sides edit different halves, so the right result is known.
func TestMergeKeepsTheEditsOfBothSides(t *testing.T) {
	is, random := is.New(t), rand.New(rand.NewPCG(1, 2))
	half := func(name string) (base, edited string) {
		for n := range 1 + random.IntN(8) {
			line := fmt.Sprintln(name, n)
			base += line
			edited += []string{line, line, "", "new " + line, line + "more " + line}[random.IntN(5)]
		}
		return base, edited
	}
	for range 500 {
		top, newTop := half("top")
		bottom, newBottom := half("bottom")
		join := func(a, b string) []byte { return []byte(a + "middle\n" + b) }
		merged, clean := diff.Merge(join(top, bottom), join(newTop, bottom), join(top, newBottom))
		is.True(clean)
		is.Equal(string(merged), string(join(newTop, newBottom)))
		merged, clean = diff.Merge(join(top, bottom), join(newTop, newBottom), join(top, newBottom))
		is.True(clean) // an edit that both have made is made once
		is.Equal(string(merged), string(join(newTop, newBottom)))
	}
	for _, target := range []string{"1\nother\n3\n", "other\n2\n3\n", "1\n2\nother\n", "1\n3\n", "1\n2\nother\n3\n", ""} {
		merged, clean := diff.Merge([]byte("1\n2\n3\n"), []byte("1\nedit\n3\n"), []byte(target))
		is.True(!clean)
		is.True(strings.Contains(string(merged), "edit\n"))
	}
}
