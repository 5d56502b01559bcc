package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/process"
)

// runOutliving runs a command unconfined, so that it can go on after this process has ended. Nothing ties the two
// together, and the command writes to a file, because writing to a pipe with no reader would end it.
func runOutliving(ctx context.Context, cmd *exec.Cmd, lingering func(code int)) (int, error) {
	log, err := files.Nameless()
	if err != nil {
		return -1, err
	}
	defer log.Close()
	if cmd.Stdout != nil {
		defer follow(log, cmd.Stdout)()
	}
	cmd.Stdout = nil
	code, err := process.Run(ctx, cmd, process.Options{KeepChildren: lingering != nil, Start: func() error {
		cmd.Stdout, cmd.Stderr = log, log // set any earlier, they would be replaced by a pipe
		return cmd.Start()
	}})
	// A negative id stands for the process's group.
	for round := 0; err == nil && lingering != nil && process.Exists(-cmd.Process.Pid); round++ {
		if round == 1 {
			lingering(code)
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
			case <-time.After(process.PollInterval):
			}
			if info, err := file.Stat(); err == nil {
				n, _ := io.Copy(to, io.NewSectionReader(file, offset, max(info.Size()-offset, 0))) // the next round tries again
				offset += n
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
