package runstest_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/agent/runs/runstest"
	"github.com/architect-sdk/architect/provider/providertest"
)

func inFolder(t *testing.T) runstest.Engine {
	dir := t.TempDir()
	return func(ctx context.Context, a agent.Agent) (*runs.Runs, error) { return runs.Open(ctx, dir, a) }
}

func TestAFolderConforms(t *testing.T) { runstest.Conform(t, inFolder) }

// An Engine makes replicas that see each other's work, as these two do. In a test, return it from Conform's open function.
func ExampleEngine() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	var engine runstest.Engine = func(ctx context.Context, a agent.Agent) (*runs.Runs, error) { return runs.Open(ctx, dir, a) }

	ctx, greeter := context.Background(), agent.Step(providertest.PerSession(providertest.Say("Hello.")))
	here, _ := engine(ctx, greeter)
	defer here.Close(ctx)
	there, _ := engine(ctx, greeter)
	defer there.Close(ctx)

	session := agent.NewSession()
	session.Say("Hi.")
	_ = here.Start(ctx, session)
	ended, err := there.Wait(ctx, session.ID())
	fmt.Println(ended.Answer(), err)
	// Output: Hello. <nil>
}
