package ollama_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/ollama"
)

func ExampleNew() {
	p := ollama.New("qwen3-coder", provider.WithWindow(65536))

	// Pass p to architect.New. Nothing is contacted until the first request.
	model := provider.Describe(context.Background(), p, nil)
	fmt.Println(model, model.Window)
	// Output: ollama/qwen3-coder 65536
}
