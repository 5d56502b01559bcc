// Command architect runs a coding agent in a terminal or in CI. See the README for its use.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/architect-sdk/architect/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
