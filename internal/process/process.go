// Package process runs child processes that have no terminal and end together with all that they start.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	grace = time.Second            // between the request to end and the kill
	drain = 200 * time.Millisecond // for output from a process that outlives the first
)

// Shell returns the program that runs command lines: bash, which models and people write for, or else sh.
func Shell() (string, error) {
	for _, name := range []string{"/bin/bash", "bash", "/bin/sh", "sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("there is no shell to run commands: put bash or sh on PATH")
}

// Options adjust [Run].
type Options struct {
	// Start replaces cmd.Start.
	Start func() error
	// KeepChildren spares what the process leaves in the background when it ends by itself.
	KeepChildren bool

	// Stop replaces the way in which the group is asked to end. It returns when the group has, or its time is up.
	Stop func()
	// linger is called when the process has ended by itself, while its output is still read.
	linger func(code int) error
}

// Run runs cmd, made with [exec.Command], in a group of its own. It returns when that process ends, and kills what is
// left of the group. If ctx ends first, the group is asked to end, killed a second later, and the error is ctx's.
// The code of a process that a signal ended is 128 plus the signal, as in a shell.
// If cmd.Stderr is nil, both streams go to cmd.Stdout, in the order written.
func Run(ctx context.Context, cmd *exec.Cmd, options Options) (code int, err error) {
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	Isolate(cmd)
	cmd.WaitDelay = drain
	finish, err := pipeOutput(cmd)
	defer finish()
	if err != nil {
		return -1, err
	}
	if options.Start == nil {
		options.Start = cmd.Start
	}
	if options.Stop == nil {
		options.Stop = func() { stopGroup(cmd) }
	}
	if err := options.Start(); err != nil {
		return -1, err
	}

	exited := make(chan struct{})
	var watcher sync.WaitGroup
	var stopped error
	watcher.Go(func() {
		select {
		case <-exited:
		case <-ctx.Done():
			stopped = ctx.Err()
			options.Stop()
			Kill(cmd)
		}
	})
	err = cmd.Wait()
	close(exited)
	watcher.Wait()
	if stopped == nil && options.linger != nil && cmd.ProcessState != nil {
		stopped = options.linger(exitCode(cmd.ProcessState))
		if stopped != nil {
			options.Stop()
		}
	}
	if stopped != nil || !options.KeepChildren {
		Kill(cmd)
	}
	if cmd.ProcessState == nil {
		return -1, err
	}
	return exitCode(cmd.ProcessState), stopped
}

// stopGroup waits for the whole group. A shell ends at once, while the program that it ran still cleans up.
func stopGroup(cmd *exec.Cmd) {
	Terminate(cmd)
	AwaitEnd(func() bool { return groupExists(cmd.Process.Pid) })
}

// AwaitEnd gives processes that were asked to end their second to do so.
func AwaitEnd(alive func() bool) {
	for deadline := time.Now().Add(grace); alive() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// pipeOutput copies the output itself, as cmd.Wait would wait for background processes that hold it open.
func pipeOutput(cmd *exec.Cmd) (finish func(), err error) {
	var readers, writers []*os.File
	var copying sync.WaitGroup
	finish = func() {
		closeAll(writers)
		late := time.AfterFunc(drain, func() { closeAll(readers) })
		copying.Wait()
		late.Stop()
		closeAll(readers)
	}
	streams := []*io.Writer{&cmd.Stdout, &cmd.Stderr}
	shared := cmd.Stderr == nil
	for _, stream := range streams {
		to := *stream
		if to == nil || isTerminal(cmd, to) {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return finish, err
		}
		readers, writers, *stream = append(readers, r), append(writers, w), w
		copying.Go(func() { _, _ = io.Copy(to, r) }) // it ends in an error when the reader is closed
	}
	if shared {
		cmd.Stderr = cmd.Stdout
	}
	return finish, nil
}

// isTerminal reports a stream that is the command's input too.
func isTerminal(cmd *exec.Cmd, stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && cmd.Stdin == io.Reader(file)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
