package process

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// PollInterval is how often the processes that outlive a command's shell are looked for.
const PollInterval = 150 * time.Millisecond

// RunTree is [Run] for a command of which nothing may be left, even if this process is killed. Its environment must be
// set, and start replaces cmd.Start.
//
// If lingering is not nil and some processes outlive the first, it is given the exit code, and RunTree waits for them.
func RunTree(ctx context.Context, cmd *exec.Cmd, start func() error, lingering func(code int)) (int, error) {
	t := tag(cmd)
	tie, untie, err := tether(t.mark)
	if err != nil {
		return -1, err
	}
	defer untie()
	defer t.sweep()
	options := Options{Start: func() error {
		err := start()
		if err == nil {
			tie(cmd.Process.Pid)
		}
		return err
	}}
	options.Stop = func() {
		Terminate(cmd)
		// A group also counts the processes that have ended and that nobody collects, as in a container with no init.
		AwaitEnd(func() bool { return runtime.GOOS != "windows" && Exists(cmd.Process.Pid) || t.alive() })
	}
	if lingering != nil {
		options.linger = func(code int) error { return t.await(ctx, func() { lingering(code) }) }
	}
	return Run(ctx, cmd, options)
}

// await returns when no process of the tree is left. It calls tell if one is still there after a first pause.
func (t tree) await(ctx context.Context, tell func()) error {
	for round := 0; t.alive(); round++ {
		if round == 1 {
			tell()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(PollInterval):
		}
	}
	return nil
}

func (t tree) alive() bool {
	if runtime.GOOS == "linux" {
		found := func(*os.Process) bool { return true }
		return t.each(found) || t.each(found) //nolint:staticcheck // one may have forked and ended during the first look
	}
	return groupExists(t.cmd.Process.Pid)
}
