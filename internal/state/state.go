// Package state holds the values that tools, guardrails and middleware keep in a session.
// Values stay decoded in memory, and only those that changed are encoded at a save.
package state

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Bag is the state of one session.
type Bag struct {
	// Session is the id of the session that the bag belongs to.
	Session string
	// Root is the bag of the top session when this one belongs to a sub-agent.
	Root *Bag
	// Owner is the bag of the outermost session that works in the same folder, when that is not this one.
	Owner *Bag

	mu    sync.Mutex
	slots map[Name]*slot
	dirty map[Name]struct{}
}

// A Name identifies a value, and says how long it lives.
type Name struct {
	Life Life
	Key  string
}

// Life is how long a value lives.
type Life string

// The lifetimes. They are part of the stored format.
const (
	Session Life = "session"
	Request Life = "request"
	Run     Life = "run" // never stored
)

type slot struct {
	mu      sync.Mutex
	encoded json.RawMessage // set until the first use gives the value a type
	value   any             // a pointer
}

type contextKey struct{}

// With binds b to the context.
func With(ctx context.Context, b *Bag) context.Context {
	return context.WithValue(ctx, contextKey{}, b)
}

// From returns the bag bound to ctx, or nil.
func From(ctx context.Context) *Bag {
	switch bound := ctx.Value(contextKey{}).(type) {
	case *Bag:
		return bound
	case ended:
		return bound.session
	}
	return nil
}

// Shared returns the bag that a session shares with its sub-agents.
func (b *Bag) Shared() *Bag {
	if b != nil && b.Root != nil {
		return b.Root
	}
	return b
}

// ForWorkspace returns the bag that a session shares with the others of its run that work in the same folder.
func (b *Bag) ForWorkspace() *Bag {
	if b != nil && b.Owner != nil {
		return b.Owner
	}
	return b
}

// Rename replaces a prefix of session-long keys.
func (b *Bag) Rename(from, to string) {
	keys := b.Keys(from)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, rest := range keys {
		old, renamed := Name{Session, from + rest}, Name{Session, to + rest}
		b.put(renamed, b.slots[old])
		delete(b.slots, old)
		b.touch(old)
		b.touch(renamed)
	}
}

// Update runs change on the named value, under that value's lock. A nil bag forgets the result.
func Update[T any](b *Bag, name Name, change func(*T)) error {
	if b == nil {
		change(new(T))
		return nil
	}
	b.mu.Lock()
	s := b.slots[name]
	if s == nil {
		s = &slot{}
		b.put(name, s)
	}
	b.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	value, err := typed[T](s, name)
	if err != nil {
		return err
	}
	change(value)
	b.mu.Lock()
	b.touch(name)
	b.mu.Unlock()
	return nil
}

// Set replaces the named value.
func Set[T any](b *Bag, name Name, value T) error {
	return Update(b, name, func(held *T) { *held = value })
}

// Delete drops the named value.
func (b *Bag) Delete(name Name) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.slots[name] != nil {
		delete(b.slots, name)
		b.touch(name)
	}
}

// Get returns a shallow copy of the named value, and whether it was ever set.
func Get[T any](b *Bag, name Name) (value T, found bool, err error) {
	if b == nil {
		return value, false, nil
	}
	b.mu.Lock()
	s := b.slots[name]
	b.mu.Unlock()
	if s == nil {
		return value, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	held, err := typed[T](s, name)
	if err != nil {
		return value, false, err
	}
	return *held, true, nil
}

func typed[T any](s *slot, name Name) (*T, error) {
	if s.value == nil {
		value := new(T)
		if s.encoded != nil {
			if err := json.Unmarshal(s.encoded, value); err != nil {
				return nil, fmt.Errorf("session state %q: %w", name.Key, err)
			}
		}
		s.value, s.encoded = value, nil
	}
	value, ok := s.value.(*T)
	if !ok {
		return nil, fmt.Errorf("session state %q holds a %T, not a %T: give each type its own key", name.Key, s.value, value)
	}
	return value, nil
}

// Keys lists, sorted and without the prefix, the session-long keys that start with prefix.
// A collection that grows with the run takes one key an item, so that a save writes only the new ones.
func (b *Bag) Keys(prefix string) []string {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var keys []string
	for name := range b.slots {
		if rest, ok := strings.CutPrefix(name.Key, prefix); ok && name.Life == Session {
			keys = append(keys, rest)
		}
	}
	slices.Sort(keys)
	return keys
}

// Forget drops every value with the given lifetime.
func (b *Bag) Forget(life Life) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.slots {
		if name.Life == life {
			delete(b.slots, name)
			b.touch(name)
		}
	}
}

func (b *Bag) put(name Name, s *slot) {
	if b.slots == nil {
		b.slots = map[Name]*slot{}
	}
	b.slots[name] = s
}

func (b *Bag) touch(name Name) {
	if name.Life == Run {
		return
	}
	if b.dirty == nil {
		b.dirty = map[Name]struct{}{}
	}
	b.dirty[name] = struct{}{}
}
