package postgres_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/replicatest"
	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
)

func budget(t *testing.T, pool *pgxpool.Pool, name string, usd float64) *cost.Pool {
	account, err := postgres.OpenAccount(t.Context(), pool, name, postgres.WithLease(5*time.Second))
	is.New(t).NoErr(err)
	return cost.NewPool(usd, cost.WithAccount(account), cost.WithPrices(cost.Prices{"scripted": {Output: 10_000}}))
}

// spendADollar makes one call that costs that much.
func spendADollar(ctx context.Context, pool *cost.Pool, first ...providertest.Reply) error {
	reply := providertest.Together(append(first, done, providertest.Spend(provider.Usage{Output: 100}))...)
	return agent.Step(providertest.New(reply), agent.WithMaxTokens(100)).Run(hook.With(ctx, pool), asking("work"))
}

func TestReplicasCannotPassABudgetTogether(t *testing.T) {
	is, config := is.New(t), scratch(t)
	replicas := []*cost.Pool{budget(t, connect(t, config), "acme", 10), budget(t, connect(t, config), "acme", 10)}
	errs := make([]error, 30)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = spendADollar(t.Context(), replicas[i%2]) })
	}
	group.Wait()
	is.Equal(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, agent.ErrBudget) }), make([]error, 10))

	restarted := budget(t, connect(t, config), "acme", 10)
	is.True(errors.Is(spendADollar(t.Context(), restarted), agent.ErrBudget))
	is.Equal(restarted.Spent(), provider.USD(10))
	is.NoErr(spendADollar(t.Context(), budget(t, connect(t, config), "another", 10)))
}

func TestADeadReplicasHoldEnds(t *testing.T) {
	is, config := is.New(t), scratch(t)
	doomed := connect(t, config)
	account, err := postgres.OpenAccount(t.Context(), doomed, "acme", postgres.WithLease(2*time.Second))
	is.NoErr(err)
	is.NoErr(account.Hold(t.Context(), "call", func(cost.Balance) provider.Money { return provider.USD(1) }))
	doomed.Close()
	is.NoErr(spendADollar(t.Context(), budget(t, connect(t, config), "acme", 1)))
	is.True(account.Release(t.Context(), "call") != nil)
}

func TestWhatIsSpentDuringAnOutageIsCountedAfterIt(t *testing.T) {
	config, link := throughLink(t, scratch(t))
	is, pool := is.New(t), budget(t, connect(t, config), "acme", 1)
	is.NoErr(spendADollar(t.Context(), pool, func(context.Context, *provider.Request) (*provider.Response, error) {
		link.set(true)
		return &provider.Response{}, nil
	}))
	is.True(errors.Is(spendADollar(t.Context(), pool), postgres.ErrUnavailable))
	link.set(false)
	err := spendADollar(t.Context(), pool)
	for errors.Is(err, postgres.ErrUnavailable) { // the pool may still hold a broken connection
		err = spendADollar(t.Context(), pool)
	}
	is.True(errors.Is(err, agent.ErrBudget))
}

func TestTheFirstSchemaIsMigratedWithItsSessions(t *testing.T) {
	is, pool := is.New(t), connect(t, scratch(t))
	dump, err := os.ReadFile("testdata/schema1.sql")
	is.NoErr(err)
	_, err = pool.Exec(t.Context(), string(dump))
	is.NoErr(err)

	is.NoErr(spendADollar(t.Context(), budget(t, pool, "acme", 1)))
	sessions, err := postgres.Open(t.Context(), pool)
	is.NoErr(err)
	list, err := sessions.List(t.Context())
	is.NoErr(err)
	is.Equal(len(list), 1)
	session, err := sessions.Load(t.Context(), list[0].ID)
	is.NoErr(err)
	is.Equal(session.Answer(), "Hello.")
	session.Say("again")
	is.NoErr(agent.Step(providertest.New(done)).Run(agent.ContextWithStore(t.Context(), sessions), session))
}

func TestAPauseInTheSecondSchemaGoesOn(t *testing.T) {
	is, pool := is.New(t), connect(t, scratch(t))
	dump, err := os.ReadFile("testdata/schema2.sql")
	is.NoErr(err)
	_, err = pool.Exec(t.Context(), string(dump))
	is.NoErr(err)
	sessions, err := postgres.Open(t.Context(), pool)
	is.NoErr(err)
	replicatest.ResumeReleased(t, sessions, 1)
}
