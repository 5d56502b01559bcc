// Package postgres saves sessions in PostgreSQL, so that any replica of a service can continue any session.
//
//	sessions, err := postgres.Open(ctx, pool)
//	if err != nil {
//		return err
//	}
//	a, err := architect.New(model, architect.WithStore(sessions))
//
// It is a module of its own, so that other programs do not depend on the database driver.
//
// A session's lock is a lease that its process renews. A replica that has lost its lease can save nothing more, and so
// starts no further change.
package postgres
