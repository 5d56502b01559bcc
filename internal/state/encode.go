package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Encoded is stored state, by "lifetime:key". A null deletes its key.
type Encoded map[string]json.RawMessage

var null = json.RawMessage("null")

// All encodes every stored value.
func (b *Bag) All() (Encoded, error) {
	b.mu.Lock()
	names := slices.Collect(maps.Keys(b.slots))
	b.mu.Unlock()
	return b.encode(names)
}

// Changed encodes what changed since the last call. If that cannot be stored, undo marks it as changed again.
func (b *Bag) Changed() (changed Encoded, undo func(), err error) {
	b.mu.Lock()
	names := slices.Collect(maps.Keys(b.dirty))
	b.dirty = nil
	b.mu.Unlock()
	changed, err = b.encode(names)
	return changed, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, name := range names {
			b.touch(name)
		}
	}, err
}

func (b *Bag) encode(names []Name) (Encoded, error) {
	encoded := make(Encoded, len(names))
	for _, name := range names {
		if name.Life == Run {
			continue
		}
		b.mu.Lock()
		s := b.slots[name]
		b.mu.Unlock()
		data, err := s.encode()
		if err != nil {
			return nil, fmt.Errorf("session state %q: %w", name.Key, err)
		}
		encoded[string(name.Life)+":"+name.Key] = data
	}
	return encoded, nil
}

func (s *slot) encode() (json.RawMessage, error) {
	if s == nil {
		return null, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.encoded != nil {
		return s.encoded, nil
	}
	return json.Marshal(s.value)
}

// Apply lays encoded values over the bag. Unless they are already saved, the next save writes them.
func (b *Bag) Apply(encoded Encoded, saved bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for stored, data := range encoded {
		life, key, _ := strings.Cut(stored, ":")
		name := Name{Life(life), key}
		if bytes.Equal(data, null) {
			delete(b.slots, name)
		} else {
			b.put(name, &slot{encoded: data})
		}
		if !saved {
			b.touch(name)
		}
	}
}
