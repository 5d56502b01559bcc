package schedule_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/schedule"
)

// A fixture is a file with one hourly task, on a fake clock.
type fixture struct {
	*schedule.File
	is       *is.I
	path, id string
	runs     atomic.Int32
}

func withTask(t *testing.T, test func(*is.I, *fixture)) {
	path := filepath.Join(t.TempDir(), "schedules.json")
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{File: schedule.NewFile(path), is: is.New(t), path: path}
		task, err := f.Add(schedule.Task{Prompt: "go", Every: "1h"})
		f.is.NoErr(err)
		f.id = task.ID
		test(f.is, f)
	})
}

func (f *fixture) count(context.Context, schedule.Task) schedule.Outcome {
	f.runs.Add(1)
	return schedule.Outcome{Status: "success", SessionID: "abc"}
}

// runsAfter waits, starts a runner, and returns how many runs there have been.
func (f *fixture) runsAfter(wait time.Duration) int {
	time.Sleep(wait)
	f.is.NoErr(schedule.NewFile(f.path).RunDue(context.Background(), f.count))
	return int(f.runs.Load())
}

func (f *fixture) last() schedule.Outcome {
	task, err := f.Get(strings.ToUpper(f.id[:3]))
	f.is.NoErr(err)
	return *task.Last
}

func TestMissedRunsCollapseAndKeepTheRhythm(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) {
		is.Equal(f.runsAfter(59*time.Minute), 0)
		is.Equal(f.runsAfter(10*time.Hour+31*time.Minute), 1)
		is.Equal(f.runsAfter(29*time.Minute), 1)
		is.Equal(f.runsAfter(time.Minute), 2)
		is.Equal(f.last().SessionID, "abc")
		info, _ := os.Stat(f.path)
		is.True(info.Mode().Perm() == 0o600 || runtime.GOOS == "windows")
	})
}

func TestPauseResumeRemove(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) {
		is.NoErr(f.Pause(f.id))
		is.Equal(f.runsAfter(3*time.Hour), 0)
		is.NoErr(f.Resume(f.id))
		is.Equal(f.runsAfter(0), 0)
		is.Equal(f.runsAfter(time.Hour), 1)
		is.True(errors.Is(f.Remove(""), schedule.ErrNotFound))
		is.NoErr(f.Run(t.Context(), f.id, func(context.Context, schedule.Task) schedule.Outcome {
			is.NoErr(f.Remove(f.id))
			return schedule.Outcome{}
		}))
		is.Equal(f.runsAfter(time.Hour), 1) // the run's end did not bring it back
	})
}

func TestRunnersShareTheWork(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) {
		var runners sync.WaitGroup
		for range 10 {
			runners.Go(func() { f.runsAfter(time.Hour) })
		}
		runners.Wait()
		is.Equal(f.runsAfter(0), 1)
	})
}

func TestRunsNeverOverlap(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) {
		is.NoErr(f.Run(t.Context(), f.id, func(ctx context.Context, _ schedule.Task) schedule.Outcome {
			is.Equal(f.runsAfter(2*time.Hour), 0)
			is.True(f.Run(ctx, f.id, f.count) != nil)
			is.Equal(f.last().Status, schedule.Running)
			return schedule.Outcome{Status: "success"}
		}))
		is.Equal(f.runsAfter(0), 1)
	})
}

func TestARunThatDiedIsNotRepeated(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) {
		time.Sleep(time.Hour)
		var runner sync.WaitGroup
		runner.Go(func() {
			_ = f.RunDue(t.Context(), func(context.Context, schedule.Task) schedule.Outcome {
				runtime.Goexit()
				return schedule.Outcome{}
			})
		})
		runner.Wait()
		is.Equal(f.last().Status, schedule.Interrupted)
		is.Equal(f.runsAfter(0), 0)
		is.Equal(f.runsAfter(time.Hour), 1)
	})
}

func TestTimings(t *testing.T) {
	withTask(t, func(is *is.I, f *fixture) { // the fake clock starts on a Saturday at midnight, UTC
		for wait, tasks := range map[time.Duration][]schedule.Task{
			90 * time.Minute: {{Every: "1h30m"}, {Every: " 1.5H"}, {Cron: "CRON_TZ=UTC 30 1 * * *"}},
			24 * time.Hour:   {{Every: "1d"}, {Cron: "TZ=UTC 0 0 * * 7"}, {Cron: "TZ=UTC\t0 0 * * 5-7"}, {Cron: "TZ=UTC 0 0 * * SUN"}, {Cron: "TZ=UTC @daily"}},
			336 * time.Hour:  {{Every: "2w"}},
		} {
			for _, task := range tasks {
				task.Prompt = "go"
				added, err := f.Add(task)
				is.NoErr(err)
				is.Equal(time.Until(added.Next), wait)
			}
		}
		for _, task := range []schedule.Task{
			{}, {Every: "1h", Cron: "@daily"}, {Every: "0s"}, {Every: "-1h"}, {Every: "5"}, {Every: "1M"}, {Every: "nand"}, {Every: "1e9d"},
			{Cron: " "}, {Cron: "* * *"}, {Cron: "61 * * * *"}, {Cron: "0 0 30 2 *"}, {Cron: "TZ=UTC"},
		} {
			task.Prompt = "go"
			if _, err := f.Add(task); err == nil {
				t.Errorf("accepted %+v", task)
			}
		}
	})
}

func TestVersionOneStillLoads(t *testing.T) {
	is := is.New(t)
	tasks, err := schedule.NewFile("testdata/schedules-v1.json").List()
	is.NoErr(err)
	at := func(day, minute int) time.Time { return time.Date(2026, 1, day, 9, minute, 0, 0, time.UTC) }
	is.Equal(tasks, []schedule.Task{{
		ID: "k3vq7m2a", Prompt: "review the day's commits", Cron: "0 9 * * 1-5", Paused: true, Next: at(5, 0),
		Settings: schedule.Settings{
			Workspace: "/srv/shop", Agent: "review", Mode: "yolo", BudgetUSD: 0.5, Model: "openai/local", BaseURL: "http://127.0.0.1:8000/v1",
			DryRun: true, ConfigFile: "/srv/architect.yaml", More: []schedule.Setting{{Key: "run.max_steps", Value: "10"}},
		},
		Last: &schedule.Outcome{Status: "partial", Error: "stopped (max_steps)", SessionID: "0123456789abcdef", Started: at(2, 0), Ended: at(2, 1)},
	}})
}
