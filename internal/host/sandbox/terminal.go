package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/process"
)

// useTerminal puts a new terminal between cmd and its streams. Call finish after cmd has ended.
func (p *policy) useTerminal(cmd *exec.Cmd, kind host.SandboxKind) (finish func(), err error) {
	ours, theirs, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("opening a terminal: %w", err)
	}
	_ = pty.Setsize(ours, &pty.Winsize{Rows: 50, Cols: 160}) // it works with no size too
	p.terminal = theirs.Name()
	if input := cmd.Stdin; input != nil {
		go typeInto(ours, input)
	}
	output, copied := cmd.Stdout, make(chan struct{})
	if output == nil {
		output = io.Discard
	}
	go func() {
		defer close(copied)
		_, _ = io.Copy(output, ours) // it ends in an error when the last process has closed the terminal
	}()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	if kind != host.Bubblewrap {
		process.UseTerminal(cmd)
	}
	return func() {
		theirs.Close()
		late := time.AfterFunc(200*time.Millisecond, func() { ours.Close() })
		<-copied
		late.Stop()
		ours.Close()
	}, nil
}

// typeInto passes input on, and presses Ctrl-D at its end, as a terminal cannot be closed halfway.
func typeInto(terminal *os.File, input io.Reader) {
	if _, err := io.Copy(terminal, input); err == nil {
		_, _ = terminal.WriteString("\x04")
	}
}
