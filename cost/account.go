package cost

import (
	"context"
	"sync"

	"github.com/architect-sdk/architect/provider"
)

// A Balance is the state of an [Account].
type Balance struct {
	Spent provider.Money
	// Held is what is set aside for the calls under way.
	Held provider.Money
}

// An Account stores how much a [Pool] has spent and reserved. Pools in several processes that use the same account
// share one budget. It must be safe for concurrent use. Package agent/postgres has one.
type Account interface {
	// Hold reserves money for a model call. It calls decide with the balance, and if the result is above zero, reserves
	// that amount under id. Both steps must be one atomic operation. A dead process's holds must expire.
	Hold(ctx context.Context, id string, decide func(Balance) provider.Money) error
	// Release ends a hold. An unknown id is no error.
	Release(ctx context.Context, id string) error
	// Charge adds to what is spent, and returns the new sum.
	Charge(ctx context.Context, amount provider.Money) (spent provider.Money, err error)
}

// WithAccount keeps a [Pool] in an account of your choice, and not in memory. A [Budget] ignores it.
func WithAccount(account Account) Option { return func(s *settings) { s.account = account } }

type memoryAccount struct {
	mu      sync.Mutex
	balance Balance
	holds   map[string]provider.Money
}

func (a *memoryAccount) Hold(_ context.Context, id string, decide func(Balance) provider.Money) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if amount := decide(a.balance); amount > 0 {
		a.holds[id] = amount
		a.balance.Held += amount
	}
	return nil
}

func (a *memoryAccount) Release(_ context.Context, id string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.balance.Held -= a.holds[id]
	delete(a.holds, id)
	return nil
}

func (a *memoryAccount) Charge(_ context.Context, amount provider.Money) (provider.Money, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.balance.Spent += amount
	return a.balance.Spent, nil
}
