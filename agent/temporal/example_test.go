package temporal_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/agent/temporal"
	"github.com/architect-sdk/architect/provider/providertest"
)

var quiet = temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler))

func Example() {
	ctx := context.Background()
	connection, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()
	sessions := store.Files("sessions") // or postgres.Open, for several machines
	a, err := architect.New(providertest.Say("Hello."))
	if err != nil {
		log.Fatal(err)
	}

	w := worker.New(connection, "agents", worker.Options{})
	temporal.Register(w, sessions, func(ctx context.Context, _ string, session *agent.Session) error { return a.Run(ctx, session) })
	if err := w.Start(); err != nil {
		log.Fatal(err)
	}
	defer w.Stop()

	runs := temporal.NewClient(connection, "agents", sessions)
	session := agent.NewSession()
	session.Say("Say hello.")
	if err := runs.Start(ctx, "acme", session); err != nil {
		log.Fatal(err)
	}
	if session, err = runs.Wait(ctx, session.ID()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(session.Answer())
}

// The request travels in the session, and so through the store: Start takes no prompt.
func ExampleClient_Start() {
	connection, err := client.NewLazyClient(client.Options{Logger: quiet})
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	runs := temporal.NewClient(connection, "agents", store.Files(os.TempDir()))
	fmt.Println(runs.Start(context.Background(), "acme", agent.NewSession()))
	// Output: the session has no request: call Say first
}
