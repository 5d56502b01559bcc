package temporal_test

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/matryer/is"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/agent/temporal"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A world is one test's task queue and database schema, which share a name.
type world struct {
	*testing.T
	is         *is.I
	ctx        context.Context
	name       string
	connection client.Client
	pool       *pgxpool.Pool
	sessions   store.Store
	runs       *temporal.Client
}

func newWorld(t *testing.T) *world {
	needServices(t)
	t.Parallel()
	return serialWorld(t)
}

func serialWorld(t *testing.T) *world {
	needServices(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &world{T: t, is: is.New(t), ctx: ctx, name: "test_" + strings.ToLower(rand.Text())}
	w.is.NoErr(w.connect(ctx))
	t.Cleanup(func() {
		_, err := w.pool.Exec(context.Background(), "DROP SCHEMA "+w.name+" CASCADE")
		w.pool.Close()
		w.connection.Close()
		w.is.NoErr(err)
	})
	w.runs = temporal.NewClient(w.connection, w.name, w.sessions, temporal.WithHeartbeat(4*time.Second))
	return w
}

func (w *world) connect(ctx context.Context) error {
	config, err := pgxpool.ParseConfig(os.Getenv("ARCHITECT_TEST_POSTGRES"))
	if err != nil {
		return err
	}
	config.MaxConns, config.ConnConfig.RuntimeParams["search_path"] = 4, w.name
	if w.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	if _, err := w.pool.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+w.name); err != nil {
		return err
	}
	if w.sessions, err = postgres.Open(ctx, w.pool, postgres.WithLease(4*time.Second)); err != nil {
		return err
	}
	w.connection, err = client.Dial(client.Options{HostPort: os.Getenv("ARCHITECT_TEST_TEMPORAL"), Logger: quiet})
	return err
}

// serve runs a worker in this process.
func (w *world) serve(a agent.Agent) worker.Worker {
	local := worker.New(w.connection, w.name, worker.Options{MaxHeartbeatThrottleInterval: time.Second})
	temporal.Register(local, w.sessions, func(ctx context.Context, _ string, s *agent.Session) error { return a.Run(ctx, s) })
	w.is.NoErr(local.Start())
	w.Cleanup(local.Stop)
	return local
}

func (w *world) start(tenant, request string) (id string) {
	s := agent.NewSession()
	s.Say(request)
	w.is.NoErr(w.runs.Start(w.ctx, tenant, s))
	return s.ID()
}

func (w *world) awaitPause(id string) *agent.Pause {
	for {
		pause, err := w.runs.Waiting(w.ctx, id)
		if pause != nil {
			return pause
		}
		if w.ctx.Err() != nil {
			w.Fatal("no pause came: ", err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (w *world) history(id string) string {
	var all strings.Builder
	for events := w.connection.GetWorkflowHistory(w.ctx, "architect-"+id, "", false, 0); events.HasNext(); {
		event, err := events.Next()
		w.is.NoErr(err)
		all.WriteString(event.String())
	}
	return all.String()
}

func results(messages []provider.Message) (all []tool.Result) {
	for _, message := range messages {
		if message.Role == provider.Tool {
			all = append(all, *message.Parts[0].Result)
		}
	}
	return all
}

func requests(s *agent.Session) (count int) {
	for _, message := range s.Messages() {
		if message.IsRequest() {
			count++
		}
	}
	return count
}
