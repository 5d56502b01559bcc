//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/process"
)

// The versions of Landlock that brought what is used here.
const (
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

const (
	readFile  = ll.AccessFSExecute | ll.AccessFSReadFile
	writeFile = readFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	devices   = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// holdBack holds the command back until the confined thread that started it is gone: a process may inspect and signal
// what shares its confinement.
const holdBack = `read _ <&3 || exit 125; exec "$@" 3<&-`

func (b *box) useLandlock() error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("the kernel does not offer it (%w)", err)
	}
	if abi < abiTruncate {
		return errors.New("it cannot stop the truncation of files before Linux 6.2")
	}
	b.try = func() error { return onSpareThread(func() error { return filterSyscalls(false, abi) }) }
	b.launch = func(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) { return runLandlock(ctx, cmd, p, abi) }
	return nil
}

func runLandlock(ctx context.Context, cmd *exec.Cmd, p *policy, abi int) (int, error) {
	ruleset, err := p.ruleset(abi)
	if err != nil {
		return -1, fmt.Errorf("landlock: %w", err)
	}
	defer unix.Close(ruleset)
	held, release, err := os.Pipe()
	if err != nil {
		return -1, err
	}
	defer held.Close()
	defer release.Close()
	cmd.ExtraFiles = []*os.File{held}
	// Variables that load code are set past the holdBack, so that nothing runs before it.
	early := slices.DeleteFunc(slices.Clone(cmd.Env), func(pair string) bool { return !loadsCode(pair) })
	if cmd.Env = slices.DeleteFunc(cmd.Env, loadsCode); len(early) > 0 {
		wrap(cmd, "/usr/bin/env", early...)
	}
	wrap(cmd, "/bin/sh", "-c", holdBack, "sh")
	return process.RunTree(ctx, cmd, p.starting(cmd, func() error {
		err := onSpareThread(func() error {
			if p.network && p.proxyPort != "" { // the machine is the commands' own, so no Unix socket there is anyone else's
				abi = max(abi, abiSockets)
			}
			if err := confine(ruleset, p.network, abi); err != nil {
				return fmt.Errorf("landlock: %w", err)
			}
			return cmd.Start()
		})
		if err == nil {
			_, _ = release.WriteString("\n") // if this fails, the command ends with 125
		}
		return err
	}), p.lingering)
}

func loadsCode(pair string) bool {
	return slices.ContainsFunc([]string{"LD_", "BASH_", "ENV=", "SHELLOPTS=", "GCONV_"}, func(prefix string) bool {
		return strings.HasPrefix(pair, prefix)
	})
}

// onSpareThread runs f on a thread that is then destroyed, and returns once it is gone.
func onSpareThread(f func() error) error {
	done := make(chan error)
	thread := 0
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread cannot be destroyed, so hold it while another is found
			defer runtime.UnlockOSThread()
			done <- onSpareThread(f)
			return
		}
		thread = unix.Gettid()
		done <- f()
	}()
	err := <-done
	for thread != 0 && unix.Tgkill(unix.Getpid(), thread, 0) == nil {
		runtime.Gosched()
		pause := unix.NsecToTimespec(int64(20 * time.Microsecond))
		_ = unix.Nanosleep(&pause, nil)
	}
	return err
}

// confine restricts the calling thread and whatever it starts.
func confine(ruleset int, network bool, abi int) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	// Root must still work in a checkout that another user owns.
	kept := sets[0].Permitted & (1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_CHOWN)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return err
	}
	if err := filterSyscalls(network, abi); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(ruleset, 0)
}

func (p *policy) ruleset(abi int) (int, error) {
	handled := landlock.AccessFSSet(ll.AccessFSTruncate<<1 - 1)
	if abi >= abiSockets {
		handled |= ll.AccessFSResolveUnix
	}
	config := landlock.Config{HandledAccessFS: handled}
	if abi >= abiScopes {
		config.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}

	closed := []string{"/dev"} // disks and terminals
	for _, entry := range p.hidden {
		closed = append(closed, entry.Real)
	}
	closed = slices.DeleteFunc(closed, func(name string) bool { return withinAny(name, p.writable) || within(name, p.workspace) })
	var folders, open []string
	for _, name := range append([]string{"/proc"}, p.readable...) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			folders = append(folders, name)
		}
		switch {
		case withinAny(name, closed):
		case slices.ContainsFunc(closed, func(c string) bool { return within(c, name) }):
			open = append(open, around(name, closed)...)
		default:
			open = append(open, name)
		}
	}
	rules := []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, folders...).IgnoreIfMissing(),
		landlock.PathAccess(readFile, open...).IgnoreIfMissing(),
		landlock.PathAccess(writeFile, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
	}
	if p.terminal != "" {
		rules = append(rules, landlock.PathAccess(writeFile, "/dev/tty", p.terminal).IgnoreIfMissing())
	}
	for _, name := range append(existing([]string{"/dev/shm"}), p.writable...) {
		access := handled &^ devices
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			access &= writeFile | ll.AccessFSResolveUnix
		}
		rules = append(rules, landlock.PathAccess(access, name).IgnoreIfMissing())
	}
	fd, _, err := config.NewRulesetFD(rules...)
	return fd, err
}

// around lists what lies in dir apart from the closed paths, as Landlock can only allow whole trees.
func around(dir string, closed []string) (open []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed stays closed
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0, slices.Contains(closed, name):
		case slices.ContainsFunc(closed, func(c string) bool { return within(c, name) }):
			open = append(open, around(name, closed)...)
		default:
			open = append(open, name)
		}
	}
	return open
}
