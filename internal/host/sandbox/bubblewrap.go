package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/process"
)

func (b *box) useBubblewrap() (err error) {
	if b.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return errors.New("bwrap is not on PATH; install the bubblewrap package")
	}
	b.nsenter, _ = exec.LookPath("nsenter") // without it, each command has a loopback of its own
	b.launch, b.try = b.runBubblewrap, b.tryBubblewrap
	return nil
}

// tryBubblewrap is needed because being installed proves little: containers and AppArmor often forbid the namespaces.
func (b *box) tryBubblewrap() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	output := &process.Output{MaxBytes: 400}
	args := append(isolation(b.config.Network), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", "")
	probe := exec.Command(b.bwrap, args...)
	probe.Stdout, probe.Env = output, []string{}
	code, err := runPinned(ctx, probe, process.Options{})
	if err == nil && code == 0 {
		return nil
	}
	return errors.New(cmp.Or(strings.TrimSpace(output.String()), fmt.Sprintf("bwrap ended with code %d (%v)", code, err)))
}

func (b *box) runBubblewrap(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) {
	plan, err := p.planMounts()
	if err != nil {
		return -1, err
	}
	d, err := b.design(cmd, p, plan)
	if err != nil {
		return -1, err
	}
	next := p.spares
	if cmd.Stdin != nil || cmd.Stdout == nil || cmd.Stderr != nil { // a spare has no input, and one stream of output
		next = nil
	}
	isCurrent := func(processID int) bool {
		return plan.holdsFor(processID, p.cache.mounts) && disk.SameFolder(fmt.Sprintf("/proc/%d/cwd", processID), cmd.Dir)
	}
	c := next.take(ctx, d, isCurrent, cmd.Stdout)
	if c == nil {
		c, err = startCell(d, cmd.Stdin, cmd.Stdout, cmd.Stderr)
	}
	if err != nil {
		return -1, err
	}
	if p.terminal != "" { // if it were bwrap's terminal too, Ctrl-C would end the sandbox
		wrap(cmd, "setsid", "-c")
	}
	args := append([]string{cmd.Path}, cmd.Args[1:]...)
	started := func(bwrap *exec.Cmd) {
		p.started(bwrap)
		next.prepare(d)
	}
	return c.run(ctx, args, started, p.lingering)
}

// design returns what bwrap needs to make a sandbox for cmd.
func (b *box) design(cmd *exec.Cmd, p *policy, plan mountPlan) (design, error) {
	shell, err := process.Shell()
	if err != nil {
		return design{}, err
	}
	options := slices.Concat(isolation(p.network || p.loopback != nil), p.cache.mounts.asUser(), plan.options(), []string{"--chdir", cmd.Dir})
	for _, pair := range cmd.Env {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			options = append(options, "--setenv", name, value)
		}
	}
	around := p.cache.namespaces(b.nsenter)
	if p.loopback != nil {
		around = p.loopback.namespaces
	}
	return design{line: around.entering(b.bwrap, "--args", "3", "--info-fd", "7", "--", shell, "-c", waiter, "sandbox"), options: options}, nil
}

// runPinned keeps the starting thread alive, as bwrap's --die-with-parent follows the thread and not the process.
func runPinned(ctx context.Context, cmd *exec.Cmd, options process.Options) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return process.Run(ctx, cmd, options)
}

func isolation(network bool) []string {
	args := []string{"--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 { // root must still work in a checkout that another user owns
		args = append(args, "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN")
	}
	if !network {
		args = append(args, "--unshare-net")
	}
	return args
}
