package mask

import (
	"bytes"
	"slices"
	"sort"
)

const (
	esc = 0x1b
	// longestCode is how far a colour code is followed.
	longestCode = 64
)

// An uncoloured is a text without its colour codes. A program that highlights a match or a difference may put those in
// the middle of a secret, which can still be read.
type uncoloured struct {
	text []byte
	cuts []cut
}

// A cut is a place in the text where a code was, and how many bytes were taken out up to there.
type cut struct{ at, removed int }

func withoutColours(data []byte) uncoloured {
	if bytes.IndexByte(data, esc) < 0 {
		return uncoloured{text: data}
	}
	u := uncoloured{text: make([]byte, 0, len(data))}
	for i := 0; i < len(data); {
		if n := codeLength(data[i:]); n > 0 {
			i += n
			u.cuts = append(u.cuts, cut{len(u.text), i - len(u.text)})
		} else {
			u.text = append(u.text, data[i])
			i++
		}
	}
	return u
}

// codeLength measures the colour code that data starts with, or ends in the middle of. It is 0 if there is none.
func codeLength(data []byte) int {
	if data[0] != esc || len(data) > 1 && data[1] != '[' {
		return 0
	}
	for i := 2; i < len(data); i++ {
		c := data[i]
		if c == 'm' || c == 'K' { // grep follows each colour with a K, which erases the rest of the line
			return i + 1
		}
		if isParameter := c >= '0' && c <= ';'; !isParameter || i >= longestCode {
			return 0
		}
	}
	return len(data)
}

// origin returns where a byte of the text was before the codes were taken out.
func (u uncoloured) origin(at int) int {
	before := sort.Search(len(u.cuts), func(i int) bool { return u.cuts[i].at > at })
	if before == 0 {
		return at
	}
	return at + u.cuts[before-1].removed
}

// find returns the places, in the coloured text, of the secrets that start in its first n bytes.
func (u uncoloured) find(secrets []secret, n int) []span {
	if len(u.cuts) == 0 {
		return nil
	}
	spans := findExact(secrets, u.text, len(u.text))
	for i, s := range spans {
		spans[i].from, spans[i].to = u.origin(s.from), u.origin(s.to-1)+1
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.from >= n })
}
