package tool

import (
	"context"

	"github.com/architect-sdk/architect/internal/state"
)

// A Key names a value of type T that a tool, guardrail or middleware keeps in the session.
// T must survive encoding/json. Name is stored with it: start it with your package's name, and do not change it.
type Key[T any] struct {
	Name  string
	Scope Scope
}

// Scope says who shares a value, and for how long.
type Scope int

// The scopes.
const (
	PerSession   Scope = iota // lasts as long as the session; each sub-agent has its own
	PerRequest                // starts afresh with each new request from the user, but not on a resume
	PerRun                    // starts afresh with each run and is never stored, so it need not survive encoding
	Shared                    // lasts as long as the session, and is the same value for its sub-agents
	SharedRun                 // is PerRun, and the same value for the run's sub-agents
	PerWorkspace              // is Shared, except that a child session in a fork has its own
)

// Update runs change on the key's value under a lock. The value starts as T's zero value.
// Outside a session the result is forgotten. It fails only if the stored value is not a T.
func Update[T any](ctx context.Context, key Key[T], change func(*T)) error {
	bag, name := key.locate(ctx)
	return state.Update(bag, name, change)
}

// Get returns a shallow copy of the key's value. Use [Update] to look inside a map that other calls may be changing.
func Get[T any](ctx context.Context, key Key[T]) (T, error) {
	value, _, err := state.Get[T](key.locate(ctx))
	return value, err
}

func (k Key[T]) locate(ctx context.Context) (*state.Bag, state.Name) {
	bag, life := state.From(ctx), state.Session
	switch k.Scope {
	case PerRequest:
		life = state.Request
	case PerRun:
		bag, life = state.ForRun(ctx), state.Run
	case Shared:
		bag = bag.Shared()
	case SharedRun:
		bag, life = state.ForRun(ctx).Shared(), state.Run
	case PerWorkspace:
		bag = bag.ForWorkspace()
	case PerSession:
	}
	return bag, state.Name{Life: life, Key: k.Name}
}
