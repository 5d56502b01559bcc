package openai_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/openai"
)

func ExampleNew() {
	p := openai.New("gpt-5.4", provider.WithEffort("high"))

	// Pass p to architect.New. Nothing is contacted until the first request.
	model := provider.Describe(context.Background(), p, nil)
	fmt.Println(model)
	// Output: openai/gpt-5.4
}
