package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
)

type eventLog struct{ db *database }

// OpenLog returns a log of events for [runs.New], in the same database as the store. It makes or migrates the tables
// as [Open] does. A reader uses a connection only while it fetches, so a small pool serves many clients.
func OpenLog(ctx context.Context, pool *pgxpool.Pool, options ...Option) (runs.Log, error) {
	db, err := open(ctx, pool, options)
	if err != nil {
		return nil, err
	}
	return eventLog{db}, nil
}

func (l eventLog) Head(ctx context.Context, session string) (head runs.Head, err error) {
	ctx, cancel := l.db.bound(ctx)
	defer cancel()
	err = l.db.pool.QueryRow(ctx, `SELECT last, due, state FROM architect_runs WHERE session = $1`, session).
		Scan(&head.Last, &head.Due, (*[]byte)(&head.State))
	if errors.Is(err, pgx.ErrNoRows) {
		return runs.Head{}, nil
	}
	return head, explain(err)
}

const lastsOf = `
SELECT coalesce(last, 0) FROM unnest($1::text[]) WITH ORDINALITY AS asked (session, place)
LEFT JOIN architect_runs USING (session) ORDER BY place`

func (l eventLog) Lasts(ctx context.Context, sessions []string) ([]int64, error) {
	rows, _ := l.db.pool.Query(ctx, lastsOf, sessions) // the rows have the error too
	lasts, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	return lasts, explain(err)
}

// appendEvents takes the head's row first. Of two that append at once, the second then finds another number there.
const appendEvents = `
WITH begun AS (
	INSERT INTO architect_runs SELECT $1, $3, $4, $5, clock_timestamp() WHERE $2::bigint = 0
	ON CONFLICT DO NOTHING RETURNING session
), advanced AS (
	UPDATE architect_runs SET last = $3, due = $4, state = $5, touched = clock_timestamp()
	WHERE session = $1 AND last = $2 RETURNING session
)
INSERT INTO architect_events
SELECT session, $2 + place, event FROM (TABLE begun UNION ALL TABLE advanced) AS accepted, unnest($6::bytea[]) WITH ORDINALITY AS new (event, place)`

func (l eventLog) Append(ctx context.Context, session string, head runs.Head, events []json.RawMessage) error {
	ctx, cancel := l.db.bound(ctx)
	defer cancel()
	rows := make([][]byte, len(events))
	for i, event := range events {
		rows[i] = event
	}
	added, err := l.db.pool.Exec(ctx, appendEvents, session, head.Last-int64(len(events)), head.Last, head.Due, []byte(head.State), rows)
	const lostRace = "40001" // as a database that is set to a stricter level of isolation reports it
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lostRace || err == nil && added.RowsAffected() == 0 {
		return agent.ErrStale
	}
	return explain(err)
}

// readEvents gives a page of up to 500 events, and ends it with the one that passes 4 MB.
const readEvents = `
SELECT event FROM (
	SELECT seq, event, sum(length(event)) OVER (ORDER BY seq) - length(event) AS before
	FROM architect_events WHERE session = $1 AND seq > $2 AND seq <= $2 + 500
) AS page WHERE before < 4000000 ORDER BY seq`

func (l eventLog) Read(ctx context.Context, session string, after int64) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		for seen := after; ; {
			page, err := l.page(ctx, session, seen)
			if err != nil {
				yield(nil, err)
			}
			if len(page) == 0 {
				return
			}
			for _, event := range page {
				if !yield(event, nil) {
					return
				}
			}
			seen += int64(len(page))
		}
	}
}

func (l eventLog) page(ctx context.Context, session string, after int64) ([][]byte, error) {
	ctx, cancel := l.db.bound(ctx)
	defer cancel()
	rows, _ := l.db.pool.Query(ctx, readEvents, session, after) // as in Lasts
	page, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	return page, explain(err)
}

// takeDue gives each session that nobody works on to one replica, once in a lease.
const takeDue = `
UPDATE architect_runs SET touched = clock_timestamp() WHERE session IN (
	SELECT session FROM architect_runs AS run
	WHERE due AND touched < statement_timestamp() - make_interval(secs => $1)
	AND NOT EXISTS (SELECT FROM architect_locks WHERE session = run.session AND expires > statement_timestamp())
	LIMIT 1000 FOR UPDATE SKIP LOCKED
) RETURNING session`

func (l eventLog) Due(ctx context.Context) ([]string, error) {
	ctx, cancel := l.db.bound(ctx)
	defer cancel()
	rows, _ := l.db.pool.Query(ctx, takeDue, l.db.lease.Seconds()) // as in Lasts
	due, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return due, explain(err)
}

func (l eventLog) Delete(ctx context.Context, session string) error {
	_, err := l.db.pool.Exec(ctx, `DELETE FROM architect_runs WHERE session = $1`, session)
	return explain(err)
}
