package mask

import (
	"bytes"
	"iter"
	"slices"
)

// A Finder looks for many secrets in one pass over content. It is safe for concurrent use. A nil Finder finds none.
type Finder struct {
	// mayStart tells, by a hash of three bytes, that no secret starts with them. That is true of nearly all content.
	mayStart [1 << 16]bool
	byStart  map[uint16][]spelled
}

// A spelled is one way in which a file may hold a secret.
type spelled struct {
	value string
	bytes []byte
}

// A Place is where content holds a secret.
type Place struct {
	From, To int
	Value    string
}

const startSize = 3

func startOf(data []byte) uint16 {
	const spread = 0x9E3779B1 // any odd number with well mixed bits
	return uint16((uint32(data[0]) | uint32(data[1])<<8 | uint32(data[2])<<16) * spread >> 16)
}

// NewFinder returns a Finder for these values, or nil if there are none.
func NewFinder(values []string) *Finder {
	if len(values) == 0 {
		return nil
	}
	f := &Finder{byStart: map[uint16][]spelled{}}
	for _, value := range values {
		for _, spelling := range spellings([]string{value}) {
			if len(spelling) >= startSize {
				start := startOf(spelling)
				f.mayStart[start] = true
				f.byStart[start] = append(f.byStart[start], spelled{value, spelling})
			}
		}
	}
	return f
}

// Places yields each place where content holds a secret, in the order of their starts.
func (f *Finder) Places(content []byte) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for i := 0; f != nil && i+startSize <= len(content); i++ {
			start := startOf(content[i:])
			if !f.mayStart[start] {
				continue
			}
			for _, s := range f.byStart[start] {
				if bytes.HasPrefix(content[i:], s.bytes) && !yield(Place{i, i + len(s.bytes), s.value}) {
					return
				}
			}
		}
	}
}

// In returns the secrets that content holds.
func (f *Finder) In(content []byte) (values []string) {
	for place := range f.Places(content) {
		if !slices.Contains(values, place.Value) {
			values = append(values, place.Value)
		}
	}
	return values
}
