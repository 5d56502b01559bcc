package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/process"
)

// maxMounts keeps a command's start under a few seconds, as each mount costs more than the last.
const maxMounts = 1000

func openBubblewrap(network bool) (launcher, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on PATH; install the bubblewrap package")
	}
	// Being installed proves little: containers and AppArmor often forbid the namespaces.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	output := &process.Output{MaxBytes: 400}
	probe := exec.Command(program, append(isolation(network), "/bin/sh", "-c", "")...)
	probe.Stdout, probe.Env = output, []string{}
	if code, err := runPinned(ctx, probe); err != nil || code != 0 {
		return nil, errors.New(cmp.Or(strings.TrimSpace(output.String()), fmt.Sprintf("bwrap ended with code %d (%v)", code, err)))
	}
	return func(ctx context.Context, cmd *exec.Cmd, p *policy) (int, error) {
		mounts, err := p.mounts()
		if err != nil {
			return -1, err
		}
		// bwrap itself runs unconfined, so the command's variables, such as LD_PRELOAD, must not reach it.
		// They go through a file, as arguments are visible to other users.
		for _, pair := range cmd.Env {
			if name, value, _ := strings.Cut(pair, "="); name != "" {
				mounts = append(mounts, "--setenv", name, value)
			}
		}
		args, err := argsFile(p.support, slices.Concat(isolation(p.network), mounts, []string{"--chdir", cmd.Dir}))
		if err != nil {
			return -1, err
		}
		defer args.Close()
		cmd.Env, cmd.ExtraFiles = []string{}, []*os.File{args}
		wrap(cmd, program, "--args", "3", "--")
		return runPinned(ctx, cmd)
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

// runPinned keeps the starting thread alive, as bwrap's --die-with-parent follows the thread and not the process.
func runPinned(ctx context.Context, cmd *exec.Cmd) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return process.Run(ctx, cmd, process.Options{})
}

func isolation(network bool) []string {
	args := []string{"--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 { // root must still work in a checkout that another user owns
		args = append(args, "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN")
	}
	if !network {
		args = append(args, "--unshare-net")
	}
	return append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
}

type mount struct{ option, from, to string }

// mounts returns bwrap's arguments for the policy, outer paths first.
func (p *policy) mounts() ([]string, error) {
	// The host's /tmp and /run hold the sockets of agents and daemons, through which a command could act outside.
	tmp := realPath("/tmp")
	list := []mount{{"--tmpfs", "", tmp}}
	if _, err := os.Stat("/run"); err == nil {
		list = append(list, mount{"--tmpfs", "", "/run"})
	}
	for _, name := range p.uncovered(tmp) {
		list = append(list, mount{"--ro-bind", name, name})
	}
	for _, name := range slices.Concat(p.writable, p.anchors()) {
		list = append(list, mount{"--bind", name, name})
	}
	for _, name := range p.readOnly {
		if withinAny(name, p.writable) {
			list = append(list, mount{"--ro-bind-try", name, name})
		}
	}
	// A hidden file reads as blank. One that could not be opened would fail grep -r, and a Makefile that includes .env.
	empty := filepath.Join(p.support, "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		return nil, err
	}
	var folders []string
	for i, entry := range p.hidden {
		switch {
		case within(entry.Real, "/run") && !withinAny(entry.Real, p.writable):
		case entry.Dir:
			list, folders = append(list, mount{"--tmpfs", "", entry.Real}), append(folders, entry.Real)
		case entry.Tracked:
			blank := filepath.Join(p.support, fmt.Sprint("blank", i))
			if err := writeBlank(blank, entry.Real); err != nil {
				return nil, err
			}
			list = append(list, mount{"--ro-bind", blank, entry.Real})
		default:
			list = append(list, mount{"--ro-bind", empty, entry.Real})
		}
	}
	if len(list) > maxMounts {
		return nil, fmt.Errorf("the sandbox would have to cover %d secret, sensitive and protected paths one by one, and takes at most %d: "+
			"the user can name their folders in the guardrails instead", len(list), maxMounts)
	}
	slices.SortStableFunc(list, func(a, b mount) int { return strings.Compare(a.to, b.to) })
	var args []string
	for _, m := range list {
		// A mount below a hidden folder would show through it. Only the workspace and the writable folders may.
		if slices.ContainsFunc(folders, func(dir string) bool { return m.to != dir && within(m.to, dir) }) && !p.reopened(m.to, folders) {
			continue
		}
		if args = append(args, m.option); m.from != "" {
			args = append(args, m.from)
		}
		args = append(args, m.to)
	}
	for _, dir := range folders {
		if !slices.ContainsFunc(folders, func(outer string) bool { return dir != outer && within(dir, outer) }) {
			args = append(args, "--remount-ro", dir)
		}
	}
	return args, nil
}

// writeBlank makes a stand-in of empty lines with a file's size and mode. git takes a file of another size for
// changed without asking the filter that would tell it otherwise.
func writeBlank(name, like string) error {
	const mostLines = 64 << 10 // the rest is a hole
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	if err := os.WriteFile(name, bytes.Repeat([]byte{'\n'}, int(min(info.Size(), mostLines))), 0o600|info.Mode()&0o100); err != nil {
		return err
	}
	return os.Truncate(name, info.Size())
}

// reopened reports whether name is in a writable folder that itself lies inside a hidden one.
func (p *policy) reopened(name string, hidden []string) bool {
	return slices.ContainsFunc(p.writable, func(dir string) bool { return within(name, dir) && withinAny(dir, hidden) })
}

// uncovered lists what stays readable under /tmp and /run: the trees that hold the workspace, the home folder and
// the programs on PATH, and the resolver's settings.
func (p *policy) uncovered(tmp string) []string {
	home, _ := os.UserHomeDir()
	var names []string
	for _, name := range append(filepath.SplitList(os.Getenv("PATH")), p.workspace, home) {
		for _, root := range []string{tmp, "/run"} {
			if rest, ok := strings.CutPrefix(filepath.Clean(name), root+"/"); ok && !within(name, "/run/user") {
				top, _, _ := strings.Cut(rest, "/")
				names = append(names, filepath.Join(root, top))
			}
		}
	}
	if resolver := realPath("/etc/resolv.conf"); p.network && within(resolver, "/run") {
		names = append(names, resolver)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
	names = append(names, p.support)
	slices.Sort(names)
	return slices.Compact(names)
}
