package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrationLock is the key of the advisory lock under which replicas migrate in turn: "architec" in ASCII.
const migrationLock int64 = 0x6172636869746563

// migrations lead from each version of the schema to the next. Add to the end, and never change one.
// What a user or a model wrote is bytea, as neither text nor jsonb can hold a NUL.
var migrations = [...]string{`
CREATE TABLE architect_schema (version integer NOT NULL);
INSERT INTO architect_schema VALUES (0);
CREATE TABLE architect_sessions (
	id        text PRIMARY KEY,
	records   integer NOT NULL,
	title     bytea NOT NULL,
	workspace bytea NOT NULL,
	updated   timestamptz NOT NULL
);
CREATE TABLE architect_records (
	session text REFERENCES architect_sessions ON DELETE CASCADE,
	seq     integer,
	version integer NOT NULL,
	time    timestamptz NOT NULL,
	changes bytea NOT NULL,
	PRIMARY KEY (session, seq)
);
CREATE TABLE architect_locks (
	session text PRIMARY KEY,
	holder  text NOT NULL,
	expires timestamptz NOT NULL
)`, `
CREATE TABLE architect_accounts (
	name  text PRIMARY KEY,
	spent bigint NOT NULL
);
CREATE TABLE architect_holds (
	account text REFERENCES architect_accounts ON DELETE CASCADE,
	id      text,
	amount  bigint NOT NULL,
	expires timestamptz NOT NULL,
	PRIMARY KEY (account, id)
)`, `
ALTER TABLE architect_sessions ADD labels jsonb NOT NULL DEFAULT '{}';
CREATE INDEX architect_sessions_labels ON architect_sessions USING gin (labels jsonb_path_ops);
CREATE TABLE architect_runs (
	session text PRIMARY KEY,
	last    bigint NOT NULL,
	due     boolean NOT NULL,
	state   bytea NOT NULL,
	touched timestamptz NOT NULL
);
CREATE INDEX architect_runs_due ON architect_runs (session) WHERE due;
CREATE TABLE architect_events (
	session text REFERENCES architect_runs ON DELETE CASCADE,
	seq     bigint,
	event   bytea NOT NULL,
	PRIMARY KEY (session, seq)
)`,
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	var version int
	// At a stricter level, a replica that waited would not see what the one before it did.
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
			return err
		}
		if version, err = schemaVersion(ctx, tx); err != nil || version >= len(migrations) {
			return err
		}
		for _, migration := range migrations[version:] {
			if _, err := tx.Exec(ctx, migration); err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `UPDATE architect_schema SET version = $1`, len(migrations))
		return err
	})
	if version > len(migrations) {
		return fmt.Errorf("%w (schema %d; this one knows up to %d)", ErrSchema, version, len(migrations))
	}
	return explain(err)
}

// schemaVersion only reads, so a role that may not create tables can open a database that is up to date.
func schemaVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	var exists bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'architect_schema')`).Scan(&exists)
	if exists {
		err = tx.QueryRow(ctx, `SELECT version FROM architect_schema`).Scan(&version)
	}
	return version, err
}
