package mask

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
)

// A Writer masks a stream, in which a secret may be split between two writes. It holds back only the bytes that could
// be the start of a secret. It is not safe for concurrent use.
type Writer struct {
	masker  *Masker
	to      io.Writer
	pending []byte // may hold the start of a secret
	covered int    // how much of pending a mark stands for already
}

// Writer returns a [Writer] that passes masked text on. Call Flush at the end of the stream.
func (m *Masker) Writer(to io.Writer) *Writer { return &Writer{masker: m, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	secrets := w.masker.all()
	w.pending = append(w.pending, p...)
	return len(p), w.emit(secrets, settled(secrets, w.pending))
}

// settled returns how many bytes at the start of data can be masked without seeing what follows.
func settled(secrets []secret, data []byte) int {
	// Endless colour codes after a letter must not fill the memory.
	const mostHeld = 64 << 10
	n := len(data) - unfinished(secrets, data)
	bare := withoutEscapes(data)
	if len(bare.cuts) == 0 {
		return n
	}
	if start := bare.origin(len(bare.text) - unfinished(secrets, bare.text)); len(data)-start <= mostHeld {
		return min(n, start)
	}
	return n
}

// Flush writes what was held back.
func (w *Writer) Flush() error { return w.emit(w.masker.all(), len(w.pending)) }

// unfinished returns how many bytes at the end of data could be the start of a secret.
func unfinished(secrets []secret, data []byte) (longest int) {
	for _, s := range secrets {
		for n := min(len(s.value)-1, len(data)); n > longest; n-- {
			if string(data[len(data)-n:]) == s.value[:n] {
				longest = n
			}
		}
	}
	return longest
}

type span struct {
	from, to int
	mark     string
}

// find returns, in order, the places of the secrets that start in the first n bytes of data.
func find(secrets []secret, data []byte, n int) []span {
	spans := append(findExact(secrets, data, n), withoutEscapes(data).find(secrets, n)...)
	// A key that is also a variable of the host's keeps its own mark, which sorts first.
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, strings.Compare(a.mark, b.mark)) })
	return spans
}

func findExact(secrets []secret, data []byte, n int) (spans []span) {
	for _, s := range secrets {
		value := []byte(s.value)
		for from := 0; from < n; {
			i := bytes.Index(data[from:], value)
			if i < 0 || from+i >= n {
				break
			}
			spans = append(spans, span{from + i, from + i + len(value), s.mark})
			from += i + 1
		}
	}
	return spans
}

// emit passes on the first n pending bytes. Secrets that overlap get one mark.
func (w *Writer) emit(secrets []secret, n int) error {
	if n == 0 {
		return nil
	}
	spans := find(secrets, w.pending, n)
	var out []byte
	done := w.covered
	for _, s := range spans {
		if s.from >= done {
			out = append(append(out, w.pending[done:s.from]...), s.mark...)
		}
		done = max(done, s.to)
	}
	if done < n {
		out = append(out, w.pending[done:n]...)
	}
	w.pending, w.covered = append(w.pending[:0], w.pending[n:]...), max(0, done-n)
	if len(out) == 0 {
		return nil
	}
	_, err := w.to.Write(out)
	return err
}
