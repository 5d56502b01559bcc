package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
)

type account struct {
	db       *database
	name     string
	renewals sync.Map // a hold's id to the context.CancelFunc that stops its renewal
}

// OpenAccount returns the account of this name, for [cost.WithAccount]. A new name starts at zero, so "acme/2027-01"
// gives a tenant a budget for one month. It makes or migrates the tables as [Open] does.
//
// What a process had set aside when it died is free again after the lease, and its calls under way are not counted.
func OpenAccount(ctx context.Context, pool *pgxpool.Pool, name string, options ...Option) (cost.Account, error) {
	db, err := open(ctx, pool, options)
	if err != nil {
		return nil, err
	}
	return &account{db: db, name: name}, nil
}

// addToAccount also locks the account's row until the transaction ends.
const addToAccount = `
INSERT INTO architect_accounts AS a VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET spent = a.spent + $2 RETURNING spent`

const sumOfHolds = `
WITH expired AS (DELETE FROM architect_holds WHERE account = $1 AND expires <= statement_timestamp())
SELECT coalesce(sum(amount), 0)::bigint FROM architect_holds WHERE account = $1 AND expires > statement_timestamp()`

func (a *account) Hold(ctx context.Context, id string, decide func(cost.Balance) provider.Money) error {
	bounded, cancel := a.db.bound(ctx)
	defer cancel()
	var amount provider.Money
	err := a.inTurn(bounded, func(tx pgx.Tx) error {
		var balance cost.Balance
		if err := tx.QueryRow(bounded, addToAccount, a.name, 0).Scan(&balance.Spent); err != nil {
			return err
		}
		if err := tx.QueryRow(bounded, sumOfHolds, a.name).Scan(&balance.Held); err != nil {
			return err
		}
		if amount = decide(balance); amount <= 0 {
			return nil
		}
		_, err := tx.Exec(bounded, `INSERT INTO architect_holds VALUES ($1, $2, $3, clock_timestamp() + make_interval(secs => $4))`,
			a.name, id, int64(amount), a.db.lease.Seconds())
		return err
	})
	if err == nil && amount > 0 {
		renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
		a.renewals.Store(id, stop)
		go a.renew(renewing, id)
	}
	return err
}

// inTurn runs a transaction that waits for others on the same row, where a stricter level would fail.
func (a *account) inTurn(ctx context.Context, do func(pgx.Tx) error) error {
	return explain(pgx.BeginTxFunc(ctx, a.db.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, do))
}

// renew keeps a hold for as long as its model call takes.
func (a *account) renew(ctx context.Context, id string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(a.db.lease / 3):
			bounded, cancel := a.db.bound(ctx)
			_, _ = a.db.pool.Exec(bounded, // the next round tries again
				`UPDATE architect_holds SET expires = clock_timestamp() + make_interval(secs => $3) WHERE account = $1 AND id = $2`,
				a.name, id, a.db.lease.Seconds())
			cancel()
		}
	}
}

func (a *account) Release(ctx context.Context, id string) error {
	held, _ := a.renewals.LoadAndDelete(id)
	if stop, ok := held.(context.CancelFunc); ok {
		defer stop()
	}
	ctx, cancel := a.db.bound(ctx)
	defer cancel()
	_, err := a.db.pool.Exec(ctx, `DELETE FROM architect_holds WHERE account = $1 AND id = $2`, a.name, id)
	return explain(err)
}

func (a *account) Charge(ctx context.Context, amount provider.Money) (spent provider.Money, err error) {
	ctx, cancel := a.db.bound(ctx)
	defer cancel()
	err = a.inTurn(ctx, func(tx pgx.Tx) error { return tx.QueryRow(ctx, addToAccount, a.name, int64(amount)).Scan(&spent) })
	if err != nil {
		return 0, err
	}
	return spent, nil
}
