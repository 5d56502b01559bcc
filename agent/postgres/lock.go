package postgres

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
)

// A lock is a row that expires by the database's clock, so it needs no connection of its own. A store may take back
// a row that it failed to delete, as its own map keeps its runs apart.
const takeLock = `
INSERT INTO architect_locks AS lock (session, holder, expires) VALUES ($1, $2, clock_timestamp() + make_interval(secs => $3))
ON CONFLICT (session) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
WHERE lock.holder = excluded.holder OR lock.expires < clock_timestamp()`

const renewLocks = `
UPDATE architect_locks SET expires = clock_timestamp() + make_interval(secs => $3) WHERE session = ANY ($1) AND holder = $2`

func (d *database) Lock(ctx context.Context, id string) (unlock func(), err error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	if !d.reserve(id) {
		return nil, agent.ErrBusy
	}
	limited, cancel := d.bound(ctx)
	defer cancel()
	taken, err := d.pool.Exec(limited, takeLock, id, d.holder, d.lease.Seconds())
	if err == nil && taken.RowsAffected() == 1 {
		return sync.OnceFunc(func() { d.unlock(context.WithoutCancel(ctx), id) }), nil
	}
	d.forget(id)
	if err != nil {
		return nil, explain(err)
	}
	return nil, agent.ErrBusy
}

func (d *database) unlock(ctx context.Context, id string) {
	defer d.forget(id)
	ctx, cancel := context.WithTimeout(ctx, d.lease)
	defer cancel()
	_, _ = d.pool.Exec(ctx, `DELETE FROM architect_locks WHERE session = $1 AND holder = $2`, id, d.holder) // it expires otherwise
}

func (d *database) holds(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, held := d.held[id]
	return held
}

func (d *database) reserve(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, held := d.held[id]; held {
		return false
	}
	if d.held[id] = struct{}{}; len(d.held) == 1 {
		var ctx context.Context
		ctx, d.stopRenewing = context.WithCancel(context.Background())
		go d.keepRenewing(ctx)
	}
	return true
}

func (d *database) forget(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(d.held, id); len(d.held) == 0 {
		d.stopRenewing()
	}
}

// keepRenewing extends all of this store's locks with one statement.
func (d *database) keepRenewing(ctx context.Context) {
	interval := d.lease / 3
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		d.mu.Lock()
		ids := slices.Collect(maps.Keys(d.held))
		d.mu.Unlock()
		attempt, cancel := context.WithTimeout(ctx, interval)
		_, _ = d.pool.Exec(attempt, renewLocks, ids, d.holder, d.lease.Seconds()) // a run that loses its lock fails at its next save
		cancel()
	}
}
