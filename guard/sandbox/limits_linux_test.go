package sandbox_test

import (
	"context"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
)

func TestLimits(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock, sandbox.Off} {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t, sandbox.Config{Kind: kind, MaxMemoryMB: 100, MaxProcesses: 20}, nil)
			const hold = `python3 -c 'import time; x = b"a" * (60 << 20); time.sleep(20)'`
			cases := map[string]string{
				hold + " & setsid " + hold + " & wait":       "max_memory_mb",
				"for i in {1..30}; do sleep 20 & done; wait": "max_processes",
				// Neither address space nor the pages that a fork shares are memory in use.
				`python3 -c 'import mmap, time; m = mmap.mmap(-1, 1 << 30); time.sleep(0.3)'`:                "",
				`python3 -c 'import os, time; x = b"a" * (50 << 20); os.fork(); os.fork(); time.sleep(0.3)'`: "",
			}
			if kind == sandbox.Bubblewrap {
				cases["head -c 120M /dev/zero > /dev/shm/f; sleep 20"] = "max_memory_mb"
			}
			for line, setting := range cases {
				code, output := w.run("PATH=/usr/bin:/bin; " + line)
				if (code == 0) != (setting == "") || !strings.Contains(output, setting) {
					t.Errorf("%s: exit %d: %s", line, code, output)
				}
			}
		})
	}
}

// A stopper ends a command when it first prints something.
type stopper context.CancelFunc

func (s stopper) Write(p []byte) (int, error) {
	s()
	return len(p), nil
}

func TestWhatAStoppedShellStartedCanCleanUp(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind}, nil)
		ctx, stop := context.WithCancel(w.ctx)
		line := `bash -c 'trap "sleep 0.1; touch clean; exit" TERM; echo up; while :; do sleep 0.05; done'; true`
		_, err := w.box.Run(ctx, sandbox.Command{Line: line, Output: stopper(stop)})
		is.New(t).Equal(err, context.Canceled)
		w.host("test -e clean")
	})
}
