package mcpserver_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/architect-sdk/architect/agent/mcpserver"
	"github.com/architect-sdk/architect/tool"
)

func Example() {
	status := tool.Func("status", "Say how the build is doing.",
		func(context.Context, struct{}) (string, error) { return "green", nil }, tool.ReadOnly())
	server, err := mcpserver.New([]tool.Tool{status})
	if err != nil {
		log.Fatal(err)
	}

	// A real server is given os.Stdin and os.Stdout.
	in := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"status"}}`)
	var out strings.Builder
	if err := server.Serve(context.Background(), in, &out); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Split(out.String(), "\n")[1])
	// Output: {"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"green"}]}}
}
