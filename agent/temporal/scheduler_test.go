package temporal_test

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/replicatest"
	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/agent/runs/runstest"
	"github.com/architect-sdk/architect/agent/temporal"
)

// openReplica leaves its connections open, as a process does.
func openReplica(ctx context.Context, name string, a agent.Agent, options ...runs.Option) (*runs.Runs, error) {
	w := &world{name: name}
	if err := w.connect(ctx); err != nil {
		return nil, err
	}
	return w.replicaWith(ctx, a, options...)
}

func (w *world) replica(ctx context.Context, a agent.Agent) (*runs.Runs, error) {
	return w.replicaWith(ctx, a)
}

func (w *world) replicaWith(ctx context.Context, a agent.Agent, options ...runs.Option) (*runs.Runs, error) {
	sessions, err := postgres.Open(ctx, w.pool, postgres.WithLease(4*time.Second))
	if err != nil {
		return nil, err
	}
	log, err := postgres.OpenLog(ctx, w.pool, postgres.WithLease(4*time.Second))
	if err != nil {
		return nil, err
	}
	return runs.New(ctx, a, sessions, log, temporal.NewScheduler(w.connection, w.name, temporal.WithHeartbeat(4*time.Second)), options...)
}

func TestTemporalAndPostgresConform(t *testing.T) {
	needServices(t)
	runstest.Conform(t, func(t *testing.T) runstest.Engine { return serialWorld(t).replica })
}

func TestTwoHundredRunsOutliveAKilledReplica(t *testing.T) { replicatest.Kill(t, serialWorld(t).name) }

func BenchmarkTemporalAndPostgres(b *testing.B) {
	needServices(b)
	name := "bench_" + strings.ToLower(rand.Text())
	replicatest.Benchmark(b, func(a agent.Agent) (*runs.Runs, error) { return openReplica(b.Context(), name, a) })
}

func needServices(t testing.TB) {
	if os.Getenv("ARCHITECT_TEST_POSTGRES") == "" || os.Getenv("ARCHITECT_TEST_TEMPORAL") == "" {
		t.Skip("needs PostgreSQL and Temporal: run under .ci/services")
	}
}

// A replayRegistry gives a replayer the workflows, and drops the activities.
type replayRegistry struct {
	worker.Registry
	replayer worker.WorkflowReplayer
}

func (r replayRegistry) RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions) {
	r.replayer.RegisterWorkflowWithOptions(w, options)
}

func (replayRegistry) RegisterActivityWithOptions(any, activity.RegisterOptions) {}

func TestAWorkflowOfTheFirstVersionReplays(t *testing.T) {
	replayer := worker.NewWorkflowReplayer()
	temporal.Register(replayRegistry{replayer: replayer}, nil, nil)
	is.New(t).NoErr(replayer.ReplayWorkflowHistoryFromJSONFile(quiet, "testdata/workflow1.json"))
}
