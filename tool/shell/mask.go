package shell

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

const (
	mask = "[masked]"
	// A shorter value, such as "true" or "test", would blot out ordinary output.
	minSecret = 6
)

// A masker replaces secrets in a stream, also those that span two writes or overlap.
type masker struct {
	to      io.Writer
	secrets [][]byte
	longest int
	pending []byte // may hold the start of a secret
	covered int    // how much of pending a mask stands for already
}

func newMasker(to io.Writer, secrets []string) *masker {
	var lines []string
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minSecret {
				lines = append(lines, line)
			}
		}
	}
	slices.Sort(lines)
	m := &masker{to: to}
	for _, line := range slices.Compact(lines) {
		m.secrets, m.longest = append(m.secrets, []byte(line)), max(m.longest, len(line))
	}
	return m
}

func (m *masker) Write(p []byte) (int, error) {
	m.pending = append(m.pending, p...)
	m.emit(len(m.pending) - m.longest)
	return len(p), nil
}

func (m *masker) flush() { m.emit(len(m.pending)) }

// emit passes on the first n pending bytes.
func (m *masker) emit(n int) {
	if n <= 0 {
		return
	}
	var spans [][2]int
	for _, secret := range m.secrets {
		for from := 0; from < n; {
			i := bytes.Index(m.pending[from:], secret)
			if i < 0 || from+i >= n {
				break
			}
			spans = append(spans, [2]int{from + i, from + i + len(secret)})
			from += i + 1
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	done := m.covered
	for _, span := range spans {
		if span[0] >= done {
			_, _ = m.to.Write(m.pending[done:span[0]]) // the output is in memory
			_, _ = io.WriteString(m.to, mask)
		}
		done = max(done, span[1])
	}
	if done < n {
		_, _ = m.to.Write(m.pending[done:n])
	}
	m.pending, m.covered = append(m.pending[:0], m.pending[n:]...), max(0, done-n)
}
