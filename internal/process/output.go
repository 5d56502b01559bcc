package process

import (
	"bytes"
	"fmt"
	"strings"
)

// An Output keeps the start and the end of what is written to it, in bounded memory.
type Output struct {
	// MaxBytes and MaxLines bound what String returns, half from each end. MaxLines of 0 is no bound.
	MaxBytes, MaxLines int

	head, tail []byte
	size       int64
}

func (o *Output) Write(p []byte) (int, error) {
	half := o.MaxBytes / 2
	n := min(half-len(o.head), len(p))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[max(n, len(p)-half):]...)
	if len(o.tail) > 2*half {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-half:]...)
	}
	o.size += int64(len(p))
	return len(p), nil
}

// Overflowed reports whether more than MaxBytes were written.
func (o *Output) Overflowed() bool { return o.size > int64(o.MaxBytes/2*2) }

// Cut reports whether String leaves something out.
func (o *Output) Cut() bool {
	head, tail := o.ends()
	return o.size > int64(len(head)+len(tail))
}

func (o *Output) ends() (head, tail []byte) {
	head, tail = o.head, o.tail[max(0, len(o.tail)-o.MaxBytes/2):]
	if !o.Overflowed() {
		head = append(bytes.Clone(head), tail...)
		tail = head
	}
	if o.MaxLines > 0 {
		first, last := bytes.SplitAfter(head, []byte("\n")), bytes.SplitAfter(tail, []byte("\n"))
		if len(last[len(last)-1]) == 0 {
			last = last[:len(last)-1]
		}
		head = bytes.Join(first[:min(len(first), o.MaxLines/2)], nil)
		tail = bytes.Join(last[max(0, len(last)-(o.MaxLines+1)/2):], nil)
	}
	return head, tail
}

// String returns the text as valid UTF-8, and says where it left something out.
func (o *Output) String() string {
	head, tail := o.ends()
	left := o.size - int64(len(head)+len(tail))
	if left <= 0 {
		return strings.ToValidUTF8(string(head)+string(tail[-left:]), "\uFFFD")
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", bytes.TrimSuffix(head, []byte("\n")), left, tail), "\uFFFD")
}
