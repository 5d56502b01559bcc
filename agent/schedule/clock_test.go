package schedule_test

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/schedule"
)

func TestACronTimeComesOnceWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct {
		zone, cron, from string
		want             []string
	}{
		{"America/New_York", "30 2 * * *", "2026-03-07", []string{"07 02:30 -0500", "08 03:00 -0400", "09 02:30 -0400"}},
		{"America/New_York", "30 1 * * *", "2026-10-31", []string{"31 01:30 -0400", "01 01:30 -0400", "02 01:30 -0500"}},
		{"Europe/Berlin", "30 2 * * *", "2026-10-25", []string{"25 02:30 +0200", "26 02:30 +0100"}},
		{"America/Santiago", "@daily", "2026-09-05", []string{"06 01:00 -0300", "07 00:00 -0300"}},
		{"America/New_York", "0 * * * *", "2026-11-01", []string{"01 01:00 -0400", "01 01:00 -0500", "01 02:00 -0500"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			is := is.New(t)
			zone, err := time.LoadLocation(c.zone)
			is.NoErr(err)
			from, err := time.ParseInLocation(time.DateOnly, c.from, zone)
			is.NoErr(err)
			time.Sleep(time.Until(from))
			file := schedule.NewFile(filepath.Join(t.TempDir(), "tasks.json"))
			task, err := file.Add(schedule.Task{Prompt: "p", Cron: "CRON_TZ=" + c.zone + " " + c.cron})
			is.NoErr(err)
			var ran []string
			for range c.want {
				time.Sleep(time.Until(task.Next))
				is.NoErr(file.RunDue(t.Context(), func(_ context.Context, due schedule.Task) schedule.Outcome {
					task, ran = due, append(ran, time.Now().In(zone).Format("02 15:04 -0700"))
					return schedule.Outcome{}
				}))
			}
			is.Equal(ran, c.want)
		})
	}
}
