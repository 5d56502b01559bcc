package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/process"
)

const keptJobDescription = "Get a job's new output, or stop it. Jobs go on after the run."

var errKeepConfined = errors.New("jobs can outlive the run only with no sandbox, as a sandbox ends with its run")

// A keeper runs commands on this machine, unconfined, so that they can go on after this process has ended.
// Nothing ties them to it, and they write to a file, because writing to a pipe with no reader would end them.
type keeper struct{ replaced Runner }

func (k keeper) Unwrap() Runner { return k.replaced }

func (keeper) Run(ctx context.Context, command Command) (int, error) {
	program, err := process.Shell()
	if err != nil {
		return -1, err
	}
	log, err := os.CreateTemp("", "architect-job")
	if err != nil {
		return -1, err
	}
	defer log.Close()
	_ = os.Remove(log.Name()) // it lasts while it is open; Windows leaves it to the temporary folder
	defer follow(log, command.Output)()

	cmd := &exec.Cmd{Path: program, Args: []string{program, "-c", "--", command.Line}, Dir: command.Dir, Env: slices.Concat(command.HostEnv, command.Env)}
	if command.Input != nil {
		cmd.Stdin = command.Input
	}
	code, err := process.Run(ctx, cmd, process.Options{KeepChildren: command.Lingering != nil, Start: func() error {
		cmd.Stdout, cmd.Stderr = log, log // set any earlier, they would be replaced by a pipe
		return cmd.Start()
	}})
	// A negative id stands for the process's group.
	for round := 0; err == nil && command.Lingering != nil && process.Exists(-cmd.Process.Pid); round++ {
		if round == 1 {
			command.Lingering(code)
		}
		select {
		case <-ctx.Done():
			process.Kill(cmd)
			err = ctx.Err()
		case <-time.After(process.PollInterval):
		}
	}
	return code, err
}

// follow copies what is added to a file, until stop is called.
func follow(file *os.File, to io.Writer) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var offset int64
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(liveInterval):
			}
			if info, err := file.Stat(); err == nil {
				n, _ := io.Copy(to, io.NewSectionReader(file, offset, max(info.Size()-offset, 0))) // the next round tries again
				offset += n
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
