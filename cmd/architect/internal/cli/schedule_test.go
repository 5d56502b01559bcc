package cli_test

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
)

// scheduled adds an hourly task, makes every task overdue, and returns the id and what add warned of.
func (w *world) scheduled(m *fakeModel, flags ...string) (id, warnings string) {
	added := w.exits(0, m.args(append([]string{"schedule", "add", "the task", "--every", "1h"}, flags...)...)...)
	file := filepath.Join(w.home, "schedules.json")
	w.write(file, regexp.MustCompile(`"next": "\d{4}-\d\d-\d\d`).ReplaceAllString(w.read(file), `"next": "2020-01-01`))
	return strings.TrimSuffix(strings.Fields(added.out)[1], ","), added.err
}

func TestAScheduledTaskKeepsItsSettings(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("write_file", `{"path":"b.txt","content":"b"}`), says("Wrote it."))
	id, warnings := w.scheduled(m, "--mode", "yolo", "--budget", "0.5", "--max-steps", "7", "--api-key", testKey, "-c", w.write("own.yaml", "llm:\n  temperature: 0.25\n"))
	w.True(!strings.Contains(warnings, "refused") && !strings.Contains(w.read(filepath.Join(w.home, "schedules.json")), testKey))

	t.Chdir(t.TempDir())
	t.Setenv("ARCHITECT_MODEL", "gpt-4o-mini")
	w.holds(w.exits(0, "schedule", "run").out, id, "success", "Wrote it.")
	w.Equal(w.read(filepath.Join(w.dir, "b.txt")), "b")
	w.Equal(m.last().Model, "gpt-4o")
	w.holds(m.last().body, `"temperature":0.25`)
	w.holds(w.exits(0, "schedule", "run").err, "no task is due")
	w.holds(scheduleWords(w.exits(0, "schedule", "show", id).out), "success", "budget_usd 0.5", "max_steps 7", "session "+strings.Fields(w.exits(0, "sessions").out)[0])
}

func scheduleWords(s string) string { return strings.Join(strings.Fields(s), " ") }

func TestAScheduledTaskGainsNoRightToWrite(t *testing.T) {
	for name, c := range map[string]struct {
		add, run []string
		exit     int
	}{
		"its mode":             {nil, []string{"--mode", "yolo"}, 2},
		"its agent":            {[]string{"-a", "review"}, []string{"-a", "build"}, 0},
		"its dry run":          {[]string{"--mode", "yolo", "--dry-run"}, nil, 0},
		"the runner's dry run": {[]string{"--mode", "yolo"}, []string{"--dry-run"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, warnings := w.scheduled(w.model(calls("write_file", `{"path":"b.txt","content":"b"}`), says("Tried.")), c.add...)
			w.Equal(strings.Contains(warnings, "writes will be refused"), c.exit == 2)
			w.exits(c.exit, append([]string{"schedule", "run"}, c.run...)...)
			w.Equal(w.read("b.txt"), "")
		})
	}
}

func TestScheduleCommands(t *testing.T) {
	w := newWorld(t)
	m := w.model(fails(http.StatusUnauthorized))
	for _, flags := range [][]string{{}, {"--every", "soon"}, {"--cron", "x"}, {"--every", "1h", "--cron", "@daily"}, {"--every", "1h", "-w", "missing"}, {"--every", "1h", "--api-base", m.url + "?key=1"}} {
		w.exits(3, append([]string{"schedule", "add", "go"}, flags...)...)
	}
	id, _ := w.scheduled(m)
	w.exits(0, "schedule", "pause", id)
	w.holds(w.exits(0, "schedule").out, id, "paused")
	w.exits(0, "schedule", "run")
	w.exits(4, "schedule", "run", id, "--api-key", testKey)
	shown := w.exits(0, "schedule", "show", id, "--json").out
	w.True(strings.Contains(shown, `"failed"`) && !strings.Contains(shown, testKey))
	w.exits(0, "schedule", "resume", id)
	w.exits(0, "schedule", "remove", id)
	w.exits(1, "schedule", "show", id)
}

func TestTwoWatchersRunATaskOnce(t *testing.T) {
	w := newWorld(t)
	ctx, signal := context.WithCancel(t.Context())
	var runs atomic.Int32
	w.scheduled(w.model(func(out http.ResponseWriter, r modelRequest) {
		runs.Add(1)
		w.exits(0, "schedule", "run")
		signal()
		hangs(out, r)
	}))
	var watchers sync.WaitGroup
	for range 2 {
		watchers.Go(func() {
			if code := cli.Main(ctx, []string{"architect", "schedule", "run", "--watch"}, strings.NewReader(""), io.Discard, io.Discard); code != 0 {
				t.Errorf("exit %d", code)
			}
		})
	}
	watchers.Wait()
	w.Equal(runs.Load(), int32(1))
	w.holds(w.exits(0, "schedule", "list").out, "partial")
}

func TestADryRunLeavesTheScheduleAndKeysAlone(t *testing.T) {
	w := newWorld(t)
	id, _ := w.scheduled(w.model(says("Done.")), "-c", w.write("own.yaml", "llm:\n  retries: 1\n"))
	w.exits(0, "keys", "new", "ci")
	stored := func() string {
		return w.read(filepath.Join(w.home, "schedules.json")) + w.read(filepath.Join(w.home, "keys.json"))
	}
	before := stored()
	w.holds(w.exits(0, "schedule", "run", "--dry-run").out, "Done.")
	w.holds(w.exits(0, "schedule", "run", id, "--dry-run").out, "Done.")
	for _, args := range [][]string{{"schedule", "run", "--watch"}, {"schedule", "remove", id}, {"schedule", "pause", id}, {"keys", "revoke", "ci"}, {"keys", "new", "b"}} {
		w.exits(3, append(args, "--dry-run")...)
	}
	w.Equal(stored(), before)
	w.holds(w.exits(0, "schedule", "run").out, "Done.")
}

func TestAScheduledPromptFromStdinIsNoCorrection(t *testing.T) {
	w := newWorld(t)
	w.configure("memory:\n  enabled: true\n")
	m := w.model(says("Done."))
	w.stdin = "Always check the logs."
	added := w.exits(0, m.args("schedule", "add", "-", "--every", "1h")...).out
	w.exits(0, "schedule", "run", strings.TrimSuffix(strings.Fields(added)[1], ","))
	w.holds(m.last().body, w.stdin)
	w.Equal(w.read(".architect/memory.md"), "")
}
