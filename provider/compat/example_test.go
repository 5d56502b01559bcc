package compat_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/compat"
)

func ExampleNew() {
	p := compat.New("qwen3-coder", provider.WithBaseURL("http://localhost:8080/v1"))

	// Pass p to architect.New. Nothing is contacted until the first request.
	model := provider.Describe(context.Background(), p, nil)
	fmt.Println(model)
	// Output: openai/qwen3-coder
}
