package architect_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
)

// A dry run gives a patch and writes nothing. For a real model, use anthropic.New or another provider.
func Example() {
	checkout, _ := os.MkdirTemp("", "checkout")
	defer os.RemoveAll(checkout)
	model := providertest.New(
		providertest.Call("write_file", `{"path": "NOTES", "content": "Ship on Mondays.\n"}`),
		providertest.Say("Added the note."),
	)

	a, err := architect.New(model, architect.WithWorkspace(checkout), architect.WithDryRun())
	if err != nil {
		log.Panic(err)
	}
	session, err := architect.Ask(context.Background(), a, "Note down when we ship.")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(session.Answer(), session.FilesChanged()) // session.Diff has the patch
	// Output: Added the note. [NOTES]
}

func ExampleAskFor() {
	type review struct {
		Approve bool     `json:"approve"`
		Issues  []string `json:"issues"`
	}
	a, _ := architect.New(providertest.New(
		providertest.Say("It needs a test."), // not JSON, so it goes back
		providertest.Say(`{"approve": false, "issues": ["no test"]}`),
	))
	fmt.Println(architect.AskFor[review](context.Background(), a, "Review the change."))
	// Output: {false [no test]} <nil>
}

func ExampleStream() {
	a, _ := architect.New(providertest.New(providertest.Say("Word by word.")))
	session := agent.NewSession()
	session.Say("Say something.")
	for event, err := range architect.Stream(context.Background(), a, session) {
		if err != nil {
			log.Panic(err)
		}
		if event.Kind == hook.Text {
			fmt.Print(event.Text)
		}
	}
	// Output: Word by word.
}
