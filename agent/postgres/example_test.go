package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/provider/providertest"
)

func Example() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	sessions, err := postgres.Open(ctx, pool)
	if err != nil {
		log.Fatal(err)
	}
	a, err := architect.New(providertest.Say("Hello."), architect.WithStore(sessions))
	if err != nil {
		log.Fatal(err)
	}
	session, err := architect.Ask(ctx, a, "Say hello.")
	fmt.Println("any replica can now load", session.ID(), err)
}

// An outage is told apart from other faults, so that a service knows to try again.
func Example_outage() {
	ctx := context.Background()
	config, err := pgxpool.ParseConfig("postgres://app@127.0.0.1/app")
	if err != nil {
		log.Fatal(err)
	}
	config.ConnConfig.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("the network is down") }
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	_, err = postgres.Open(ctx, pool)
	fmt.Println(errors.Is(err, postgres.ErrUnavailable))
	// Output: true
}
