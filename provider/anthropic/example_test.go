package anthropic_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/anthropic"
)

func ExampleNew() {
	p := anthropic.New("claude-sonnet-4-6", provider.WithEffort("medium"))

	// Pass p to architect.New. Nothing is contacted until the first request.
	model := provider.Describe(context.Background(), p, nil)
	fmt.Println(model)
	// Output: anthropic/claude-sonnet-4-6
}
