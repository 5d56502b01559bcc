package redact_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/redact"
)

func Example() {
	secrets := redact.New("sk-0123456789abcdef")
	secrets.AddSecret("hunter2-db")
	fmt.Println(secrets.Mask("key sk-0123456789abcdef, password hunter2-db"))
	// Output: key [hidden key], password [masked]
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	is := is.New(t)
	secrets := redact.New("sk-0123456789abcdef", "abcdef-overlapping", "ollama")
	const text = "ollama sk-0123456789abcdef-overlapping sk-01 sk-0123456789abcdef sk-0"
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		w := secrets.Writer(&out)
		for piece := range slices.Chunk([]byte(text), size) {
			_, err := w.Write(piece)
			is.NoErr(err)
		}
		is.NoErr(w.Flush())
		is.Equal(out.String(), "ollama [hidden key] sk-01 [hidden key] sk-0")
	}
}

func TestAnEscapeSequenceInsideASecretDoesNotHideIt(t *testing.T) {
	is := is.New(t)
	secrets := redact.New("sk-0123456789abcdef", "abcdef-overlapping")
	for text, want := range map[string]string{
		"a sk-01\x1b[01;31m\x1b[K2345\x1b[m\x1b[K6789abcdef b":  "a [hidden key] b",
		"\x1b[1msk-01\x1b[0m23456789abcdef\x1b[0m sk-\x1b[":     "\x1b[1m[hidden key]\x1b[0m sk-\x1b[",
		"sk-0123\x1b(B\x1b[m4567\x1b[?25l89\x1b7ab\x1b[1Ccdef":  "[hidden key]",
		"sk-0123456789abc\x1b[38:5:1mdef-over\x1b[0mlapping.":   "[hidden key].",
		"\x1b[32msk-0123456789abcdef\x1b[0m \x1bsk-01\x1b[0m23": "\x1b[32m[hidden key]\x1b[0m \x1bsk-01\x1b[0m23",
	} {
		is.Equal(secrets.Mask(text), want)
		for size := 1; size <= len(text); size++ {
			var out strings.Builder
			w := secrets.Writer(&out)
			for piece := range slices.Chunk([]byte(text), size) {
				_, err := w.Write(piece)
				is.NoErr(err)
			}
			is.NoErr(w.Flush())
			is.Equal(out.String(), want)
		}
	}
}

func FuzzAnEscapeSequenceHidesNoSecretInAStream(f *testing.F) {
	const key = "sk-0123456789abcdef"
	f.Add("a \x1b[1m", "1;31", " b", uint8(5), uint8(3))
	f.Fuzz(func(t *testing.T, before, parameters, after string, at, size uint8) {
		if len(parameters) > 50 || strings.Trim(parameters, "0123456789;:?") != "" {
			return
		}
		split := 1 + int(at)%(len(key)-1)
		text := before + "\n" + key[:split] + "\x1b[" + parameters + "m" + key[split:] + after
		var out strings.Builder
		w := redact.New(key).Writer(&out)
		for piece := range slices.Chunk([]byte(text), 1+int(size)) {
			_, err := w.Write(piece)
			is.New(t).NoErr(err)
		}
		is.New(t).NoErr(w.Flush())
		is.New(t).True(strings.Contains(out.String(), "\n"+redact.KeyMark))
	})
}

func TestEndlessColoursAreNotHeldBack(t *testing.T) {
	is := is.New(t)
	var out strings.Builder
	text := "sk-" + strings.Repeat("\x1b[0m", 100_000)
	_, err := redact.New("sk-0123456789abcdef").Writer(&out).Write([]byte(text))
	is.NoErr(err)
	is.Equal(out.Len(), len(text))
}

func TestAMaskedErrorKeepsItsCause(t *testing.T) {
	err := redact.New("sk-0123456789abcdef").MaskError(fmt.Errorf("sk-0123456789abcdef: %w", io.EOF))
	is.New(t).True(errors.Is(err, io.EOF) && err.Error() == "[hidden key]: EOF")
}

func TestASecretAddedUnderAContextStaysThere(t *testing.T) {
	is, shared := is.New(t), redact.New("shared-0123456789")
	tenant := redact.From(redact.With(t.Context(), shared))
	tenant.AddKey("tenant-0123456789")
	is.Equal(tenant.Values(), []string{"tenant-0123456789", "shared-0123456789"})
	is.Equal(shared.Values(), []string{"shared-0123456789"})
}
