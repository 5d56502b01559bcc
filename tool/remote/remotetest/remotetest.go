package remotetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool/remote"
)

// Conform runs the checks as subtests. It makes three machines, and deletes them. It cannot tell whether
// a network or a limit is cut off outside the machine, so test those yourself.
func Conform(t *testing.T, machines remote.Machines, image string) {
	spec := remote.Spec{Image: image, MemoryMB: 256, CPUs: 1, Processes: 200, Lifetime: 10 * time.Minute}
	name, shell := start(t, machines, spec)
	for _, check := range []struct {
		name string
		run  func(context.Context, *is.I, remote.Shell)
	}{
		{"bytes cross unchanged, and complaints stay out", bytesCross},
		{"closing a stream ends a read", closingEndsARead},
		{"a program in tmp can run", tmpRuns},
		{"there is no root and no way to it", noRoot},
		{"there are no credentials", noCredentials},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(t.Context(), is.New(t), shell) })
	}
	t.Run("a machine is found again until it is deleted", func(t *testing.T) { findAndDelete(t.Context(), is.New(t), machines, name) })
	t.Run("a deleted machine's name can be used again", func(t *testing.T) {
		is := is.New(t)
		again, err := machines.Make(t.Context(), name, spec)
		is.NoErr(err)
		is.Equal(output(t.Context(), is, again, "cat /tmp/note 2>/dev/null; echo end"), "end\n")
	})
	t.Run("an orphan removes itself", func(t *testing.T) {
		spec.Lifetime = 8 * time.Second
		name, _ := start(t, machines, spec)
		awaitGone(t.Context(), is.New(t), machines, name)
	})
}

func start(t *testing.T, machines remote.Machines, spec remote.Spec) (string, remote.Shell) {
	name := "architect-test-" + strings.ToLower(rand.Text()[:12])
	t.Cleanup(func() { is.New(t).NoErr(machines.Delete(context.Background(), name)) })
	shell, err := machines.Make(t.Context(), name, spec)
	is.New(t).NoErr(err)
	return name, shell
}

// output returns all that a line prints.
func output(ctx context.Context, is *is.I, shell remote.Shell, line string) string {
	stream, err := shell(ctx, line)
	is.NoErr(err)
	defer stream.Close()
	printed, err := io.ReadAll(stream)
	is.NoErr(err)
	return string(printed)
}

func bytesCross(ctx context.Context, is *is.I, shell remote.Shell) {
	sent := make([]byte, 1<<20)
	_, _ = rand.Read(sent) // it never fails
	opening, cancel := context.WithCancel(ctx)
	stream, err := shell(opening, fmt.Sprint("echo a complaint >&2; head -c ", len(sent)))
	cancel() // the stream must outlast that
	is.NoErr(err)
	defer stream.Close()
	go func() { _, _ = stream.Write(sent) }() // the read reports a failure
	received, err := io.ReadAll(stream)
	is.NoErr(err)
	is.True(bytes.Equal(received, sent))
}

func closingEndsARead(ctx context.Context, is *is.I, shell remote.Shell) {
	stream, err := shell(ctx, "echo up; cat")
	is.NoErr(err)
	_, err = io.ReadFull(stream, make([]byte, len("up\n")))
	is.NoErr(err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(io.Discard, stream) // any ending will do
	}()
	is.NoErr(stream.Close())
	select {
	case <-ended:
	case <-time.After(time.Minute):
		is.Fail() // the read is still waiting
	}
}

func tmpRuns(ctx context.Context, is *is.I, shell remote.Shell) {
	is.Equal(output(ctx, is, shell, `printf '#!/bin/sh\necho ran\n' > /tmp/program && chmod +x /tmp/program && /tmp/program`), "ran\n")
}

func noRoot(ctx context.Context, is *is.I, shell remote.Shell) {
	is.True(output(ctx, is, shell, "id -u") != "0\n")
	status := strings.Join(strings.Fields(output(ctx, is, shell, "cat /proc/self/status")), " ")
	is.True(strings.Contains(status, "CapEff: 0000000000000000"))
	is.True(strings.Contains(status, "NoNewPrivs: 1"))
}

func noCredentials(ctx context.Context, is *is.I, shell remote.Shell) {
	is.Equal(output(ctx, is, shell, "ls /var/run/secrets/kubernetes.io /var/run/docker.sock 2>/dev/null; echo end"), "end\n")
	is.Equal(output(ctx, is, shell, "env | grep -i '_proxy=\\|_key=\\|_token='; echo end"), "end\n")
}

func findAndDelete(ctx context.Context, is *is.I, machines remote.Machines, name string) {
	for _, line := range []string{"echo kept > /tmp/note; cat /tmp/note", "cat /tmp/note"} {
		shell, err := machines.Find(ctx, name)
		is.NoErr(err)
		is.Equal(output(ctx, is, shell, line), "kept\n")
	}
	_, err := machines.Find(ctx, name[:len(name)-1])
	is.True(errors.Is(err, remote.ErrNoMachine)) // only the whole name finds it
	is.NoErr(machines.Delete(ctx, name))
	_, err = machines.Find(ctx, name)
	is.True(errors.Is(err, remote.ErrNoMachine))
	is.NoErr(machines.Delete(ctx, name)) // a second time
}

func awaitGone(ctx context.Context, is *is.I, machines remote.Machines, name string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		if _, err := machines.Find(ctx, name); errors.Is(err, remote.ErrNoMachine) {
			return
		}
	}
	is.Fail() // it has outlived its lifetime
}
