package think_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/think"
)

func TestTheSplitIsTheSameWhereverThePiecesEnd(t *testing.T) {
	is := is.New(t)
	for text, want := range map[string][2]string{
		"<think>a < b</think>\n\nYes":              {"a < b", "Yes"},
		"\n<think>a</think> <think>b</think>\nYes": {"ab", "Yes"},
		"<think>never closed </thi":                {"never closed </thi", ""},
		"  Use <think>x</think> tags":              {"", "  Use <think>x</think> tags"},
		"<think>a</think>Write </think>":           {"a", "Write </think>"},
		"<thin":                                    {"", "<thin"},
		"<thinker>":                                {"", "<thinker>"},
	} {
		for cut := range len(text) + 1 {
			var s think.Splitter
			r1, a1 := s.Add(text[:cut])
			r2, a2 := s.Add(text[cut:])
			r3, a3 := s.End()
			is.Equal([2]string{r1 + r2 + r3, a1 + a2 + a3}, want)
		}
	}
}
