package postgres

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/sessionid"
)

var (
	// ErrUnavailable means that the database did not answer. Once it is back, load the session and run it again:
	// it continues from its last saved step.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrSchema means that a newer release has migrated the database.
	ErrSchema = errors.New("the database was set up by a newer version of architect")
)

// An Option configures [Open] or [OpenAccount].
type Option func(*database)

// WithLease sets how long a session stays locked, or money stays set aside, after its process dies.
// The default is 15 seconds, and the least is one.
// A save or a lock that takes twice as long fails with [ErrUnavailable].
func WithLease(lease time.Duration) Option { return func(d *database) { d.lease = lease } }

type database struct {
	pool   *pgxpool.Pool
	lease  time.Duration
	holder string // this store's name in the table of locks

	mu           sync.Mutex
	held         map[string]struct{}
	stopRenewing context.CancelFunc
}

// Open returns a store on pool, after making or migrating its tables, which any number of replicas may do at once.
// The tables' names start with architect_, and they go in the first schema of the pool's search_path.
//
// A run uses a connection only while it saves. The store needs no closing, and the pool stays the caller's.
func Open(ctx context.Context, pool *pgxpool.Pool, options ...Option) (store.Store, error) {
	d, err := open(ctx, pool, options)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func open(ctx context.Context, pool *pgxpool.Pool, options []Option) (*database, error) {
	d := &database{pool: pool, lease: 15 * time.Second, holder: rand.Text(), held: map[string]struct{}{}}
	for _, option := range options {
		option(d)
	}
	if d.lease < time.Second {
		return nil, fmt.Errorf("a lease of %s is too short to renew: give at least a second", d.lease)
	}
	if err := migrate(ctx, pool); err != nil {
		return nil, fmt.Errorf("set up the tables: %w", err)
	}
	return d, nil
}

// bound limits a run's wait for a database that has gone silent, which TCP would take many minutes to notice.
func (d *database) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 2*d.lease)
}

// appendRecord touches the lock's row first, so that it cannot interleave with another replica taking the lock over.
const appendRecord = `
WITH held AS (
	UPDATE architect_locks SET expires = clock_timestamp() + make_interval(secs => $3)
	WHERE session = $1 AND holder = $2 RETURNING session
), begun AS (
	INSERT INTO architect_sessions (id, records, title, workspace, updated, labels)
	SELECT session, 1, $5, $6, clock_timestamp(), $10::jsonb FROM held WHERE $4::integer = 0
	ON CONFLICT DO NOTHING RETURNING id
), advanced AS (
	UPDATE architect_sessions SET records = records + 1, title = $5, workspace = $6, updated = clock_timestamp()
	WHERE id = (SELECT session FROM held) AND records = $4 RETURNING id
), stored AS (
	INSERT INTO architect_records (session, seq, version, time, changes)
	SELECT id, $4, $7, $8, $9 FROM (TABLE begun UNION ALL TABLE advanced) AS accepted RETURNING seq
)
SELECT EXISTS (TABLE held), EXISTS (TABLE stored)`

func (d *database) Append(ctx context.Context, r *agent.Record) error {
	if !d.holds(r.Session) {
		unlock, err := d.Lock(ctx, r.Session)
		if err != nil {
			return err
		}
		defer unlock()
	}
	ctx, cancel := d.bound(ctx)
	defer cancel()
	var held, stored bool
	err := d.pool.QueryRow(ctx, appendRecord, r.Session, d.holder, d.lease.Seconds(), r.Seq,
		[]byte(r.Title), []byte(r.Workspace), r.Version, r.Time, []byte(r.Changes), asJSON(r.Labels)).Scan(&held, &stored)
	switch {
	case err != nil:
		return explain(err)
	case !held:
		return fmt.Errorf("%w (its lock expired, and another process took it)", agent.ErrStale)
	case !stored:
		return agent.ErrStale
	}
	return nil
}

func (d *database) Load(ctx context.Context, id string) (*agent.Session, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	rows, err := d.pool.Query(ctx, `SELECT seq, version, time, changes FROM architect_records WHERE session = $1 ORDER BY seq`, id)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	return agent.Restore(func(yield func(*agent.Record, error) bool) {
		found := false
		for rows.Next() {
			found = true
			r := &agent.Record{Session: id}
			if err := rows.Scan(&r.Seq, &r.Version, &r.Time, (*[]byte)(&r.Changes)); !yield(r, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, explain(err))
		} else if !found {
			yield(nil, fmt.Errorf("%w: %s", store.ErrNotFound, id))
		}
	})
}

func (d *database) List(ctx context.Context) ([]store.Info, error) {
	return d.ListFrom(ctx, nil, store.Info{}, math.MaxInt)
}

const listSessions = `
SELECT id, title, workspace, updated, nullif(labels, '{}') FROM architect_sessions
WHERE labels @> $1::jsonb AND ($2 = '' OR updated < $3 OR updated = $3 AND id > $2 COLLATE "C")
ORDER BY updated DESC, id COLLATE "C" LIMIT $4`

// ListFrom implements [store.Pager].
func (d *database) ListFrom(ctx context.Context, labels agent.Labels, after store.Info, limit int) ([]store.Info, error) {
	if _, err := agent.NewSessionWith("", labels); err != nil {
		return nil, nil //nolint:nilerr // no session has such labels, and jsonb may not hold them
	}
	rows, err := d.pool.Query(ctx, listSessions, asJSON(labels), after.ID, after.Updated, limit)
	if err != nil {
		return nil, explain(err)
	}
	sessions, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (info store.Info, err error) {
		var title, workspace []byte
		err = row.Scan(&info.ID, &title, &workspace, &info.Updated, &info.Labels)
		info.Title, info.Workspace = string(title), string(workspace)
		return info, err
	})
	return sessions, explain(err)
}

func asJSON(labels agent.Labels) string {
	if len(labels) == 0 {
		return "{}"
	}
	data, _ := json.Marshal(labels) // only strings
	return string(data)
}

func (d *database) Delete(ctx context.Context, id string) error {
	unlock, err := d.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	deleted, err := d.pool.Exec(ctx, `DELETE FROM architect_sessions WHERE id = $1`, id)
	if err == nil && deleted.RowsAffected() == 0 {
		return fmt.Errorf("%w: %s", store.ErrNotFound, id)
	}
	return explain(err)
}

func checkID(id string) error {
	if err := sessionid.Check(id); err != nil {
		return fmt.Errorf("%w: %w", store.ErrNotFound, err)
	}
	return nil
}

// explain tells an outage from the server's refusal of a statement.
func explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These are a broken connection, a server that is stopping or starting, and one with no connection to spare.
		if code := refusal.Code; !strings.HasPrefix(code, "08") && !strings.HasPrefix(code, "57P") && code != "53300" {
			return err
		}
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
