package text_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/text"
)

func shown(output string, piece int) string {
	var out strings.Builder
	screen := text.Screen{Out: &out}
	for ; len(output) > piece; output = output[piece:] {
		_, _ = screen.Write([]byte(output[:piece]))
	}
	_, _ = screen.Write([]byte(output))
	_ = screen.Flush()
	return out.String()
}

var drawings = map[string]string{
	"\x1b[1;32m12 passed\x1b[0m\n":                          "12 passed\n",
	"a\r\nb  \r\n\tc":                                       "a\nb  \n\tc",
	"\r 9% ░░░\r50% █░░\r99% ███\ndone\n":                   "99% ███\ndone\n",
	"compiling a long name\r\x1b[Kok\n":                     "ok\n",
	"wait |\b/\b-\bdone":                                    "wait done",
	"a: 0%\nb: 0%\n\x1b[2Aa: 100%\n\x1b[2Kb: 7\nend":        "a: 100%\nb: 7\nend",
	"x\nspin 1\nspin 2\x1b[1A\x1b[1G\x1b[Jready\n":          "x\nready\n",
	"\x1b]8;;https://a.test\x1b\\link\x1b]8;;\a \x1b(Bend":  "link end",
	"error: first\n\x1b[2J\x1b[H\x1bcsecond\x1b[?25l\n":     "error: first\nsecond\n",
	"\x1b]0;a title that never ends\nstill here\x1b\nand é": "\nstill here\nand é",
}

func TestOutputIsShownAsATerminalLeavesIt(t *testing.T) {
	for output, want := range drawings {
		for _, piece := range []int{1, 3, 1 << 20} {
			is.New(t).Equal(shown(output, piece), want)
		}
	}
	long := strings.Repeat("a line\n", 50_000)
	is.New(t).True(shown(long+strings.Repeat("\rbar", 50_000), 4096) == long+"bar")
}

func FuzzScreen(f *testing.F) {
	for output := range drawings {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		whole := shown(output, 1<<30)
		if strings.ContainsAny(whole, "\x1b\r\b") || !strings.ContainsAny(output, "\x1b\r\b\a") && whole != output {
			t.Errorf("%q", whole)
		}
		if bytewise := shown(output, 1); utf8.ValidString(output) && bytewise != whole {
			t.Errorf("%q in one piece, and %q byte by byte", whole, bytewise)
		}
	})
}

func passing(lines int) string {
	var log strings.Builder
	for n := range lines {
		fmt.Fprintf(&log, "--- PASS: TestReturns an error/%d\ncompiled errors.go with 0 errors\n", n)
	}
	return log.String()
}

func TestAnExcerptKeepsTheFailures(t *testing.T) {
	is := is.New(t)
	failures := []string{
		"    sum_test.go:9: got 3\n--- FAIL: TestSum\n", "error[E0308]: mismatched types\n --> src/main.rs:4:5\n", "E   assert 1 == 2\n", "TypeError: x is null\n",
	}
	log := "start\n" + passing(3000) + strings.Join(failures, passing(3000)) + passing(3000) + "end\n"
	short := text.Shorten(log, 6000)
	is.True(len(short) <= 6000 && strings.HasPrefix(short, "start\n") && strings.HasSuffix(short, "end\n"))
	for _, failure := range failures {
		is.True(strings.Contains(short, failure))
	}
	is.Equal(text.Shorten(log[:6000], 6000), log[:6000])

	oneLine := text.Shorten("<"+strings.Repeat("é", 100_000)+">\n", 1000)
	is.True(len(oneLine) > 900 && strings.HasSuffix(oneLine, "é>\n") && !strings.Contains(oneLine, "\uFFFD"))
}

func FuzzShorten(f *testing.F) {
	f.Add(passing(9)+"FAIL\n"+passing(9), 300)
	f.Fuzz(func(t *testing.T, log string, limit int) {
		const mark = 40
		limit = max(0, limit%2000)
		if short := text.Shorten(log, limit); utf8.ValidString(log) && (len(short) > limit+mark || !utf8.ValidString(short)) {
			t.Errorf("%d bytes: %q", len(short), short)
		}
	})
}

func BenchmarkOutput(b *testing.B) {
	for name, line := range map[string]string{
		"plain": "compiling module number 12345 of the project\n", "coloured": "\x1b[32mok\x1b[0m a test that returns an error\n", "bar": "\r 45% [=====>     ] 450/1000",
	} {
		b.Run(name, func(b *testing.B) {
			data := bytes.Repeat([]byte(line), 1000)
			b.SetBytes(int64(len(data)))
			var screen io.Writer = &text.Screen{Out: &text.Excerpt{Limit: 24_000}}
			for b.Loop() {
				_, _ = screen.Write(data)
			}
		})
	}
}
