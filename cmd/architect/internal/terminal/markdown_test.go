package terminal

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/redact"
)

// This test is inside the package because Markdown is rendered only for a real terminal.
func FuzzMarkdownPassesNoControlSequenceOn(f *testing.F) {
	f.Add("# A\n- **b** `c` [d](e.md)\x1b]0;title\a\n\n| a | b |\n|---|---|\n| 1 | 2 |\n```go\nx\x1b[2J\n```\n> q")
	f.Fuzz(func(t *testing.T, reply string) {
		var out strings.Builder
		stream := newStream(&out, redact.New())
		stream.terminal = true
		stream.Markdown(reply)
		is.New(t).True(!strings.ContainsAny(out.String(), "\x1b\a"))
	})
}
