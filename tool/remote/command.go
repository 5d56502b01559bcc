package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
)

// Command returns a Dialer that starts a program, whose input and output lead to a host:
//
//	remote.Command("ssh", "box", "architect-host", "/srv/shop")
//
// The program has no terminal, so it cannot ask for a password.
func Command(program string, args ...string) Dialer {
	return func(context.Context) (io.ReadWriteCloser, error) { return start(exec.Command(program, args...)) }
}

// A child is a program's input and output as one stream.
type child struct {
	cmd       *exec.Cmd
	input     io.WriteCloser
	output    *os.File
	complaint *process.Output
	exited    chan struct{}
	exitErr   error // set by then
	closing   sync.Once
}

func start(cmd *exec.Cmd) (io.ReadWriteCloser, error) {
	process.Isolate(cmd) // Ctrl-C must not cut the stream, as the run has yet to end in order
	c := &child{cmd: cmd, complaint: &process.Output{MaxBytes: 2000}, exited: make(chan struct{})}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// With a pipe of our own, what the program wrote last can still be read after it has ended.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer theirs.Close()
	c.input, c.output = input, output
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, c.complaint, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	go func() {
		c.exitErr = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) Write(p []byte) (int, error) { return c.input.Write(p) }

// Read gives, in the place of the end, what the program has said of its failure.
func (c *child) Read(p []byte) (int, error) {
	n, err := c.output.Read(p)
	if !errors.Is(err, io.EOF) || !c.exitsWithin(time.Second) || c.cmd.ProcessState.Success() {
		return n, err
	}
	if said := text.Line(c.complaint.String()); said != "" {
		return n, errors.New(said)
	}
	return n, fmt.Errorf("%s: %w", filepath.Base(c.cmd.Path), c.exitErr)
}

func (c *child) exitsWithin(limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c.exited:
		return true
	case <-timer.C:
		return false
	}
}

// Close gives the host a moment to end its commands.
func (c *child) Close() error {
	c.closing.Do(func() {
		_ = errors.Join(c.input.Close(), c.output.Close()) // the program may have ended
		if !c.exitsWithin(3 * time.Second) {
			process.Kill(c.cmd)
			<-c.exited
		}
	})
	return nil
}
