package state

import (
	"context"
	"maps"
)

// TouchAll has the next save write every value.
func (b *Bag) TouchAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.slots {
		b.touch(name)
	}
}

// CopyFrom replaces b's values with copies of the other's stored ones. The same ones are unsaved.
func (b *Bag) CopyFrom(other *Bag) error {
	values, err := other.All()
	other.mu.Lock()
	dirty := maps.Clone(other.dirty)
	other.mu.Unlock()
	b.mu.Lock()
	b.slots, b.dirty = nil, dirty
	b.mu.Unlock()
	b.Apply(values, true)
	return err
}

// TakeRun moves the values that last one run to a bag of their own.
func (b *Bag) TakeRun() *Bag {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := &Bag{}
	for name, s := range b.slots {
		if name.Life == Run {
			taken.put(name, s)
			delete(b.slots, name)
		}
	}
	return taken
}

// ended stands in a context for the bag of a session whose run is over.
type ended struct{ session, ofRun *Bag }

// WithEndedRun returns a context in which the values that last one run are those from [Bag.TakeRun].
func WithEndedRun(ctx context.Context, ofRun *Bag) context.Context {
	return context.WithValue(ctx, contextKey{}, ended{From(ctx), ofRun})
}

// ForRun returns the bag for the values that last one run.
func ForRun(ctx context.Context) *Bag {
	if e, ok := ctx.Value(contextKey{}).(ended); ok {
		return e.ofRun
	}
	return From(ctx)
}
