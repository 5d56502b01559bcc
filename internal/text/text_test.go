package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/text"
)

func TestEndsSplitsNoCharacter(t *testing.T) {
	is := is.New(t)
	for limit := range 20 {
		cut := text.Ends(strings.Repeat("€", 10), limit)
		is.True(utf8.ValidString(cut) && strings.Contains(cut, "left out"))
	}
}

func TestPrintable(t *testing.T) {
	is.New(t).Equal(text.Printable("a\x1b[2J\u009b\r\u202eb\n\tñ"), "a[2Jb\n\tñ")
}

func TestUnfence(t *testing.T) {
	is := is.New(t)
	for reply, want := range map[string]string{
		` {"a":1} `: `{"a":1}`, "```json\n[1]\n```": "[1]", "Here:\n```\n[1]\n```\nDone.": "[1]", "```json [1]```": "[1]",
		"```go\nx\n```\nSo:\n```json\n[1]\n```": "[1]", "{\"a\":\"```x```\"}": "{\"a\":\"```x```\"}",
		"```json\n{\"a\":\"```x```\"}\n```": "{\"a\":\"```x```\"}", "no ``` fence": "no ``` fence",
	} {
		is.Equal(text.Unfence(reply), want)
	}
}
