// Command architect runs a coding agent in a terminal or in CI. See the README for its use.
package main

import (
	"context"
	"os"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func main() {
	// Some editors start their agent with no variable but PATH.
	if _, err := os.UserHomeDir(); err != nil {
		if account, err := user.Current(); err == nil {
			_ = os.Setenv("HOME", account.HomeDir) // if this fails, loading the configuration says what is missing
		}
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed pipe is an error, and the run ends in order
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endings...)
	ctx := terminal.UntilSignal(context.Background(), signals)
	fatal := make(chan os.Signal, 1)
	signal.Notify(fatal, syscall.SIGQUIT)
	context.AfterFunc(ctx, func() { signal.Notify(fatal, endings...) }) // a second signal ends the process at once
	go dieOf(ctx, fatal)
	os.Exit(cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}

// dieOf restores the terminal when a signal arrives, and then lets the signal have its default effect.
func dieOf(ctx context.Context, fatal <-chan os.Signal) {
	for received := range fatal {
		terminal.Restore(ctx)
		signal.Reset(received)
		if self, err := os.FindProcess(os.Getpid()); err != nil || self.Signal(received) != nil { // as on Windows
			os.Exit(130)
		}
	}
}
