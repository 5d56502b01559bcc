package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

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
	mounts, err := p.mounts()
	if err != nil {
		return -1, err
	}
	args := slices.Concat(isolation(p.network || p.loopback != nil), p.cache.mounts.asUser(), mounts, []string{"--chdir", cmd.Dir})
	// bwrap itself runs unconfined, so the command's variables, such as LD_PRELOAD, must not reach it.
	// They go through a file, as arguments are visible to other users.
	for _, pair := range cmd.Env {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			args = append(args, "--setenv", name, value)
		}
	}
	file, err := argsFile(p.support, args)
	if err != nil {
		return -1, err
	}
	defer file.Close()
	cmd.Env, cmd.ExtraFiles = []string{}, []*os.File{file}
	shell := cmd.Path
	if p.terminal != "" { // if it were bwrap's terminal too, Ctrl-C would end the sandbox
		wrap(cmd, "setsid", "-c")
	}
	if p.lingering != nil {
		finish, err := awaitLingering(cmd, shell, p.lingering)
		if err != nil {
			return -1, err
		}
		defer finish()
	}
	release, err := requireParent(cmd)
	if err != nil {
		return -1, err
	}
	defer release()
	wrap(cmd, b.bwrap, "--args", "3", "--")
	around := p.cache.namespaces(b.nsenter)
	if p.loopback != nil {
		around = p.loopback.namespaces
	}
	cmd.Args = around.entering(cmd.Args...)
	cmd.Path = cmd.Args[0]
	return runPinned(ctx, cmd, process.Options{Start: p.starting(cmd, cmd.Start), Stop: func() { stopInside(cmd) }})
}

// stopInside asks what runs in the sandbox to end. bwrap is kept out of that and paused, as it would end as soon as it
// or the shell did, and take all the rest with it.
func stopInside(cmd *exec.Cmd) {
	const bwraps = 2 // one outside, and the first process inside
	process.Pause(cmd)
	family := process.FamilyOf(cmd)
	for _, member := range family.Members() {
		if member.ID != cmd.Process.Pid {
			member.Signal(syscall.SIGTERM)
		}
	}
	process.AwaitEnd(func() bool { return len(family.Members()) > bwraps })
}

// keeper runs a command, and stays while anything else is left in the sandbox, which ends when it does. Signal 0 only
// asks whether there is a process. Each line on file 4 is answered on file 5 after a pause: the first gives stragglers
// time to end, and the others report the command's exit code.
const keeper = `exec 6>&2 2>/dev/null; "$@" 2>&6 4>&- 5<&- 6>&-; code=$?
kill -s 0 -- -1 && echo >&4 && read _ <&5
while kill -s 0 -- -1; do echo $code >&4; read _ <&5 || break; done; exit $code`

// awaitLingering puts cmd under the keeper. Call finish after cmd has ended.
func awaitLingering(cmd *exec.Cmd, shell string, lingering func(code int)) (finish func(), err error) {
	reports, report, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ticks, tick, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, reports.Close(), report.Close())
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, report, ticks)
	wrap(cmd, shell, "-c", keeper, "keeper")
	var listening sync.WaitGroup
	listening.Go(func() {
		told := false
		for lines := bufio.NewScanner(reports); lines.Scan(); {
			if code, err := strconv.Atoi(lines.Text()); err == nil && !told {
				told = true
				lingering(code)
			}
			time.Sleep(process.PollInterval)
			_, _ = tick.WriteString("\n") // the keeper may have ended
		}
	})
	return func() {
		report.Close()
		reports.Close()
		listening.Wait()
		ticks.Close()
		tick.Close()
	}, nil
}

func argsFile(dir string, args []string) (*os.File, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return nil, errors.New("a variable or path holds a NUL character")
	}
	name := filepath.Join(dir, "args")
	if err := os.WriteFile(name, []byte(strings.Join(args, "\x00")+"\x00"), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(name)
	return os.Open(name)
}

// requireParent has cmd begin only if this process is still alive then. bwrap ends with its parent, but only once it
// has set the sandbox up. After a kill in between, the command would run on with nobody to record what it changes.
func requireParent(cmd *exec.Cmd) (release func(), err error) {
	shell, err := process.Shell()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	const firstExtra = 3
	wrap(cmd, shell, "-c", fmt.Sprintf(`printf . >&%d && exec "$@" %[1]d>&-`, firstExtra+len(cmd.ExtraFiles)), "sandbox")
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	return func() {
		ours.Close()
		theirs.Close()
	}, nil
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
