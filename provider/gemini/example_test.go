package gemini_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/gemini"
)

func ExampleNew() {
	p := gemini.New("gemini-3.5-flash", provider.WithEffort("low"))

	// Pass p to architect.New. Nothing is contacted until the first request.
	model := provider.Describe(context.Background(), p, nil)
	fmt.Println(model)
	// Output: gemini/gemini-3.5-flash
}
