package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/architect-sdk/architect/internal/host/link"
)

// Machines makes Linux machines that can be thrown away. It must be safe for concurrent use.
// Package remotetest checks one.
//
// A machine reaches no network, has no root, no capabilities and no credentials, and keeps to the [Spec]. It has sh
// and the usual small programs, as busybox does, and a /tmp that can be written and run from. If /var/tmp can be
// written, the same goes for that. Without it, commands may have only $TMPDIR to write in, and not /tmp.
// A name has lower-case letters, digits and hyphens, and is at most 63 long.
type Machines interface {
	// Make starts a machine, and returns when it can run a line.
	Make(ctx context.Context, name string, spec Spec) (Shell, error)
	// Find returns a machine that is running, even if another process made it. If there is none, the error is [ErrNoMachine].
	Find(ctx context.Context, name string) (Shell, error)
	// Delete ends a machine and frees all that it holds. It is no error if there is none.
	Delete(ctx context.Context, name string) error
}

// ErrNoMachine means that no running machine has a name.
var ErrNoMachine = errors.New("no such machine")

// A Spec says what machine to make. [Machines.Make] is given one with no zero in it.
type Spec struct {
	Image string
	// MemoryMB is 4,096 if zero, CPUs 2, and Processes, which counts threads too, 2,048.
	MemoryMB  int
	CPUs      float64
	Processes int
	// Lifetime is the time after which the machine removes itself, in case nobody is left to do it. It is 4 hours if zero.
	// A run that is still under way then goes on in a new one.
	Lifetime time.Duration
}

// withDefaults returns the spec with each zero replaced.
func (s Spec) withDefaults() Spec {
	s.MemoryMB, s.CPUs = cmp.Or(s.MemoryMB, 4096), cmp.Or(s.CPUs, 2)
	s.Processes, s.Lifetime = cmp.Or(s.Processes, 2048), cmp.Or(s.Lifetime, 4*time.Hour)
	return s
}

const mainLineStart = "trap exit TERM; sleep"

// MainLine returns a shell line for a machine's first process. It clears away the processes that others leave, and ends
// when the lifetime has.
func (s Spec) MainLine() string {
	return fmt.Sprintf(mainLineStart+" %d & wait $!", max(1, int(s.Lifetime.Seconds())))
}

func (s Spec) validate() error {
	if s.Image == "" || s.Image[0] == '-' || s.MemoryMB < 0 || s.CPUs < 0 || s.Processes < 0 || s.Lifetime < 0 {
		return errors.New("a machine needs an image, and none of its limits may be negative")
	}
	return nil
}

// The layout of a machine. It lies in /var/tmp, which leaves /tmp to the commands. Only /tmp can be counted on in every image.
const (
	machineCode = `"$top/workspace"`
	// machineSetUp gives the host a home that commands cannot reach, and commands one of their own.
	machineSetUp = `top=/var/tmp/architect; [ -e $top ] || mkdir $top 2>/dev/null || top=/tmp/architect; ` +
		`export ARCHITECT_HOME=$top/host ARCHITECT_HOSTS=$top/host/bin HOME=$top/home TMPDIR=$top/tmp; mkdir -p "$HOME" "$TMPDIR" || exit; `
	// endWhenLeft ends the machine a minute after the host that follows it, unless another host has started. That is time to
	// connect again after a cut. It leaves a first process alone that does not run [Spec.MainLine].
	endWhenLeft = `mkdir -p "$ARCHITECT_HOME" && echo $$ >"$ARCHITECT_HOME/newest" && ( (while kill -0 $$; do sleep 2; done; sleep 60; ` +
		`[ "$(cat "$ARCHITECT_HOME/newest")" = $$ ] && grep -q '` + mainLineStart + `' /proc/1/cmdline && kill 1) </dev/null >/dev/null 2>&1 & ); `
)

// A machine is one that is made when it is first needed, and again whenever it has gone.
type machine struct {
	Machines
	name, hostBinary string
	spec             Spec
	// isPrivate says that only this process knows the machine's name, so that it is of no use once the process has died.
	isPrivate bool
}

func (m machine) connect(ctx context.Context) (io.ReadWriteCloser, error) {
	if m.Machines == nil {
		return nil, errors.New("no Machines are given, such as remote.Docker()")
	}
	if err := m.spec.validate(); err != nil {
		return nil, err
	}
	shell, err := m.Find(ctx, m.name)
	if errors.Is(err, ErrNoMachine) {
		return m.start(ctx)
	}
	if err != nil {
		return nil, err
	}
	stream, err := m.serve(ctx, shell)
	if err == nil || ctx.Err() != nil || errors.Is(err, link.ErrFinal) {
		return stream, err
	}
	// It runs but is of no use, as when its disk is full. The session holds its own work, so a new one will do.
	if deleteErr := m.delete(ctx); deleteErr != nil {
		return nil, errors.Join(err, deleteErr)
	}
	return m.start(ctx)
}

func (m machine) start(ctx context.Context) (io.ReadWriteCloser, error) {
	shell, err := m.Make(ctx, m.name, m.spec.withDefaults())
	if err != nil {
		return nil, err
	}
	return m.serve(ctx, shell)
}

func (m machine) serve(ctx context.Context, shell Shell) (io.ReadWriteCloser, error) {
	setUp := machineSetUp
	if m.isPrivate {
		setUp += endWhenLeft
	}
	return shell.serve(m.hostBinary, setUp, "--machine "+machineCode)(ctx)
}

func (m machine) delete(ctx context.Context) error {
	if m.Machines == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return m.Delete(ctx, m.name)
}
