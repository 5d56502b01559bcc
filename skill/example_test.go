package skill_test

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/skill"
)

func Example() {
	library := skill.New(skill.WithHome("testdata"))
	prompt, _ := library.Prompt(context.Background())
	fmt.Print(prompt)
	// Output:
	// # Skills
	// When one of these fits the task, call load_skill before you start.
	// - release: Cut a release: changelog, tag, push
}
