// Command architect runs a coding agent in a terminal or in CI. See the README for its use.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func main() {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed pipe is an error, and the run ends in order
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endings...)
	ctx := terminal.UntilSignal(context.Background(), signals)
	context.AfterFunc(ctx, func() { signal.Stop(signals) }) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
