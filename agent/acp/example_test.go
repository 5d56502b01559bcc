package acp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/acp"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/mcp"
)

func ExampleServe() {
	model := providertest.New(providertest.Say("Hello."))
	open := func(ctx context.Context, dir string, servers []mcp.Server) (*acp.Setup, error) {
		remote, faults := mcp.Connect(ctx, servers...)
		if len(faults) > 0 {
			remote.Close()
			return nil, faults[0]
		}
		return &acp.Setup{
			Close: remote.Close,
			Agent: func(string) (agent.Agent, error) {
				return architect.New(model, architect.WithWorkspace(dir), architect.WithProfile(agent.Build()),
					architect.WithTools(interact.WriteTodos(acp.ShowPlan)), architect.WithTools(remote.Tools()...))
			},
		}, nil
	}

	// A real program passes os.Stdin and os.Stdout. Here two pipes stand for the editor.
	in, toAgent := io.Pipe()
	fromAgent, out := io.Pipe()
	defer toAgent.Close()
	go func() { _ = acp.Serve(context.Background(), in, out, open, acp.WithIdentity("my-agent", "1.0")) }()

	fmt.Fprintln(toAgent, `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}`)
	var reply struct {
		Result struct{ AgentInfo struct{ Name string } }
	}
	err := json.NewDecoder(fromAgent).Decode(&reply)
	fmt.Println(reply.Result.AgentInfo.Name, err)
	// Output: my-agent <nil>
}
