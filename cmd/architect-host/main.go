// Command architect-host serves a workspace to an agent on another machine. It is architect host alone, small enough
// to copy into any image. Build it with CGO_ENABLED=0, so that it needs no library there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/architect-sdk/architect/internal/host/link"
)

func main() {
	args := os.Args[1:]
	if len(args) > 1 && args[0] == "host" { // so one line can start either program
		args = args[1:]
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a cut stream is an error, and the host ends in order
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := link.Main(ctx, args, os.Stdin, os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "architect-host:", err)
		os.Exit(1)
	}
}
