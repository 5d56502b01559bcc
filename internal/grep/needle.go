package grep

import (
	"bytes"
	"slices"
	"strings"
)

// A needle is a text to find. The search runs from one of its rare bytes to the next, at the speed of bytes.IndexByte.
type needle struct {
	text []byte // in lower case, if fold
	fold bool   // ASCII letters match in either case
	rare []int  // offsets of different bytes in text, the rarest first
}

// byFrequency lists bytes from the rarest in source code to the most common. Those not in it are rarer still.
const byFrequency = "~^`@?#$JQZ!%KYjzq|\\'&WHG<>+XU*;BVF[]LDN-MPCOIw9R75{}kE:yT8A3S6\"=4_vb2/gh1.()mxfp,udcl0\nosaintr\te "

func commonness(c byte) int { return strings.IndexByte(byFrequency, c) + 1 }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func newNeedle(text string, fold bool) needle {
	n := needle{text: []byte(text), fold: fold}
	var seen [256]bool
	for i, c := range n.text {
		if fold {
			c = lower(c)
			n.text[i] = c
		}
		if !seen[c] {
			seen[c], n.rare = true, append(n.rare, i)
		}
	}
	slices.SortStableFunc(n.rare, func(a, b int) int { return commonness(n.text[a]) - commonness(n.text[b]) })
	return n
}

// index returns the offset of the needle's first occurrence in data, or len(data).
//
// A byte that is rare in general may fill one file, as x does a table of hexadecimal numbers. So data is taken
// in windows, and one with too many false starts makes the next try another byte.
func (n *needle) index(data []byte) int {
	const firstWindow, lastWindow, bytesPerMiss = 256, 16 << 10, 48
	choice := 0
	for from, size := 0, firstWindow; from+len(n.text) <= len(data); {
		to := min(from+size, len(data)-len(n.text)+1)
		offset := n.rare[choice]
		c := n.text[offset]
		at, misses := n.scan(data, from, to, offset, c)
		if n.fold && 'a' <= c && c <= 'z' {
			at, _ = n.scan(data, from, at, offset, c-'a'+'A')
		}
		if at < to {
			return at
		}
		if from = to; misses*bytesPerMiss > size {
			choice, size = (choice+1)%len(n.rare), firstWindow*4
		} else {
			size = min(size*4, lastWindow)
		}
	}
	return len(data)
}

// scan returns the first start in [from, to) at which the needle is, with c at the offset, or else to.
func (n *needle) scan(data []byte, from, to, offset int, c byte) (at, misses int) {
	for ; from < to; from, misses = from+1, misses+1 {
		i := bytes.IndexByte(data[from+offset:to+offset], c)
		if i < 0 {
			break
		}
		if from += i; n.starts(data[from:]) {
			return from, misses
		}
	}
	return to, misses
}

func (n *needle) starts(data []byte) bool {
	for i, c := range n.text {
		if data[i] != c && (!n.fold || lower(data[i]) != c) {
			return false
		}
	}
	return true
}
