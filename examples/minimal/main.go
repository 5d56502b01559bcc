// Minimal runs an agent in the current folder, with one tool of its own.
package main

import (
	"context"
	"log"
	"os"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/tool"
)

func main() {
	host := tool.Func("host", "Name this machine.", func(context.Context, struct{}) (string, error) { return os.Hostname() })
	a, err := architect.New(anthropic.New("claude-sonnet-4-6"), architect.WithWorkspace("."), architect.WithTools(host))
	if err == nil {
		_, err = architect.Ask(context.Background(), a, "Write this machine's name to HOST.txt.")
	}
	if err != nil {
		log.Fatal(err)
	}
}
