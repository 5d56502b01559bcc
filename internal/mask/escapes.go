package mask

import (
	"bytes"
	"slices"
	"sort"
)

const (
	esc = 0x1b
	// longestEscape is how far an escape sequence is followed.
	longestEscape = 64
)

// A stripped is a text without its escape sequences. A program that highlights a match or moves the cursor may put those in
// the middle of a secret, which can still be read.
type stripped struct {
	text []byte
	cuts []cut
}

// A cut is a place in the text where a sequence was, and how many bytes were taken out up to there.
type cut struct{ at, removed int }

func withoutEscapes(data []byte) stripped {
	if bytes.IndexByte(data, esc) < 0 {
		return stripped{text: data}
	}
	t := stripped{text: make([]byte, 0, len(data))}
	for i := 0; i < len(data); {
		if n := escapeLength(data[i:]); n > 0 {
			i += n
			t.cuts = append(t.cuts, cut{len(t.text), i - len(t.text)})
		} else {
			t.text = append(t.text, data[i])
			i++
		}
	}
	return t
}

// escapeLength measures the escape sequence that data starts with, or ends in the middle of. It is 0 if there is none.
func escapeLength(data []byte) int {
	if data[0] != esc {
		return 0
	}
	// A control sequence, such as a colour, has parameters. Any other ends at its first letter or digit.
	start, lowestFinal := 1, byte('0')
	if len(data) > 1 && data[1] == '[' {
		start, lowestFinal = 2, '@'
	}
	for i := start; i < len(data); i++ {
		if data[i] < ' ' || data[i] > '~' || i >= longestEscape {
			return 0
		}
		if data[i] >= lowestFinal {
			return i + 1
		}
	}
	return len(data)
}

// origin returns where a byte of the text was before the sequences were taken out.
func (t stripped) origin(at int) int {
	before := sort.Search(len(t.cuts), func(i int) bool { return t.cuts[i].at > at })
	if before == 0 {
		return at
	}
	return at + t.cuts[before-1].removed
}

// find returns the places, in the original text, of the secrets that start in its first n bytes.
func (t stripped) find(secrets []secret, n int) []span {
	if len(t.cuts) == 0 {
		return nil
	}
	spans := findExact(secrets, t.text, len(t.text))
	for i, s := range spans {
		spans[i].from, spans[i].to = t.origin(s.from), t.origin(s.to-1)+1
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.from >= n })
}
