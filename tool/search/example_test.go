package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

func Example() {
	ws, err := workspace.Open(".")
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	ctx := workspace.With(context.Background(), ws)
	result, _ := agent.Call(ctx, search.Code(), tool.Call{Args: []byte(`{"pattern": "^package", "file_pattern": "example*", "context_lines": 0}`)})
	fmt.Println(result.Text())
	// Output: example_test.go:1:package search_test
}
