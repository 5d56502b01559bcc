package runs_test

import (
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/replicatest"
	"github.com/architect-sdk/architect/agent/runs"
)

func TestMain(m *testing.M) {
	if replicatest.Serve(os.Stdout, runs.Open) {
		return
	}
	goleak.VerifyTestMain(m)
}

func TestTwoHundredRunsOutliveAKilledProcess(t *testing.T) { replicatest.Kill(t, t.TempDir()) }

func BenchmarkFolder(b *testing.B) {
	dir := b.TempDir()
	replicatest.Benchmark(b, func(a agent.Agent) (*runs.Runs, error) { return runs.Open(b.Context(), dir, a) })
}
