package think_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/think"
)

func FuzzAStreamSplitsLikeTheWholeText(f *testing.F) {
	f.Add("\n<think>why</think>\n\nanswer <think>", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		is := is.New(t)
		var splitter think.Splitter
		var reasoning, answer string
		add := func(r, a string) { reasoning, answer = reasoning+r, answer+a }
		for rest := text; rest != ""; {
			n := min(int(size)+1, len(rest))
			add(splitter.Add(rest[:n]))
			rest = rest[n:]
		}
		add(splitter.End())
		wantReasoning, wantAnswer := think.Split(text)
		is.Equal(reasoning, wantReasoning)
		is.Equal(answer, wantAnswer)
	})
}
